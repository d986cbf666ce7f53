// What a build depends on beside the files of its snapshot: the settings, the environment and the
// tools. Each input has a key, "kind:name", and a digest. Values are not stored, because they can
// be secrets.
#pragma once

#include "gpubuild/builddir/state.hpp"
#include "gpubuild/config/settings/settings.hpp"

namespace gpubuild::builddir {

// The kinds of input. The earlier the kind, the more its change resets.
enum class Input {
  layout,  // the generator, and the places of the sources and of the build
  toolchain,
  compiler,  // its file
  wrapper,   // what it says it runs
  compilers_variable,
  linkers_variable,
  architectures,
  variable,  // of CMake's command line
  arguments,
  environment,  // a variable that CMake or the project reads
  program,
  packages,  // in a prefix that the project is built against
  presets_inputs,
  gpubuild,  // its toolchain files
  request,
  generated  // CMake's own files, which change when someone else runs it
};

std::string key_for(Input kind, std::string_view name = {});
std::string key_for_tool_variable(const std::string& name);
Input kind_of(std::string_view key);
// The input's name in a message, as in "the GPU toolchain changed".
std::string describe_input(std::string_view key);

// `environment` is gpubuild's own.
TextMap fingerprints_of(const settings::Settings& settings, const ConfigureInputs& inputs,
                        const Environment& environment);
// The keys of what the user has given. Others change by themselves or by an oversight: the
// environment, programs, and an option that is no longer there.
std::set<std::string> deliberate_keys(const settings::Settings& settings);

// A digest of what the wrapper says it runs. Empty for a compiler that is no wrapper.
std::string wrapper_digest(const std::string& compiler, const settings::Settings& settings,
                           const Environment& environment);
// A digest of the CMake files that are embedded in gpubuild.
std::string toolchain_files_digest();
// A digest of a CMake file without its comments.
std::string script_digest(const Path& file);
// Digests of the values in CMakeCache.txt that a user can set, by their names.
TextMap settable_digests(const Path& build_dir);
// What the preset's `inputs` match.
Words presets_inputs(const settings::Configuration& configuration);

}  // namespace gpubuild::builddir
