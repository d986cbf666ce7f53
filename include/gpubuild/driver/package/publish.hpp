// What happens to packages once CPack has made them. CPack runs each time, since only it
// knows what its scripts read.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::package {

// "-sm-80" for "sm_80": a DEB's name has neither capitals nor underscores.
std::string name_suffix(const std::string& suffix);

// Where CPack leaves the finished packages. It must be empty when CPack starts.
Path made_folder(const Path& build_dir);

// Moves the packages to where the project wants them, and writes the manifest and the checksums.
// `facts` is a JSON object, for the manifest; its "suffix" goes into the files' names.
void publish(const Path& build_dir, const std::string& cmake, const std::string& facts,
             const Say& say);

// Gives the last packaging's files of that extension to the package manager's command.
void install_on_system(const Path& build_dir, const std::string& extension, const Words& installer,
                       const Say& say);

// The packages of the last packaging, and no older ones.
std::vector<Path> current_packages(const Path& build_dir);

}  // namespace gpubuild::package
