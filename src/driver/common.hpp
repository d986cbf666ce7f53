// What several kinds of step have in common.
#pragma once

#include "gpubuild/driver/execution.hpp"
#include "gpubuild/driver/steps.hpp"

namespace gpubuild::steps {

inline os::Command in_build_dir(const settings::Settings& settings, Words argv) {
  return {std::move(argv), settings.configuration.build_dir,
          settings.configuration.environment_changes()};
}

// Generators such as Visual Studio's hold every build type at once.
inline Words build_type_option(const settings::Settings& settings, const char* option) {
  return settings.configuration.generator.kind == settings::Generator::Kind::other
             ? Words{option, settings.configuration.build_type}
             : Words();
}

// Throws the objection, or only warns of it under --no-target-check.
void raise_objection(const Error& objection, const settings::Settings& settings,
                     Execution& execution);

}  // namespace gpubuild::steps
