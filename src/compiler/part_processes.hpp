// The parts of a split compile as `launch --part` processes, and the files in the compile's folder
// through which they talk with their parent.
#pragma once

#include "gpubuild/compiler/cache.hpp"

namespace gpubuild::compiler {

// Runs the parts, up to `at_once` at a time, and returns the results of those that have ended. The
// first failure comes last, and kills the rest, which the scheduler would hold for ever. `words`
// are the parent's own.
std::vector<StepResult> run_part_processes(const Compile& compile, size_t count, const Words& words,
                                           int at_once);

// The identity that the parent left in the folder. Throws a failure if there is none.
Identity identity_left_in(const Path& folder);
void leave_part_result(const Path& folder, size_t index, const StepResult& result);

}  // namespace gpubuild::compiler
