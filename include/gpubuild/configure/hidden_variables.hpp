// Keeps secrets out of CMakeCache.txt, which travels to the test job with the build directory.
//
// gpubuild always configures from an empty cache, so only a CMake that the build tool starts reads
// the file. An entry that the project has made is removed, and the project makes it again then. A
// variable that gpubuild has given stays as ***: toolchains/hooks.cmake takes its value from the
// environment of gpubuild's build, and stops any other build that would configure without it.
#pragma once

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/config/settings/settings.hpp"

namespace gpubuild::configure {

// Call whenever CMake has run, however it ended.
void hide_secrets_in_cache(const settings::Configuration& configuration);
// Removes each file or folder that holds a secret from that folder of gpubuild's own, whose
// contents repeat command lines and are not needed again.
void remove_with_secrets(const Path& build_dir, std::string_view folder);
// The hidden variables' values, as the environment of the steps that run CMake or CPack.
Environment hidden_values(const settings::Configuration& configuration);

// A warning if the configure that began at `started` has put a secret into a file, or if a secret
// is too short to hide; else empty. `variables` are those of the environment that the project
// reads.
std::string describe_leaks(const settings::Configuration& configuration, os::FileTime started,
                           const Words& variables);

}  // namespace gpubuild::configure
