#include "compile_jobs.hpp"

#include <map>

#include "gpubuild/launch/compilation.hpp"
#include "gpubuild/launch/deferred.hpp"
#include "gpubuild/launch/launcher.hpp"
#include "gpubuild/os/loop.hpp"
#include "gpubuild/os/process_tree.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/schedule/client.hpp"

namespace gpubuild::launch {
namespace {

using compile::Command;
using schedule::Ending;
using schedule::Order;

// A compiler driver outlives the pass that the system killed, and says so in its own words.
bool was_killed(const Attempt& attempt) {
  if (attempt.exit.was_killed()) return true;
  for (const std::string_view line : lines(attempt.err)) {
    const auto [speaker, message] = split_once(line, ":");
    const bool is_about_source = line.starts_with(' ') || has_text(speaker, "(") ||
                                 (!message.empty() && is_digit(message[0]));
    for (const char* phrase :
         {"Killed signal terminated program", "unable to execute command: Killed",
          "died due to signal 9", "internal compiler error: Killed"}) {
      if (!is_about_source && has_text(line, phrase)) return true;
    }
  }
  return false;
}

Ending ending_of(const Attempt& attempt) {
  if (!attempt.exit.ok()) return was_killed(attempt) ? Ending::killed : Ending::failed;
  return attempt.cache_result == schedule::CacheResult::hit ? Ending::hit
         : attempt.is_unmeasured || attempt.is_divided      ? Ending::unmeasured
                                                            : Ending::done;
}

schedule::Report report_of(const Attempt& attempt) {
  return {ending_of(attempt), os::largest_finished_child(), attempt.cache_result,
          attempt.remote_failed, attempt.bypass_reason};
}

std::string parallel_flag(const Command& command, const Context& context) {
  const bool fits = context.parallel_flag.starts_with("--threads")
                        ? command.identity.kind == compile::CompilerKind::nvcc
                        : command.is_offloading_clang();
  return fits && !command.flags.inner_jobs ? context.parallel_flag : "";
}

// A GPU compile reads its toolkit's headers, and does so again for each architecture.
int64_t size_hint_of(const compile::Flags& flags) {
  constexpr int64_t k_size_of_headers = 50'000;
  std::error_code error;
  const auto size = static_cast<int64_t>(std::filesystem::file_size(flags.source, error));
  return ((error ? 0 : size) + k_size_of_headers) * (1 + std::ssize(flags.architectures));
}

schedule::JobSpec job_for(const Command& command, const Compilation& compilation,
                          const Context& context) {
  const compile::Flags& flags = command.flags;
  const int architectures = static_cast<int>(flags.architectures.size());
  int threads = flags.inner_jobs.value_or(1);
  if (threads == 0) threads = os::core_count();
  if (architectures > 0) threads = std::min(threads, architectures);
  const bool has_own_jobs = compilation.may_divide();
  if (has_own_jobs) threads = 1;
  const Path name = flags.output.empty() ? Path(command.compiler.back()) : flags.output;
  return {.process = os::current_process(),
          .name = absolute_here(name).generic_string(),
          .build_dir = context.build_dir,
          .threads = threads,
          .most_threads =
              has_own_jobs || parallel_flag(command, context).empty() ? threads : architectures,
          .architectures = architectures,
          .size_hint = size_hint_of(flags),
          .may_hit = compilation.can_look_up()};
}

class CompileJobs {
public:
  CompileJobs(const Words& words, const Command& command, const Context& context)
      : m_words(words),
        m_command(command),
        m_context(context),
        m_conditions{compilers_environment(command, context, os::environment())},
        m_compilation(command, context, m_conditions.environment),
        m_spec(job_for(command, m_compilation, context)) {
    const bool is_cached = !m_compilation.cache_program().empty();
    if (context.takes_turns || (is_cached && !context.socket_file.empty()))
      m_client.emplace(context.socket_file);
    // A compiler that is stopped leaves its temporary files, so they go where the build removes
    // them. sccache's server would outlive that folder.
    if (context.takes_turns && !is_sccache(m_compilation.cache_program())) {
      for (const char* name : {"TMPDIR", "TMP", "TEMP"})
        m_conditions.environment[name] = context.socket_file.parent_path().string();
    }
    m_conditions.hold_output = context.takes_turns;
  }

  std::optional<Attempt> run_all() {
    std::optional<Attempt> attempt = in_turn(m_spec, [&](Conditions conditions) {
      m_started = std::chrono::system_clock::now();
      const bool only_looks = conditions.only_looks;
      conditions.only_looks = only_looks || is_still_to_defer();
      Attempt first = m_compilation.begin(conditions);
      if (first.was_left_out && !only_looks) defer(conditions);
      const bool has_own_jobs = m_context.takes_turns && m_compilation.gpus().size() > 1;
      return first.is_divided && !has_own_jobs ? m_compilation.finish_here(conditions) : first;
    });
    if (attempt && attempt->is_divided) attempt = run_divided();
    if (attempt && attempt->exit.ok()) backdate();
    return attempt;
  }

