// Our own standard streams.
#pragma once

#include <string_view>

namespace gpubuild::os {

enum class Channel { input = 0, output = 1, error = 2 };

bool is_terminal(Channel channel);
int terminal_width(Channel channel);
// Unbuffered. False if the text could not be written.
bool print(Channel channel, std::string_view text);

}  // namespace gpubuild::os
