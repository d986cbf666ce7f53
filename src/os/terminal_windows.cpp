#include "gpubuild/os/terminal.hpp"
#include "handle_windows.hpp"

namespace gpubuild::os {
namespace {

HANDLE handle_of(Channel channel) {
  return GetStdHandle(channel == Channel::input    ? STD_INPUT_HANDLE
                      : channel == Channel::output ? STD_OUTPUT_HANDLE
                                                   : STD_ERROR_HANDLE);
}

}  // namespace

// A console that cannot be made to understand escape sequences is treated like a pipe.
bool is_terminal(Channel channel) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(channel), &mode) != 0 &&
         (channel == Channel::input ||
          SetConsoleMode(handle_of(channel), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0);
}

int terminal_width(Channel channel) {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  const bool known = GetConsoleScreenBufferInfo(handle_of(channel), &screen) != 0;
  return known ? screen.srWindow.Right - screen.srWindow.Left + 1 : 80;
}

bool print(Channel channel, std::string_view text) {
  if (text.empty()) return true;
  DWORD mode = 0;
  DWORD written = 0;
  if (GetConsoleMode(handle_of(channel), &mode) == 0)
    return WriteFile(handle_of(channel), text.data(), static_cast<DWORD>(text.size()), &written,
                     nullptr) != 0;
  // A console reads bytes in its own code page.
  const std::wstring wide = widen(text);
  return WriteConsoleW(handle_of(channel), wide.data(), static_cast<DWORD>(wide.size()), &written,
                       nullptr) != 0;
}

}  // namespace gpubuild::os
