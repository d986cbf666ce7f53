// What a build directory depends on, as names with fingerprints. Values are not stored, because
// they can be secrets.
#pragma once

#include "gpubuild/settings/settings.hpp"

namespace gpubuild::tree {

// By a description that reads well before "changed".
using Fingerprints = TextMap;

inline const std::string k_list_input = "the architecture list";

// If one of these changes, CMake has to run. `project_variables` are the environment variables that
// the project's own files read.
Fingerprints configure_inputs(const settings::Settings& settings, const Environment& environment,
                              const Words& project_variables);
// If one of these changes, the objects are stale although no command line shows it.
Fingerprints object_inputs(const settings::Settings& settings, const Environment& environment);
// Of the shell that a dry run was pasted into, which knows the settings only by their fingerprint.
Fingerprints pasted_inputs(const std::string& fingerprint, const Environment& environment,
                           const Words& project_variables);

// Of the CMake files that gpubuild carries.
std::string toolchain_files_digest();

// The environment variables that these CMake files name, or that their find_package calls read.
Words variables_read_by(const std::vector<Path>& files);

}  // namespace gpubuild::tree
