#include "gpubuild/cli/report/summary.hpp"

#include "gpubuild/base/json.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/cli/report/kernels.hpp"
#include "gpubuild/cli/report/messages.hpp"

namespace gpubuild::report {
namespace {

constexpr int k_summary_schema = 1;

using Status = StepResult::Status;

double total_seconds(const Outcome& outcome) {
  if (!outcome.members.empty()) return outcome.seconds;
  double seconds = 0;
  for (const StepResult& result : outcome.steps) seconds += result.seconds;
  return seconds;
}

Words step_times(const Outcome& outcome) {
  Words times;
  for (const StepResult& result : outcome.steps) {
    if (result.status == Status::done)
      times.push_back(format("{} {}", result.step.name, format_duration(result.seconds)));
  }
  return times;
}

std::string memory_line(const schedule::Timeline& timeline) {
  const size_t stopped = timeline.count(schedule::Ending::stopped);
  return format(
      "  memory: {} at most, of {}{}\n", format_size(timeline.peak()),
      format_size(timeline.capacity.bytes),
      stopped == 0 ? ""
                   : format("; {} had to restart for lack of memory", counted(stopped, "compile")));
}

std::string slowest_line(const schedule::Timeline& timeline) {
  const auto slowest =
      std::max_element(timeline.spans.begin(), timeline.spans.end(),
                       [](const auto& a, const auto& b) { return a.seconds < b.seconds; });
  return format("  slowest: {} ({}); `gpubuild report` shows the rest\n", slowest->label(),
                format_duration(slowest->seconds));
}

}  // namespace

std::string opening_line(const settings::Settings& settings, os::Channel channel) {
  const int jobs = settings.scheduling.enabled ? settings.scheduling.cores : settings.jobs;
  const Words& needs = settings.membership.needs;
  return format("{} ({}), {}\n", paint(channel, Colour::bold, describe_build(settings)),
                settings.backend_origin.text,
                needs.empty() ? "up to " + counted(static_cast<size_t>(jobs), "job")
                              : "after " + join(needs, ", "));
}

std::string summary(const Outcome& outcome, os::Channel channel) {
  const Words times = outcome.members.empty() ? step_times(outcome) : Words();
  std::string text = format("{} in {}{}\n", paint(channel, Colour::green, "Finished"),
                            format_duration(total_seconds(outcome)),
                            times.size() > 1 ? format(" ({})", join(times, ", ")) : "");
  for (const Outcome& member : outcome.members) {
    const Words& built = member.built_architectures;
    text += format("  {}: {}{}\n", member.overview.membership.name,
                   step_times(member).empty() ? "nothing to do" : join(step_times(member), ", "),
                   built.empty() ? "" : "; for " + join(built, " "));
  }
  if (const Words& built = outcome.built_architectures; !built.empty()) {
    text += format("  built for: {}\n", join(built, " "));
  } else if (outcome.has_read_binaries &&
             (outcome.overview.backend != "cpu" || outcome.gpu_was_asked_for)) {
    text += "  built for: no GPU; there is no GPU code in what was built\n";
  }
  if (const auto& cache = outcome.cache; cache.hits + cache.misses + cache.bypassed > 0) {
    text += format("  cache: {}, {} miss{}{}\n", counted(static_cast<size_t>(cache.hits), "hit"),
                   cache.misses, cache.misses == 1 ? "" : "es",
                   cache.bypassed == 0 ? "" : format(", {} compiled without it", cache.bypassed));
  }
  if (const int64_t count = outcome.cache.misses_for_paths; count > 0) {
    text += format("    {} missed only for the checkout's path; --portable-paths makes {}\n", count,
                   count == 1 ? "it a hit" : "them hits");
  }
  for (const auto& [reason, count] : outcome.cache.bypass_reasons)
    text += format("    {} because {}\n", count, reason);
  if (outcome.cache.audited > 0)
    text += format("  audit: {} compared with a plain compile\n",
                   counted(static_cast<size_t>(outcome.cache.audited), "object"));
  for (const schedule::GpuFigures& gpu : outcome.timeline.by_gpu()) {
    text += format("  {}: {} compiled and {} in {}, {} at most\n", gpu.name, gpu.compiled,
                   counted(gpu.hits, "hit"), format_duration(gpu.seconds), format_size(gpu.peak));
  }
  if (!outcome.timeline.spans.empty())
    text += memory_line(outcome.timeline) + slowest_line(outcome.timeline);
  if (outcome.saw_no_compile) {
    text += "  no compile was seen; if there was one, have the build name its compiler without a "
            "folder, or through CC, CXX, CUDA_HOME or ROCM_PATH\n";
  }
  if (const Path& folder = outcome.overview.build_dir; !folder.empty())
    text += format("  build directory: {}\n", folder);
  if (!outcome.test_results.empty()) text += format("  test results: {}\n", outcome.test_results);
  for (const Path& prefix : outcome.installed_in) text += format("  installed in: {}\n", prefix);
  for (const Path& package : outcome.packages) text += format("  package: {}\n", package);
  return text;
}

Json outcome_json(const Outcome& outcome) {
  const int status = outcome.exit_status();
  Json json{{"schema", k_summary_schema},
            {"status", !outcome.unfinished.empty() ? outcome.unfinished.c_str()
                       : status == 0               ? "ok"
                       : status > k_exit_signal    ? "interrupted"
                                                   : "failed"},
            {"exit_status", status},
            {"preset", outcome.overview.preset},
            {"backend", outcome.overview.backend},
            {"architectures", outcome.overview.architectures},
            {"built_architectures", outcome.built_architectures},
            {"jobs", outcome.overview.jobs},
            {"build_dir", outcome.overview.build_dir.generic_string()},
            {"log", outcome.log.generic_string()},
            {"seconds", total_seconds(outcome)},
            {"cache",
             {{"hits", outcome.cache.hits},
              {"misses", outcome.cache.misses},
              {"misses_for_paths", outcome.cache.misses_for_paths},
              {"bypassed", outcome.cache.bypassed},
              {"bypass_reasons", outcome.cache.bypass_reasons},
              {"audited", outcome.cache.audited},
              {"remote_failed", outcome.cache.remote_failed}}},
            {"peak_memory_bytes", outcome.timeline.peak()},
            {"steps", Json::array()}};
  for (const StepResult& result : outcome.steps) {
    json["steps"].push_back({{"name", result.step.name},
                             {"status", result.status_name()},
                             {"seconds", result.seconds}});
    if (!result.step.member.empty()) json["steps"].back()["member"] = result.step.member;
  }
  json["gpus"] = Json::array();
  for (const schedule::GpuFigures& gpu : outcome.timeline.by_gpu()) {
    json["gpus"].push_back({{"name", gpu.name},
                            {"compiled", gpu.compiled},
                            {"hits", gpu.hits},
                            {"seconds", gpu.seconds},
                            {"peak_memory_bytes", gpu.peak}});
  }
  json["artefacts"] = Json::array();
  const auto add_artefacts = [&](const char* kind, const std::vector<Path>& paths) {
    for (const Path& path : paths) {
      if (path_exists(path))
        json["artefacts"].push_back({{"kind", kind}, {"path", path.generic_string()}});
    }
  };
  add_artefacts("library", outcome.libraries);
  add_artefacts("test_results", {outcome.test_results});
  add_artefacts("installation", outcome.installed_in);
  add_artefacts("package", outcome.packages);
  if (!outcome.files.empty()) json["files"] = files_json(outcome.files);
  if (outcome.error) json["error"] = describe(*outcome.error);
  for (const Outcome& member : outcome.members) {
    const options::Membership& membership = member.overview.membership;
    json["members"].push_back({{"name", membership.name}, {"needs", membership.needs}});
    json["members"].back().update(outcome_json(member));
    for (const char* key : {"schema", "log"}) json["members"].back().erase(key);
  }
  return json;
}

}  // namespace gpubuild::report
