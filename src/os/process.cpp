#include "gpubuild/os/process.hpp"

#include "gpubuild/os/system.hpp"
#include "gpubuild/util/error.hpp"

namespace gpubuild::os {

std::string Exit::describe() const {
  if (timed_out) return "no answer in time";
  // Windows's statuses for a crash are known in this form.
  if (code < 0) return format("exit status {:#x}", static_cast<uint32_t>(code));
  return signal != 0 ? format("signal {}", signal) : format("exit status {}", code);
}

Captured capture(const Command& command, std::chrono::milliseconds timeout,
                 const std::function<void()>& on_tick) {
  constexpr size_t k_most_kept = 8 << 20;
  Captured result;
  const auto keep = [&](std::string_view text) {
    if (result.output.size() < k_most_kept) result.output += text;
  };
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
