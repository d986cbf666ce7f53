// The commands of the steps that take some working out.
#pragma once

#include "gpubuild/driver/plan.hpp"

namespace gpubuild::driver {

os::Command in_build_dir(const settings::Settings& settings, Words argv);
// Empty, but for a generator such as Visual Studio's, which holds every build type at once.
Words build_type_option(const settings::Settings& settings, const char* option);

Step test_step(const settings::Settings& settings);
Step package_step(const settings::Settings& settings);

}  // namespace gpubuild::driver
