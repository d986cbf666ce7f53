// Builds a small project of gpubuild's own with the real toolchain and flags, in a temporary
// folder.
#pragma once

#include "gpubuild/doctor/readiness.hpp"

namespace gpubuild::doctor {

// The check of the build, and one of the packages if the preset needs any. No code of the project's
// is run, so a compiler or a toolchain file that it names is left out.
std::vector<Check> run_trial(settings::Resolver& resolver, const settings::Settings& settings);

}  // namespace gpubuild::doctor
