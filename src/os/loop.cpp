#include "gpubuild/os/loop.hpp"

#include "asio.hpp"
// After asio.hpp.
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/steady_timer.hpp>

namespace gpubuild::os {

asio::io_context& loop() {
  static asio::io_context context(1);
  static const auto k_never_runs_out = asio::make_work_guard(context);
  return context;
}

void wait_until(const std::function<bool()>& is_done) {
  while (!is_done()) loop().run_one();
}

struct Timer::State {
  std::function<void()> on_time;
  asio::steady_timer timer{loop()};
  int64_t starts = 0;
};

Timer::Timer(std::function<void()> on_time) : m_state(new State{std::move(on_time)}) {}

void Timer::start(Seconds delay) {
  m_state->timer.expires_after(std::chrono::ceil<std::chrono::microseconds>(delay));
  // An earlier wait that is over already can no longer be cancelled.
  m_state->timer.async_wait(while_alive(m_state, [start = ++m_state->starts](const State& state) {
    if (start == state.starts) state.on_time();
  }));
}

}  // namespace gpubuild::os
