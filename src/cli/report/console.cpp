#include "gpubuild/cli/report/console.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/secrets.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "gpubuild/driver/report/cause.hpp"

namespace gpubuild::report {
namespace {

using Clock = std::chrono::steady_clock;

// "3/10, 1m20s left, 2.1 GiB of 20.0 GiB: gemm.cpp 41s, gemv.cpp 12s", with as many files as fit.
std::string status_line(const Progress& progress, const ActivityProbe& probe, size_t width) {
  const schedule::Activity activity =
      probe ? probe(progress.in_percent ? 0 : progress.total - progress.done)
            : schedule::Activity();
  Words parts;
  if (progress.total > 0)
    parts.push_back(progress.in_percent ? format("{}%", progress.done)
                                        : format("{}/{}", progress.done, progress.total));
  // Make does not say how many jobs are still to come.
  if (activity.seconds_left >= 1 && !progress.in_percent)
    parts.push_back(format("{} left", format_whole_duration(activity.seconds_left)));
  if (activity.budget > 0)
    parts.push_back(format("{} of {}", format_size(activity.bytes), format_size(activity.budget)));
  std::string line = join(parts, ", ");
  const char* separator = ": ";
  for (const schedule::Span& job : activity.running) {
    const std::string entry = format(
        "{}{}{}{} {}", std::exchange(separator, ", "), job.member, job.member.empty() ? "" : "/",
        Path(schedule::display_name(job.name)).filename(), format_whole_duration(job.seconds));
    if (line.size() + entry.size() > width) break;
    line += entry;
  }
  std::erase_if(line, [](char c) { return c >= 0 && c < ' '; });
  return line.substr(0, width);
}

class Console : public Observer {
public:
  explicit Console(os::Channel channel) : m_channel(channel) {}

  void step_started(const StepId& step, const std::string& reason, const Words& /*argv*/) override {
    if (step.member.empty() || step.name == "build") m_progress.erase(step.member);
    // Members' steps overlap, and sections cannot.
    if (step.member.empty()) m_pending += section_start(step.name);
    add_heading(step, reason);
    flush();
  }

  void step_finished(const StepResult& result) override {
    if (result.status != StepResult::Status::skipped && result.step.member.empty())
      m_pending += section_end(result.step.name);
    flush();
  }

  void notice(const StepId& step, const Notice& notice) override {
    flush();
    print_notice(about_member(step.member, notice));
  }

  void unfinished_line(const StepId& step, std::string_view text) override {
    if (!step.member.empty() || !os::is_terminal(m_channel) || ci_system() != CiSystem::none)
      return;
    m_pending += text.substr(std::min(m_already_shown, text.size()));
    flush();
    m_already_shown = text.size();
  }

protected:
  void add_heading(const StepId& step, const std::string& reason) {
    m_last_member = step.member;
    m_pending += defused(
        format("{}{}\n", paint(m_channel, Colour::bold, "==> " + step.label()),
               reason.empty() ? "" : paint(m_channel, Colour::dim, format(" ({})", reason))));
  }

  // In a stack, a tool's status lines are prefixed with their member. A compiler's lines must stay
  // as they are for editors, so they get a heading if another member printed last.
  void add_output(const StepId& step, std::string_view line) {
    if (step.member.empty()) return add_line(line);
    if (line.starts_with("-- ") || line.starts_with("ninja: ") || parse_progress(line)) {
      m_last_member = step.member;
      return add_line(format("{}: {}", step.member, line));
    }
    if (m_last_member != step.member) add_heading(step, "continued");
    add_line(line);
  }

  Progress total_progress() const {
    Progress total;
    for (const auto& [member, one] : m_progress)
      total = {total.done + one.done, total.total + one.total, total.in_percent || one.in_percent};
    if (total.in_percent) total = {total.done * 100 / total.total, 100, true};
    return total;
  }

  // Completes a line whose start has been shown already. Returns false for any other line.
  bool finishes_line(std::string_view line) {
    if (m_already_shown == 0) return false;
    m_pending.append(line.substr(std::min(std::exchange(m_already_shown, 0), line.size()))) += '\n';
    return true;
  }

  // Adds a line, and colours it if it is a diagnostic, which compilers do not do for a pipe.
  void add_line(std::string_view original) {
    annotate(original);
    const std::string safe = defused(original);
    std::string_view line = safe;
    if (const auto diagnostic = has_text(line, "\x1b") ? std::nullopt : parse_diagnostic(line)) {
      const auto at = static_cast<size_t>(diagnostic->keyword.data() - line.data());
      m_pending += paint(m_channel, Colour::bold, line.substr(0, at));
      m_pending += paint(m_channel, diagnostic->is_error ? Colour::red : Colour::yellow,
                         diagnostic->keyword);
      line.remove_prefix(at + diagnostic->keyword.size());
    }
    m_pending.append(line) += '\n';
  }

