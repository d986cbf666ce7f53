#include <numeric>

#include "gpubuild/report/timeline_report.hpp"
#include "gpubuild/util/json.hpp"
#include "gpubuild/util/units.hpp"

namespace gpubuild::report {

std::vector<size_t> assign_rows(const std::vector<schedule::Span>& spans) {
  constexpr double k_rounding = 0.0015;
  std::vector<size_t> by_start(spans.size());
  std::iota(by_start.begin(), by_start.end(), 0);
  std::stable_sort(by_start.begin(), by_start.end(),
                   [&](size_t a, size_t b) { return spans[a].start < spans[b].start; });
  std::vector<size_t> rows(spans.size());
  std::vector<double> busy_until;
  for (const size_t index : by_start) {
    const schedule::Span& span = spans[index];
    double* row =
        find_where(busy_until, [&](double end) { return end <= span.start + k_rounding; });
    if (row == nullptr) row = &busy_until.emplace_back();
    *row = span.start + span.seconds;
    rows[index] = static_cast<size_t>(row - busy_until.data());
  }
  return rows;
}

std::string timeline_trace(const schedule::Timeline& timeline) {
  const auto microseconds = [](double seconds) { return static_cast<int64_t>(seconds * 1e6); };
  Json events = Json::array();
  events.push_back(
      {{"ph", "M"}, {"name", "process_name"}, {"pid", 1}, {"args", {{"name", timeline.title}}}});
  const std::vector<size_t> rows = assign_rows(timeline.spans);
  for (size_t index = 0; index < rows.size(); ++index) {
    const schedule::Span& span = timeline.spans[index];
    // Shortened by the rounding of the times: slices of one row must not overlap.
    events.push_back({{"ph", "X"},
                      {"name", span.label()},
                      {"cat", name_in(schedule::k_role_names, span.role)},
                      {"pid", 1},
                      {"tid", rows[index] + 1},
                      {"ts", microseconds(span.start)},
                      {"dur", std::max<int64_t>(1, microseconds(span.seconds) - 1500)},
                      {"args",
                       {{"output", span.name},
                        {"result", name_in(schedule::k_ending_names, span.ending)},
                        {"peak_bytes", span.peak},
                        {"threads", span.threads}}}});
  }
  for (const schedule::MemorySample& sample : timeline.memory) {
    events.push_back({{"ph", "C"},
                      {"name", "memory (MiB)"},
                      {"pid", 1},
                      {"ts", microseconds(sample.time)},
                      {"args",
                       {{"in use", sample.bytes / k_mebibyte},
                        {"budget", timeline.capacity.bytes / k_mebibyte}}}});
  }
  return json_line({{"displayTimeUnit", "ms"}, {"traceEvents", events}}) + "\n";
}

}  // namespace gpubuild::report
