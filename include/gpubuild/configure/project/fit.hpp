// Configures a project until it will build what was asked for, or it is clear why it will not.
#pragma once

#include <functional>

#include "gpubuild/base/error.hpp"
#include "gpubuild/configure/project/result.hpp"

namespace gpubuild::project {

struct Configurator {
  // Runs CMake from an empty cache, with the settings that follow from these findings.
  std::function<ConfigureResult(const Findings&)> configure;
  std::function<void(const Notice&)> tell;
};

struct Fitted {
  Findings findings;
  ConfigureResult result;          // of the last configure, which was with those findings
  std::optional<Error> objection;  // why the build would not be what was asked for
  gpu::Targets targets;            // that the code model shows
  bool has_other_list = false;     // those are not the requested ones, but run on them
  std::optional<Error> doubt;      // an objection that holds if the binaries have no GPU code
};

// Throws CMake's failure, or the request's host problem.
Fitted fit_project(const Findings& findings, const Configurator& configurator);

}  // namespace gpubuild::project
