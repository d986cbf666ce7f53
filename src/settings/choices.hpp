// The decisions that make up the settings, one to a source file.
#pragma once

#include "gpubuild/gpu/request.hpp"
#include "gpubuild/settings/resolver.hpp"

namespace gpubuild::settings {

UserArguments read_user_arguments(const Setting& cmake_arg, const Setting& cmake_darg);
// The user's -D options that name a toolchain, as the environment variables that do the same.
Environment toolchain_variables(const UserArguments& arguments);

// An architecture list and who asked for it; nothing if the setting was never made.
struct Asked {
  gpu::Request request;
  Origin origin;
};
std::optional<Asked> parse_asked(const Setting& setting);
// The user's -D of one of the backend's architecture variables, or null.
const Variable* architecture_definition(const UserArguments& arguments, host::Backend backend);

// The backend's name, with the reason for it as its origin.
Setting choose_backend(Resolver& resolver);
Architectures choose_architectures(Resolver& resolver);
Configuration choose_configuration(Resolver& resolver);
Cache choose_cache(Resolver& resolver);
// `settings` has its jobs, configuration and cache.
Scheduling choose_scheduling(Resolver& resolver, const Settings& settings);

}  // namespace gpubuild::settings
