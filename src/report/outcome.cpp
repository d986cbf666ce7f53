#include "gpubuild/report/outcome.hpp"

#include "gpubuild/report/messages.hpp"
#include "gpubuild/util/json.hpp"
#include "gpubuild/util/units.hpp"

namespace gpubuild::report {
namespace {

constexpr int k_schema = 1;

using Status = StepResult::Status;

double total_seconds(const Outcome& outcome) {
  double seconds = 0;
  for (const StepResult& step : outcome.steps) seconds += step.seconds;
  return seconds;
}

}  // namespace

std::string opening_line(const settings::Settings& settings, os::Channel channel) {
  const Words architectures = settings.architectures.names();
  const std::string& name = settings.preset;
  return format("{} {}, {}{}{} ({}), {}\n", paint(channel, Colour::bold, name + ":"),
                settings.configuration.build_type, upper(backend_name(settings.toolchain.backend)),
                architectures.empty() ? "" : " for ", join(architectures, " "),
                settings.backend_origin.text, counted(static_cast<size_t>(settings.jobs), "job"));
}

std::string summary(const Outcome& outcome, os::Channel channel) {
  Words times;
  for (const StepResult& step : outcome.steps) {
    if (step.status == Status::done)
      times.push_back(format("{} {}", step.name, format_duration(step.seconds)));
  }
  return format("{} in {}{}\n  build directory: {}\n", paint(channel, Colour::green, "Finished"),
                format_duration(total_seconds(outcome)),
                times.size() > 1 ? format(" ({})", join(times, ", ")) : "", outcome.plan.build_dir);
}

std::string outcome_json(const Outcome& outcome) {
  const int status = outcome.exit_status;
  Json json{{"schema", k_schema},
            {"status", status == 0              ? "ok"
                       : status > k_exit_signal ? "interrupted"
                                                : "failed"},
            {"exit_status", status},
            {"preset", outcome.plan.preset},
            {"backend", outcome.plan.backend},
            {"architectures", outcome.plan.architectures},
            {"jobs", outcome.plan.jobs},
            {"build_dir", outcome.plan.build_dir.generic_string()},
            {"log", outcome.log.generic_string()},
            {"seconds", total_seconds(outcome)},
            {"steps", Json::array()}};
  for (const StepResult& step : outcome.steps) {
    json["steps"].push_back({{"name", step.name},
                             {"status", step.status == Status::done     ? "ok"
                                        : step.status == Status::failed ? "failed"
                                                                        : "skipped"},
                             {"seconds", step.seconds}});
  }
  return json_text(json);
}

}  // namespace gpubuild::report
