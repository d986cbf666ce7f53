// What happens to packages once CPack has made them, and whether they are still current.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::package {

// "-sm-80" for "sm_80": a DEB's name has neither capitals nor underscores.
std::string name_suffix(const std::string& suffix);

// Moves them from CPack's folder into the build directory, and writes the manifest and the
// checksums. `facts` is a JSON object, for the manifest; its "suffix" goes into the files' names.
void publish(const Path& cpack_folder, const Path& build_dir, const std::string& cmake,
             const std::string& facts, const std::string& request, const Say& say);

// Gives the last packaging's files of that extension to the package manager's command.
void install_on_system(const Path& build_dir, const std::string& extension, const Words& installer,
                       const Say& say);

// The last packaging's, and no older ones.
std::vector<Path> current_packages(const Path& build_dir);

// `request` stands for all that was asked of CPack. The rest is the sources' commit, CPack's
// configuration and the install scripts, with every file that those name.
bool packages_are_current(const Path& build_dir, const std::string& request);

// "abc123", with "-dirty" if tracked files differ; empty outside a git checkout.
std::string source_commit(const Path& source_dir);

}  // namespace gpubuild::package
