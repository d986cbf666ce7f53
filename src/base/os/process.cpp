#include "gpubuild/base/os/process.hpp"

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/os/loop.hpp"
#include "gpubuild/base/os/process_tree.hpp"
#include "gpubuild/base/os/system.hpp"
#include "stopping.hpp"

namespace gpubuild::os {

std::string Exit::describe() const {
  if (timed_out) return "no answer in time";
  // Windows's crash statuses, such as 0xc0000005, are documented in hexadecimal.
  if (code < 0) return format("exit status {:#x}", static_cast<uint32_t>(code));
  return signal != 0 ? format("signal {}", signal) : format("exit status {}", code);
}

Exit run(const Command& command, const RunOptions& options) {
  constexpr Seconds k_tick{0.1};
  Child child(command, options);
  if (options.on_start) options.on_start(child.id());

  Timer ticks([&] {
    ticks.start(k_tick);
    options.on_tick();
  });
  if (options.on_tick) ticks.start(k_tick);
  bool is_late = false;
  Timer deadline([&] { is_late = true; });
  if (options.timeout.count() != 0) deadline.start(options.timeout);

  const auto must_stop = [&] { return g_stop_signal != 0 && !options.even_if_stopping; };
  wait_until([&] { return child.exit() || is_late || must_stop(); });
  if (must_stop()) {
    child.stop(g_stop_signal);
    throw Error(k_exit_signal + g_stop_signal, "interrupted");
  }
  if (const auto exit = child.exit()) return *exit;
  child.kill();
  return {.signal = k_kill_signal, .timed_out = true};
}

void sleep(std::chrono::milliseconds time) {
  bool is_over = false;
  Timer timer([&] { is_over = true; });
  timer.start(time);
  wait_until([&] { return is_over || g_stop_signal != 0; });
  if (g_stop_signal != 0) throw Error(k_exit_signal + g_stop_signal, "interrupted");
}

Usage usage_below(ProcessId process, const std::set<ProcessId>& left_out) {
  Usage total;
  for (const ProcessId member : descendants(process, left_out)) {
    const Usage usage = usage_of(member);
    total = {total.bytes + usage.bytes, total.cpu_seconds + usage.cpu_seconds};
  }
  return total;
}

Captured capture(const Command& command, std::chrono::milliseconds timeout,
                 const std::function<void()>& on_tick) {
  Captured result;
  const auto keep = [&](std::string_view text) { result.keep(text); };
  try {
    result.exit = run(command, {.on_output = keep, .on_tick = on_tick, .timeout = timeout});
  } catch (const Error& error) {
    if (error.exit_status() != k_exit_host) throw;
    result = {{.code = 127}, error.what()};
  }
  result.output = decoded(result.output);
  return result;
}

}  // namespace gpubuild::os