  std::optional<Attempt> run_one(const Path& folder, size_t index) {
    m_compilation.resume(folder);
    return in_turn(part_spec(m_compilation.gpus().at(index)), [&](const Conditions& conditions) {
      return m_compilation.run_part(index, conditions);
    });
  }

private:
  std::optional<Attempt> in_turn(const schedule::JobSpec& spec,
                                 const std::function<Attempt(const Conditions&)>& work) {
    if (!m_client) return work(m_conditions);
    const schedule::JobId job = m_client->submit(spec);
    for (Attempt attempt;;) {
      const Order order = m_client->await_order().body;
      if (order.kind == Order::Kind::cancel) return std::nullopt;
      if (order.kind == Order::Kind::over) return attempt;
      if (!order.uses_remote_cache) m_conditions.environment.erase(cache::k_remote_variable);
      m_conditions.only_looks = order.kind == Order::Kind::look_up;
      m_conditions.extra_flag =
          order.threads > spec.threads
              ? format("{}{}", parallel_flag(m_command, m_context), order.threads)
              : "";
      attempt = work(m_conditions);
      schedule::Report report = report_of(attempt);
      // The file counts once, with its host's part; and that one's children include the other
      // parts.
      const std::string part = schedule::part_in(spec.name);
      if (part == schedule::k_host_part) {
        report.largest_process = 0;
      } else if (!part.empty()) {
        report.cache_result = schedule::CacheResult::not_asked;
      }
      m_client->report(job, report);
    }
  }

  schedule::JobSpec part_spec(std::string_view part) const {
    return {.process = m_spec.process,
            .name = schedule::part_name(m_spec.name, part),
            .build_dir = m_spec.build_dir,
            .size_hint = m_spec.size_hint};
  }

  // Those that have ended, up to the first that fails. The others are stopped then, for the
  // scheduler is holding them.
  std::vector<Attempt> run_launchers() {
    const size_t count = m_compilation.gpus().size();
    std::vector<Attempt> parts(count);
    std::map<size_t, os::Child> children;
    const auto has_ended = [](const auto& child) { return child.second.exit().has_value(); };
    for (size_t next = 0; next < count || !children.empty();) {
      for (; next < count && std::ssize(children) < m_context.cores; ++next) {
        const Words argv{os::own_path().string(), "launch", "--part",
                         m_compilation.folder().string(), std::to_string(next)};
        Attempt& part = parts[next];
        children.try_emplace(
            next, os::Command{with(argv, m_words)},
            os::RunOptions{.on_output = [&part](std::string_view text) { part.out += text; },
                           .on_error = [&part](std::string_view text) { part.err += text; }});
      }
      os::wait_until([&] { return find_where(children, has_ended) != nullptr; });
      const size_t index = find_where(children, has_ended)->first;
      parts[index].exit = *children.at(index).exit();
      children.erase(index);
      if (parts[index].exit.ok()) continue;
      for (auto& [other, child] : children) child.kill();
      std::vector<Attempt> ended;
      for (size_t earlier = 0; earlier < next; ++earlier) {
        if (earlier != index && !children.contains(earlier)) ended.push_back(parts[earlier]);
      }
      ended.push_back(parts[index]);
      return ended;
    }
    return parts;
  }

  std::optional<Attempt> run_divided() {
    const std::vector<Attempt> parts = run_launchers();
    if (parts.back().exit.code == k_exit_cancelled) return std::nullopt;
    if (!parts.back().exit.ok()) return m_compilation.with_all_messages(parts);
    return in_turn(part_spec(schedule::k_host_part), [&](const Conditions& conditions) {
      return m_compilation.finish(parts, conditions);
    });
  }

  // What has been to the cluster before, and did not come back, is compiled here.
  bool is_still_to_defer() const {
    return !m_context.deferral_folder.empty() && m_compilation.can_write_elsewhere() &&
           !path_exists(deferral_file(m_context.deferral_folder, m_spec.name));
  }

  // First each GPU's part, and in the next wave the file, which then finds them in the cache.
  void defer(const Conditions& conditions) {
    DeferredCompile compile{std::filesystem::current_path(), m_spec.name,
                            std::max(1, m_spec.architectures), "", m_words};
    const Words gpus = m_compilation.ask_for_division(conditions) ? m_compilation.gpus() : Words();
    const auto file_for = [&](const std::string& gpu) {
      return deferral_file(m_context.deferral_folder, schedule::part_name(m_spec.name, gpu));
    };
    if (gpus.size() < 2 || path_exists(file_for(gpus[0])))
      return write_deferred(deferral_file(m_context.deferral_folder, m_spec.name), compile);
    compile.architectures = 1;
    for (const std::string& gpu : gpus) {
      compile.gpu = gpu;
      write_deferred(file_for(gpu), compile);
    }
  }

  // An object whose time is not ours, as on a file server with another clock, is left as it is.
  void backdate() const {
    const Path& object = m_command.flags.output;
    const auto times = os::times_of(object);
    if (times && times->modified > m_started &&
        times->modified <= std::chrono::system_clock::now() && is_file(object))
      os::set_modified(object, m_started);
  }

  const Words& m_words;
  const Command& m_command;
  const Context& m_context;
  Conditions m_conditions;
  Compilation m_compilation;
  schedule::JobSpec m_spec;
  std::optional<schedule::Client> m_client;
  os::FileTime m_started;
};

}  // namespace

std::optional<Attempt> run_compile(const Words& words, const Command& command,
                                   const Context& context) {
  return CompileJobs(words, command, context).run_all();
}

std::optional<Attempt> run_part(const Path& folder, size_t index, const Words& words,
                                const Context& context) {
  const Command command = read_command(words, os::environment(), context.compilers);
  return CompileJobs(words, command, context).run_one(folder, index);
}

}  // namespace gpubuild::launch
