// Configures a project until it will build what was asked for, or it is clear why it will not.
#pragma once

#include <functional>

#include "gpubuild/cmake/cache.hpp"
#include "gpubuild/host/toolchain.hpp"
#include "gpubuild/project/findings.hpp"
#include "gpubuild/project/gpu_compiles.hpp"
#include "gpubuild/util/notices.hpp"

namespace gpubuild::project {

// What a run wants of the project, and what it assumes.
struct Goal {
  std::string project;
  Path source_dir;
  Wishes wishes;
  host::Toolchain toolchain;
  Environment fixed;  // by CMake variable: the flag or the file line that sets it

  bool gpu_is_only_default = false;  // a file asks for it, so a variable may turn it off
  bool backend_is_guess = false;     // the CPU, because the text shows no sign of a GPU
  bool list_is_open = false;         // nobody gave one, so the project's own holds if it has one
  bool has_own_list = false;
  bool targets_are_native = false;
  // The host's lack of a GPU or a toolchain, which matters only if the project has GPU code.
  std::optional<Error> host_problem;
};

// What one run of CMake showed.
struct Answer {
  Goal goal;  // as the findings that it ran with make it
  std::optional<Error> failure;
  cmake::Cache cache;  // also after a failure
  cmake::Reply reply;
  GpuCompiles compiles;
  size_t tests = 0;
};

struct Configurator {
  // Runs CMake from an empty cache, with the settings that follow from these findings.
  std::function<Answer(const Findings&)> configure;
  std::function<void(const Notice&)> tell;
};

struct Fitted {
  Findings findings;
  Answer answer;                   // of the last configure, which was with those findings
  std::optional<Error> objection;  // why the build would not be what was asked for
  gpu::Targets targets;            // that the code model shows
};

// Throws CMake's failure, or the goal's host problem.
Fitted fit_project(Findings findings, const Configurator& configurator);

}  // namespace gpubuild::project
