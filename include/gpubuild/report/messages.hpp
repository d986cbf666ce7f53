// gpubuild's own errors, warnings and notes, which go to standard error.
#pragma once

#include "gpubuild/os/terminal.hpp"
#include "gpubuild/util/error.hpp"
#include "gpubuild/util/notices.hpp"

namespace gpubuild::report {

enum class Colour { bold = 1, dim = 2, red = 31, green = 32, yellow = 33, cyan = 36 };

// The text as it is, unless the channel is a terminal that wants colour.
std::string paint(os::Channel channel, Colour colour, std::string_view text);

// "place: message", and the hint on a line of its own.
std::string describe(const Error& error);

// With the member's name before it, if there is one.
Notice about_member(const std::string& member, Notice notice);

void print_text(os::Channel channel, std::string_view text);
void print_error(const Error& error);
void print_notice(const Notice& notice);
void print_notices(const Notices& notices);

}  // namespace gpubuild::report
