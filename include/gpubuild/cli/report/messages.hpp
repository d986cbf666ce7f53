// gpubuild's own errors, warnings and notes, and the log conventions of CI systems.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/driver/report/cause.hpp"
#include "gpubuild/driver/report/outcome.hpp"

namespace gpubuild::report {

enum class Colour { bold = 1, dim = 2, red = 31, green = 32, yellow = 33, cyan = 36 };

// The text in that colour if the channel wants colour; else as it is.
std::string paint(os::Channel channel, Colour colour, std::string_view text);

// The columns to fill: a terminal's, from 60 to `most`, and else 100.
int text_width(os::Channel channel, int most);

// "place: message", and the hint on a line of its own.
std::string describe(const Error& error);

// The notice with the stack member's name before it, if there is one.
Notice about_member(const std::string& member, Notice notice);

void print_text(os::Channel channel, std::string_view text);
void print_error(const Error& error);
void print_notice(const Notice& notice);
void print_notices(const Notices& notices);

// CI systems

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
