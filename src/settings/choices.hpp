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
const Words& architecture_variables(host::Backend backend);
// The user's -D of one of the backend's architecture variables, or null.
const Variable* architecture_definition(const UserArguments& arguments, host::Backend backend);

// The backend's name, with the reason for it as its origin.
Setting choose_backend(Resolver& resolver);
Architectures choose_architectures(Resolver& resolver);
Configuration choose_configuration(Resolver& resolver);
Work choose_work(Resolver& resolver);
std::vector<ExtraStep> choose_extra_steps(Resolver& resolver, const Work& work);
// Turns to a CMake in the build tree if the system's is too old, and has that fetched if asked to.
void choose_cmake(Resolver& resolver, Settings& settings);
std::string version_of_cmake(host::Prober& prober, const Path& program);
// The presets' functions that look at files and programs.
preset::Value inspect_host(Resolver& resolver, const std::string& function, const Words& arguments,
                           bool may_run);
Cache choose_cache(Resolver& resolver);
std::optional<Distribution> choose_distribution(Resolver& resolver, const Settings& settings);
// Notes what each of --ci_labels did.
void explain_labels(Resolver& resolver);
// `settings` has its jobs, configuration and cache.
Scheduling choose_scheduling(Resolver& resolver, const Settings& settings);

}  // namespace gpubuild::settings
