// The one event loop of the process. It serves children, sockets and timers, and calls their
// handlers while someone waits. What a handler throws comes out of that wait.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace gpubuild::os {

using Seconds = std::chrono::duration<double>;

// Runs the loop until the condition holds. It is tested after each event.
void wait_until(const std::function<bool()>& is_done);

// Calls its handler once for each start, unless it is started anew or destroyed first.
class Timer {
public:
  explicit Timer(std::function<void()> on_time);
  Timer(const Timer&) = delete;

  void start(Seconds delay);

private:
  struct State;
  std::shared_ptr<State> m_state;
};

// A coroutine: a function that can block in wait_until while others go on. Its thread only provides
// a stack, since one task or the loop runs at a time. The oldest ready task runs first.
class Task {
public:
  // `work` begins at the next wait, and must not throw.
  explicit Task(std::function<void()> work);
  Task(const Task&) = delete;
  // Unwinds an unfinished task, by making each of its waits throw.
  ~Task();

  bool is_done() const;

  struct State;

private:
  std::unique_ptr<State> m_state;
};

}  // namespace gpubuild::os
