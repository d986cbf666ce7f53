#include "gpubuild/report/log_file.hpp"

#include "gpubuild/util/format.hpp"
#include "gpubuild/util/secrets.hpp"
#include "gpubuild/util/shell_words.hpp"
#include "gpubuild/util/units.hpp"

namespace gpubuild::report {
namespace {

std::string prefix_of(const StepId& step) {
  return step.member.empty() ? "" : step.member + ": ";
}

}  // namespace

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
