// One build as several, for a CI system to run side by side.
#pragma once

#include "gpubuild/model/gpu/target.hpp"
#include "gpubuild/schedule/history.hpp"

namespace gpubuild::driver {

struct MatrixJob {
  std::string name;
  Words architectures;
  Words args;
};

// `how` is "architecture", "family" or a number of jobs; anything else is a usage error. The
// variants of one processor stay together. `args` are the arguments that every job has.
std::vector<MatrixJob> split_build(const gpu::Targets& targets, const std::string& how,
                                   const schedule::History& history, const Words& args);

// `style` is "json", "github", "gitlab", or empty for people. `fat` runs after all the others.
std::string matrix_text(const std::vector<MatrixJob>& jobs, const std::optional<MatrixJob>& fat,
                        const std::string& style);

}  // namespace gpubuild::driver
