#include "gpubuild/schedule/scheduler.hpp"

#include <atomic>
#include <mutex>
#include <thread>

#include "dispatcher.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/util/error.hpp"

namespace gpubuild::schedule {
namespace {

class ThreadedScheduler : public Scheduler {
public:
  explicit ThreadedScheduler(const Setup& setup)
      : m_listener(os::listen_at(m_folder.path() / "socket")), m_dispatcher(setup) {
    if (!m_listener) throw failure(format("cannot listen in {}", m_folder.path()));
    m_thread = std::thread([this] { serve(); });
  }
  ThreadedScheduler(const ThreadedScheduler&) = delete;
  ~ThreadedScheduler() override { stop(); }

  Path socket_file() const override { return m_folder.path() / "socket"; }

  Activity activity(int64_t unfinished) override {
    const std::scoped_lock lock(m_mutex);
    return m_dispatcher.activity(unfinished);
  }

  Notices take_notices() override {
    const std::scoped_lock lock(m_mutex);
    return m_dispatcher.take_notices();
  }

  Timeline finish(bool is_complete) override {
    stop();
    return m_dispatcher.finish(is_complete);
  }

private:
  void serve() {
    while (!m_stopping) {
      const auto peers = m_dispatcher.handles();  // only this thread changes them
      std::vector<const os::Handle*> handles{&m_listener, &m_stop_request.reader};
      for (const auto& peer : peers) handles.push_back(peer.second);
      const std::vector<bool> ready = os::wait_for_any(handles, m_dispatcher.patience());

      const std::scoped_lock lock(m_mutex);
      for (size_t at = 0; at < peers.size(); ++at) {
        if (ready[at + 2]) m_dispatcher.on_ready(peers[at].first);
      }
      for (os::Handle socket; ready[0] && (socket = os::accept_from(m_listener));)
        m_dispatcher.connect(socket);
      m_dispatcher.advance();
    }
  }

  void stop() {
    if (!m_thread.joinable()) return;
    m_stopping = true;
    os::send(m_stop_request.writer, "\n");
    m_thread.join();
  }

  os::PrivateFolder m_folder;
  os::Handle m_listener;
  os::SocketPair m_stop_request = os::make_socket_pair();
  std::atomic<bool> m_stopping = false;
  std::mutex m_mutex;
  Dispatcher m_dispatcher;
  std::thread m_thread;
};

}  // namespace

std::unique_ptr<Scheduler> Scheduler::start(const Setup& setup) {
  return std::make_unique<ThreadedScheduler>(setup);
}

}  // namespace gpubuild::schedule
