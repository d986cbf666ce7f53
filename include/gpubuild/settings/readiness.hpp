// Whether the host can do what the settings ask.
#pragma once

#include "gpubuild/settings/resolver.hpp"

namespace gpubuild::settings {

struct Check {
  std::string subject;  // "cmake", "compiler"
  std::string finding;  // what is there, if all is well
  std::vector<Error> problems;
  std::vector<Error> warnings;  // that may stop a build, and may not
};

enum class Thoroughness {
  quick,  // what costs an up-to-date build nothing, and would certainly stop this one
  full
};

std::vector<Check> check_readiness(Resolver& resolver, const Settings& settings,
                                   Thoroughness thoroughness);

// Those of the quick checks.
std::vector<Error> quick_problems(Resolver& resolver, const Settings& settings);

std::optional<Error> unwritable_destination(const Path& install_dir);
// Submodules that were never checked out. Some projects build without them.
std::optional<Error> empty_submodules(const Path& source_dir);

}  // namespace gpubuild::settings
