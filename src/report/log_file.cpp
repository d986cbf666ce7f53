#include "gpubuild/report/log_file.hpp"

#include "gpubuild/util/format.hpp"
#include "gpubuild/util/shell_words.hpp"
#include "gpubuild/util/units.hpp"

namespace gpubuild::report {

void LogFile::step_started(const StepId& step, const std::string& reason, const Words& argv) {
  m_stream << format("== {}{}{}\n$ {}\n", step.name, reason.empty() ? "" : ": ", reason,
                     shell_join(argv));
}

void LogFile::output(const StepId& /*step*/, std::string_view line) {
  m_stream << strip_escapes(line) << '\n';
}

void LogFile::step_finished(const StepResult& result) {
  using Status = StepResult::Status;
  m_stream << (result.status == Status::skipped
                   ? format("== {} skipped\n", result.step.name)
                   : format("== {} {} after {}\n", result.step.name,
                            result.status == Status::done ? "done" : "failed",
                            format_duration(result.seconds)))
           << std::flush;
}

void LogFile::notice(const StepId& /*step*/, const Notice& notice) {
  m_stream << (notice.level == Notice::Level::warning ? "warning: " : "note: ") << notice.text
           << '\n';
}

}  // namespace gpubuild::report
