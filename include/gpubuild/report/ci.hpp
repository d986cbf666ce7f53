// The log conventions of CI systems.
#pragma once

#include "gpubuild/report/outcome.hpp"
#include "gpubuild/report/tool_output.hpp"

namespace gpubuild::report {

enum class CiSystem { none, github, gitlab };

CiSystem ci_system();

// Text that the CI system cannot take for one of its commands, whatever a file name, a label or a
// compiler put into it.
std::string defused(std::string_view text);

// Lines that fold what stands between them. Empty outside CI.
std::string section_start(const std::string& name);
std::string section_end(const std::string& name);

// GitHub's line that shows the diagnostic at its place in the sources. Empty elsewhere.
std::string annotation(const Diagnostic& diagnostic);

// Adds the run to the job's summary page, on GitHub.
void write_step_summary(const Outcome& outcome);

}  // namespace gpubuild::report
