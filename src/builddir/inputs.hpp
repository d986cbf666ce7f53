// What a build directory depends on, as names with fingerprints. Values are not stored, because
// they can be secrets.
#pragma once

#include "gpubuild/builddir/prepare.hpp"
#include "gpubuild/config/settings/settings.hpp"

namespace gpubuild::builddir {

// By a description that reads well before "changed".
using Fingerprints = TextMap;

inline const std::string k_list_input = "the architecture list";
inline const std::string k_presets_input = "one of the preset's inputs";

// The least reset that makes up for a change of this one of the objects' inputs.
Reset reset_for(const std::string& object_input);
// An input that stands for a reset which may not have been finished.
std::string unfinished_input(Reset reset);
// False for what changes by itself, or by an oversight: the environment, programs, and an option
// that is no longer given.
bool is_deliberate(const std::string& changed_input, const settings::Settings& settings);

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

// Of the files and folders that the preset names; empty if there are none.
std::string presets_inputs_digest(const settings::Configuration& configuration, bool saves);
// The existing files that CMake's command line names.
std::vector<Path> files_named_by(const settings::Configuration& configuration);
// Of the commit, its tags, and whether anything differs from it. Empty outside a repository.
std::string commit_digest(const Path& source_dir);

// The environment variables that these CMake files name, or that their find_package calls read.
Words variables_read_by(const std::vector<Path>& files);

}  // namespace gpubuild::builddir
