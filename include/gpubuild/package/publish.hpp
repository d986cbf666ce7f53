// What happens to packages once CPack has made them.
#pragma once

#include "gpubuild/util/files.hpp"
#include "gpubuild/util/notices.hpp"
#include "gpubuild/util/text.hpp"

namespace gpubuild::package {

// "-sm-80" for "sm_80": a DEB's name has neither capitals nor underscores.
std::string name_suffix(const std::string& suffix);

// Moves them from CPack's folder into the build directory, and writes the manifest and the
// checksums. `facts` is a JSON object, for the manifest; its "suffix" goes into the files' names.
void publish(const Path& cpack_folder, const Path& build_dir, const std::string& cmake,
             const std::string& facts, const Say& say);

// Gives the last packaging's files of that extension to the package manager's command.
void install_on_system(const Path& build_dir, const std::string& extension, const Words& installer,
                       const Say& say);

}  // namespace gpubuild::package
