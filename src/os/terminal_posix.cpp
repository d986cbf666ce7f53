#include <cerrno>

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "gpubuild/os/terminal.hpp"

namespace gpubuild::os {

bool is_terminal(Channel channel) {
  return isatty(static_cast<int>(channel)) != 0;
}

int terminal_width(Channel channel) {
  winsize size{};
  const bool known = ioctl(static_cast<int>(channel), TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : 80;
}

bool print(Channel channel, std::string_view text) {
  pollfd target{static_cast<int>(channel), POLLOUT, 0};
  while (!text.empty()) {
    const ssize_t written = write(target.fd, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<size_t>(written));
    } else if (errno == EAGAIN) {
      poll(&target, 1, -1);  // some CI runners leave their pipes non-blocking
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace gpubuild::os
