// The decisions that make up the settings, one to a source file.
#pragma once

#include "gpubuild/gpu/target_spec.hpp"
#include "gpubuild/settings/resolver.hpp"

namespace gpubuild::settings {

UserArguments read_user_arguments(const Setting& cmake_arg, const Setting& cmake_darg);

// An architecture list and who asked for it; nothing if the setting was never made.
struct Asked {
  gpu::TargetSpec request;
  Origin origin;
  std::string word;  // in place of the request: CMake's or the project's own name for a list
};
std::optional<Asked> parse_asked(const Setting& setting);
// Nothing unless the list is one vendor's.
std::optional<host::Backend> backend_of(const std::optional<Asked>& asked);
const Words& architecture_variables(host::Backend backend);
// The user's -D of one of the backend's architecture variables, or null.
const Variable* architecture_definition(const UserArguments& arguments, host::Backend backend);

inline constexpr std::string_view k_no_sign_of_a_gpu = "the project shows no sign of a GPU";
// The backend's name, with the reason for it as its origin.
Setting choose_backend(Resolver& resolver);
Architectures choose_architectures(Resolver& resolver);
// The host error for finding no GPU of these backends.
Error no_gpu_error(Resolver& resolver, std::vector<host::Backend> backends);
// Those that a -C script of the user's sets, each with its place.
TextMap preloaded_variables(Resolver& resolver);
// The list in one of the environment variables that other tools read; nothing if none is set.
std::optional<Asked> list_in_environment(Resolver& resolver, gpu::Vendor vendor);
bool project_has_own_list(Resolver& resolver);
project::Wishes choose_wishes(Resolver& resolver);
// `settings` has its toolchain, architectures and configuration.
project::Goal choose_goal(Resolver& resolver, const Settings& settings);
Configuration choose_configuration(Resolver& resolver);
// Adds what the backend's toolchain needs.
void add_toolchain(Resolver& resolver, Configuration& configuration);
// Unless the preset or the user has set it, or the value is empty.
void offer(Variables& variables, const std::string& name, const Path& value,
           const std::string& origin);
Work choose_work(Resolver& resolver);
std::vector<ExtraStep> choose_extra_steps(Resolver& resolver, const Work& work);
// Turns to a CMake in the build tree if the system's is too old, and has that fetched if asked to.
void choose_cmake(Resolver& resolver, Settings& settings);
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
