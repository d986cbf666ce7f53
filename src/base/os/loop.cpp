#include "gpubuild/base/os/loop.hpp"

#include <condition_variable>
#include <list>
#include <thread>

#include "asio.hpp"
#include "gpubuild/base/error.hpp"
// After asio.hpp.
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/steady_timer.hpp>

namespace gpubuild::os {

asio::io_context& loop() {
  static asio::io_context context(1);
  static const auto k_never_runs_out = asio::make_work_guard(context);
  return context;
}

struct Task::State {
  std::function<bool()> is_ready = [] { return true; };
  bool is_done = false;
  bool is_abandoned = false;
  bool has_turn = false;
  std::mutex mutex;
  std::condition_variable turn_changed;
  std::thread thread;

  void pass_turn(bool to_task) {
    const std::lock_guard lock(mutex);
    has_turn = to_task;
    turn_changed.notify_one();
  }

  void await_turn(bool of_task) {
    std::unique_lock lock(mutex);
    turn_changed.wait(lock, [&] { return has_turn == of_task; });
  }
};

namespace {

std::list<Task::State*> g_tasks;
Task::State* g_running_task = nullptr;

void resume(Task::State& task) {
  g_running_task = &task;
  task.pass_turn(true);
  task.await_turn(false);
  g_running_task = nullptr;
}

void resume_ready_tasks() {
  const auto can_resume = [](Task::State* task) { return !task->is_done && task->is_ready(); };
  while (Task::State** task = find_where(g_tasks, can_resume)) resume(**task);
}

}  // namespace

void wait_until(const std::function<bool()>& is_done) {
  Task::State* const task = g_running_task;
  if (task == nullptr) {
    for (resume_ready_tasks(); !is_done(); resume_ready_tasks()) loop().run_one();
    return;
  }
  if (is_done()) return;
  task->is_ready = is_done;
  task->pass_turn(false);
  task->await_turn(true);
  if (task->is_abandoned) throw failure("the run has ended");
}

Task::Task(std::function<void()> work) : m_state(std::make_unique<State>()) {
  m_state->thread = std::thread([&state = *m_state, work = std::move(work)] {
    state.await_turn(true);
    if (!state.is_abandoned) work();
    state.is_done = true;
    state.pass_turn(false);
  });
  g_tasks.push_back(m_state.get());
}

Task::~Task() {
  m_state->is_abandoned = true;
  while (!m_state->is_done) resume(*m_state);
  m_state->thread.join();
  g_tasks.remove(m_state.get());
}

bool Task::is_done() const {
  return m_state->is_done;
}

struct Timer::State {
  std::function<void()> on_time;
  asio::steady_timer timer{loop()};
  int64_t starts = 0;
};

Timer::Timer(std::function<void()> on_time) : m_state(new State{std::move(on_time)}) {}

void Timer::start(Seconds delay) {
  m_state->timer.expires_after(std::chrono::ceil<std::chrono::microseconds>(delay));
  // Asio cannot cancel a wait that has already expired, so only the latest start may fire.
  m_state->timer.async_wait(while_alive(m_state, [start = ++m_state->starts](const State& state) {
    if (start == state.starts) state.on_time();
  }));
}

}  // namespace gpubuild::os
