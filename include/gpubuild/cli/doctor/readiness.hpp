// Whether the host can do what the settings ask.
#pragma once

#include "gpubuild/config/settings/resolver.hpp"

namespace gpubuild::doctor {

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

std::vector<Check> check_readiness(settings::Resolver& resolver, const settings::Settings& settings,
                                   Thoroughness thoroughness);

// Those of the quick checks.
std::vector<Error> quick_problems(settings::Resolver& resolver, const settings::Settings& settings);

// Builds a small project of gpubuild's own with the real toolchain and flags, in a temporary
// folder.

// The check of the build, and one of the packages if the preset needs any. No code of the project's
// is run, so a compiler or a toolchain file that it names is left out.
std::vector<Check> run_trial(settings::Resolver& resolver, const settings::Settings& settings);

}  // namespace gpubuild::doctor
