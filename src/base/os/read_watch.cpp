#include "gpubuild/base/os/read_watch.hpp"

#ifdef __linux__
#include <map>
#include <utility>

#include <sys/inotify.h>

#include "descriptor_posix.hpp"
#endif

namespace gpubuild::os {

#ifdef __linux__

struct ReadWatch::State {
  Descriptor queue{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  std::multimap<int, std::string> folders;  // by watch descriptor, which two names may share
  FileTime polled_at = std::chrono::system_clock::now();
  std::vector<Batch> batches;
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
  if (!m_state) return;
  Batch batch{.from = std::exchange(m_state->polled_at, std::chrono::system_clock::now())};
  alignas(inotify_event) char block[1 << 14];
  for (ssize_t size = 0; (size = read(m_state->queue.get(), block, sizeof block)) > 0;) {
    for (const char* next = block; next < block + size;) {
      const auto* event = reinterpret_cast<const inotify_event*>(next);
      next += sizeof *event + event->len;
      if ((event->mask & IN_Q_OVERFLOW) != 0) return m_state.reset();
      if ((event->mask & IN_OPEN) == 0) continue;
      std::string name = event->len == 0 ? "" : "/" + std::string(event->name);
      if ((event->mask & IN_ISDIR) != 0) name += '/';
      for (auto [folder, end] = m_state->folders.equal_range(event->wd); folder != end; ++folder)
        batch.names.insert(folder->second + name);
    }
  }
  batch.until = std::chrono::system_clock::now();
  if (!batch.names.empty()) m_state->batches.push_back(std::move(batch));
}

#else

struct ReadWatch::State {
  std::vector<Batch> batches;
};

ReadWatch::ReadWatch(const Words& /*folders*/) {}
void ReadWatch::poll() {}

#endif

ReadWatch::~ReadWatch() = default;

std::optional<std::set<std::string>> ReadWatch::opened() {
  poll();
  if (!m_state) return std::nullopt;
  std::set<std::string> names;
  for (const Batch& batch : m_state->batches) names.insert(batch.names.begin(), batch.names.end());
  return names;
}

std::optional<std::vector<ReadWatch::Batch>> ReadWatch::batches() {
  poll();
  return m_state ? std::optional(m_state->batches) : std::nullopt;
}

}  // namespace gpubuild::os
