// Whether the host can do what the settings ask: checks of its tools, and a trial build.
#pragma once

#include "gpubuild/config/settings/resolver.hpp"

namespace gpubuild::doctor {

struct Check {
  std::string subject;  // "cmake", "compiler"
  std::string finding;  // what is there, if all is well
  std::vector<Error> problems;
  std::vector<Error> warnings;  // what may or may not stop a build
};

enum class Thoroughness {
  quick,  // what costs an up-to-date build nothing, and would certainly stop this one
  full
};

std::vector<Check> check_readiness(settings::Resolver& resolver, const settings::Settings& settings,
                                   Thoroughness thoroughness);

// The problems that the quick checks find.
std::vector<Error> quick_problems(settings::Resolver& resolver, const settings::Settings& settings);

// Builds a small project of gpubuild's own with the real toolchain and flags, in a temporary
// folder. Returns a check of that build, and one of the packages if the preset needs any. None of
// the project's code is run, so a compiler or toolchain file that it names is left out.
std::vector<Check> run_trial(settings::Resolver& resolver, const settings::Settings& settings);

}  // namespace gpubuild::doctor
