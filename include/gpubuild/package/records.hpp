// The packages in a build directory, and whether they are still what CPack would make.
#pragma once

#include "gpubuild/util/files.hpp"
#include "gpubuild/util/text.hpp"

namespace gpubuild::package {

// In the build directory, beside the packages.
inline constexpr std::string_view k_manifest_file = "manifest.json";
inline constexpr std::string_view k_checksums_file = "SHA256SUMS";

// Those that the manifest lists: the last packaging's, and no older ones.
std::vector<Path> current_packages(const Path& build_dir);

// `request` stands for all that was asked of CPack. The rest is the sources' commit, CPack's
// configuration and the install scripts, with every file that those name.
bool packages_are_current(const Path& build_dir, const std::string& request);
void record_packages(const Path& build_dir, const std::string& request);

// "abc123", with "-dirty" if tracked files differ; empty outside a git checkout.
std::string source_commit(const Path& source_dir);

}  // namespace gpubuild::package
