// What happens to packages once CPack has made them.
#pragma once

#include "gpubuild/util/files.hpp"
#include "gpubuild/util/notices.hpp"
#include "gpubuild/util/text.hpp"

namespace gpubuild::package {

// Moves them from CPack's folder into the build directory, and writes the manifest and the
// checksums. `facts` is a JSON object, for the manifest.
void publish(const Path& cpack_folder, const Path& build_dir, const std::string& cmake,
             const std::string& facts, const Say& say);

// Gives the last packaging's files of that extension to the package manager's command.
void install_on_system(const Path& build_dir, const std::string& extension, const Words& installer,
                       const Say& say);

}  // namespace gpubuild::package