  // Prints the pending lines, and leaves the status, if any, as the unfinished last line.
  void flush(const std::string& status = {}) {
    if (m_pending.empty() && status == m_status) return;
    os::print(m_channel, format("{}{}{}", m_status.empty() ? "" : "\r\x1b[K",
                                std::exchange(m_pending, {}), status));
    m_status = status;
    m_last_flush = Clock::now();
  }

  os::Channel m_channel;
  std::string m_pending;
  size_t m_already_shown = 0;                  // of a line that is unfinished
  std::map<std::string, Progress> m_progress;  // by member
  std::string m_last_member;
  Clock::time_point m_last_flush = Clock::now();

private:
  // An error in a header comes from every file that includes it, and GitHub shows only a few.
  void annotate(std::string_view line) {
    constexpr size_t k_most_annotations = 20;
    if (ci_system() != CiSystem::github || m_annotations.size() >= k_most_annotations) return;
    const std::string plain = strip_escapes(line);
    const auto diagnostic = parse_diagnostic(plain);
    const std::string text = diagnostic && diagnostic->is_error ? annotation(*diagnostic) : "";
    if (text.empty() || contains(m_annotations, text)) return;
    m_pending += m_annotations.emplace_back(text);
  }

  std::string m_status;
  Words m_annotations;
};

// Prints every line, for logs and pipes.
class PlainConsole : public Console {
public:
  using Console::Console;

  void output(const StepId& step, std::string_view line) override {
    if (const auto progress = parse_progress(line)) m_progress[step.member] = *progress;
    if (!finishes_line(line)) add_output(step, line);
  }

  // Prints a heartbeat, since CI systems end a job that is silent for long.
  void tick(const ActivityProbe& probe) override {
    static const std::chrono::seconds k_longest_silence(
        parse_integer(lookup(os::environment(), "GPUBUILD_HEARTBEAT")).value_or(60));
    if (m_pending.empty() && k_longest_silence.count() > 0 &&
        Clock::now() - m_last_flush >= k_longest_silence) {
      m_pending = format(
          "{}\n", defused(trim("still working " + status_line(total_progress(), probe, 160))));
    }
    flush();
  }
};

// Replaces the build tool's progress lines with one status line.
class LiveConsole : public Console {
public:
  using Console::Console;

  void output(const StepId& step, std::string_view line) override {
    if (finishes_line(line)) return;
    if (const auto progress = parse_progress(line)) {
      m_progress[step.member] = *progress;
    } else if (!line.starts_with("-- Up-to-date: ")) {
      add_output(step, line);
    }
  }

  void tick(const ActivityProbe& probe) override {
    if (m_already_shown > 0) return;
    if (m_pending.empty() && Clock::now() - m_last_flush < std::chrono::milliseconds(90)) return;
    flush(status_line(total_progress(), probe,
                      static_cast<size_t>(os::terminal_width(m_channel) - 1)));
  }
};

std::string prefix_of(const StepId& step) {
  return step.member.empty() ? "" : step.member + ": ";
}

}  // namespace

std::unique_ptr<Observer> make_console(os::Channel channel, bool verbose) {
  if (!verbose && ci_system() == CiSystem::none && os::is_terminal(channel) &&
      lookup(os::environment(), "TERM") != "dumb") {
    return std::make_unique<LiveConsole>(channel);
  }
  return std::make_unique<PlainConsole>(channel);
}

void LogFile::step_started(const StepId& step, const std::string& reason, const Words& argv) {
  m_stream << format("== {}{}{}\n$ {}\n", step.label(), reason.empty() ? "" : ": ", reason,
                     shell_join(redacted_arguments(argv)));
}

void LogFile::output(const StepId& step, std::string_view line) {
  m_stream << prefix_of(step) << strip_escapes(line) << '\n';
}

void LogFile::step_finished(const StepResult& result) {
  using Status = StepResult::Status;
  m_stream << (result.status == Status::skipped
                   ? format("== {} skipped\n", result.step.label())
                   : format("== {} {} after {}\n", result.step.label(),
                            result.status == Status::done ? "done" : result.status_name(),
                            format_duration(result.seconds)))
           << std::flush;
}

void LogFile::notice(const StepId& step, const Notice& notice) {
  m_stream << prefix_of(step) << (notice.level == Notice::Level::warning ? "warning: " : "note: ")
           << redacted(notice.text) << '\n';
}

}  // namespace gpubuild::report
