#include "turns.hpp"

#include "gpubuild/base/os/loop.hpp"
#include "gpubuild/base/os/process_tree.hpp"
#include "gpubuild/base/os/system.hpp"

namespace gpubuild::compiler {
namespace {

using schedule::Ending;
using schedule::Order;

// A compiler driver outlives the pass that the system killed, and says so in its own words.
bool was_killed(const CompileResult& result) {
  if (result.exit.was_killed()) return true;
  for (const std::string_view line : lines(result.err)) {
    const auto [program, message] = split_once(line, ":");
    const bool is_about_source = line.starts_with(' ') || has_text(program, "(") ||
                                 (!message.empty() && is_digit(message[0]));
    for (const char* phrase :
         {"Killed signal terminated program", "unable to execute command: Killed",
          "died due to signal 9", "internal compiler error: Killed"}) {
      if (!is_about_source && has_text(line, phrase)) return true;
    }
  }
  return false;
}

Ending ending_of(const CompileResult& result) {
  if (!result.exit.ok()) return was_killed(result) ? Ending::killed : Ending::failed;
  return result.is_hit() ? Ending::hit : result.is_unmeasured ? Ending::unmeasured : Ending::done;
}

// A split file counts once in the cache's figures, with its host part. That part reports no memory,
// since its process is the parent of the other parts.
schedule::Report report_of(const CompileResult& result, const std::string& job,
                           bool remote_failed) {
  const std::string part = schedule::part_in(job);
  const bool is_host_part = part == schedule::k_host_part;
  return {ending_of(result),
          is_host_part ? 0 : os::largest_finished_child(),
          part.empty() || is_host_part ? result.cache_result : schedule::CacheResult::not_asked,
          remote_failed,
          result.bypass_reason,
          result.was_audited};
}

std::string parallel_flag(const Command& command, const Context& context) {
  const bool fits = context.parallel_flag.starts_with("--threads")
                        ? command.kind == CompilerKind::nvcc
                        : command.is_offloading_clang();
  return fits && !command.flags.inner_jobs ? context.parallel_flag : "";
}

// A GPU compile reads its toolkit's headers, and does so again for each architecture.
int64_t size_hint_of(const Flags& flags) {
  constexpr int64_t k_size_of_headers = 50'000;
  std::error_code error;
  const auto size = static_cast<int64_t>(std::filesystem::file_size(flags.source, error));
  return ((error ? 0 : size) + k_size_of_headers) * (1 + std::ssize(flags.architectures));
}

}  // namespace

std::string job_name(const Path& output, const Context& context) {
  const Path file = absolute_here(output);
  const Path root = temporary_root(file, context);
  return (root.empty() ? file : context.build_dir / file.lexically_relative(root)).generic_string();
}

schedule::JobSpec job_for(const Request& request, const Context& context) {
  const Command& command = request.command;
  const Flags& flags = command.flags;
  const int architectures = static_cast<int>(flags.architectures.size());
  int threads = request.may_split ? 1 : flags.inner_jobs.value_or(1);
  if (threads == 0) threads = os::core_count();
  if (architectures > 0) threads = std::min(threads, architectures);
  const Path name = flags.output.empty() ? Path(command.compiler.back()) : flags.output;
  return {.process = os::current_process(),
          .name = job_name(name, context),
          .build_dir = context.build_dir,
          .threads = threads,
          .most_threads = request.may_split || parallel_flag(command, context).empty()
                              ? threads
                              : architectures,
          .architectures = architectures,
          .size_hint = size_hint_of(flags),
          .may_hit = request.uses_ccache() && request.audit_folder.empty() &&
                     uncacheable_form(command).empty() && !has_active_launcher(command)};
}

schedule::JobSpec part_job(const schedule::JobSpec& whole, std::string_view part) {
  return {.process = whole.process,
          .name = schedule::part_name(whole.name, part),
          .build_dir = whole.build_dir,
          .size_hint = whole.size_hint};
}

Turns::Turns(const Request& request, const Context& context, std::function<Store*()> store)
    : m_turn{{.environment = request.environment, .holds_output = context.takes_turns}},
      m_parallel_flag(parallel_flag(request.command, context)),
      m_store(std::move(store)) {
  if (context.takes_turns || (!request.cache.empty() && !context.socket_file.empty()))
    m_client.emplace(context.socket_file);
}

std::optional<CompileResult> Turns::run(const schedule::JobSpec& spec,
                                        const std::function<CompileResult(const Turn&)>& work) {
  const auto timed_work = [&] {
    const auto started = std::chrono::steady_clock::now();
    CompileResult result = work(m_turn);
    m_seconds += os::Seconds(std::chrono::steady_clock::now() - started).count();
    return result;
  };
  if (!m_client) return timed_work();
  const schedule::JobId job = m_client->submit(spec);
  for (CompileResult result;;) {
    const Order order = m_client->await_order().body;
    if (order.kind == Order::Kind::cancel) return std::nullopt;
    if (order.kind == Order::Kind::over) return result;
    if (!order.uses_remote_cache) m_turn.conditions.environment[k_remote_variable] = "";
    if (!order.uses_remote_cache && m_store() != nullptr) m_store()->leave_remote();
    m_turn.only_looks = order.kind == Order::Kind::look_up;
    m_turn.conditions.extra_flag =
        order.threads > spec.threads ? format("{}{}", m_parallel_flag, order.threads) : "";
    result = timed_work();
    m_client->report(
        job, report_of(result, spec.name, m_store() != nullptr && m_store()->remote_failed()));
  }
}

}  // namespace gpubuild::compiler
