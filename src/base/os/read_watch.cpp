#include "gpubuild/base/os/read_watch.hpp"

#ifdef __linux__
#include <map>

#include <sys/inotify.h>

#include "descriptor_posix.hpp"
#endif

namespace gpubuild::os {

#ifdef __linux__

struct ReadWatch::State {
  Descriptor queue{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  std::multimap<int, std::string> folders;  // by watch descriptor, which two names may share
  std::set<std::string> opened;
};

ReadWatch::ReadWatch(const Words& folders) : m_state(std::make_unique<State>()) {
  for (const std::string& folder : folders) {
    const int number = inotify_add_watch(m_state->queue.get(), folder.c_str(), IN_OPEN);
    if (number < 0 && errno != ENOENT && errno != EACCES) {
      m_state.reset();
      return;
    }
    if (number >= 0) m_state->folders.emplace(number, folder);
  }
}

void ReadWatch::poll() {
  alignas(inotify_event) char block[1 << 14];
  for (ssize_t size = 0; m_state && (size = read(m_state->queue.get(), block, sizeof block)) > 0;) {
    for (const char* next = block; next < block + size;) {
      const auto* event = reinterpret_cast<const inotify_event*>(next);
      next += sizeof *event + event->len;
      if ((event->mask & IN_Q_OVERFLOW) != 0) return m_state.reset();
      if (event->len == 0 || (event->mask & IN_ISDIR) != 0) continue;
      for (auto [folder, end] = m_state->folders.equal_range(event->wd); folder != end; ++folder)
        m_state->opened.insert(folder->second + "/" + event->name);
    }
  }
}

#else

struct ReadWatch::State {
  std::set<std::string> opened;
};

ReadWatch::ReadWatch(const Words& /*folders*/) {}
void ReadWatch::poll() {}

#endif

ReadWatch::~ReadWatch() = default;

std::optional<std::set<std::string>> ReadWatch::opened() {
  poll();
  return m_state ? std::optional(m_state->opened) : std::nullopt;
}

}  // namespace gpubuild::os
