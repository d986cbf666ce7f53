#include "gpubuild/cli/report/timeline_report.hpp"

#include <cmath>
#include <numeric>

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/json.hpp"
#include "gpubuild/base/text.hpp"
#include "gpubuild/base/units.hpp"

namespace gpubuild::report {
namespace {

using schedule::Ending;
using schedule::Span;
using schedule::Timeline;

constexpr double k_width = 1100;
constexpr size_t k_rows_in_table = 15;

constexpr std::string_view k_style = R"(
:root { color-scheme: light dark; --text: #1c2430; --faint: #667085; --line: #d9dee7; --page: #fff }
@media (prefers-color-scheme: dark) { :root { --text: #e4e8ef; --faint: #98a2b3; --line: #333b49; --page: #14181f } }
body { font: 14px/1.45 system-ui, sans-serif; color: var(--text); background: var(--page); max-width: 1100px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.4em } h2 { font-size: 1.05em; margin: 1.8em 0 .5em }
dl { display: flex; flex-wrap: wrap; gap: 1em 3em } dt { color: var(--faint) } dd { margin: 0; font-size: 1.35em }
svg { width: 100%; display: block; font-size: 11px } svg line { stroke: var(--line) } svg text { fill: var(--faint) }
svg text.name { fill: #fff; pointer-events: none } rect:hover { opacity: .7 }
.compile { fill: #3569c8; color: #3569c8 } .hit { fill: #1f8a5b; color: #1f8a5b } .link { fill: #8553c4; color: #8553c4 }
.custom { fill: #667085; color: #667085 } .stopped { fill: #b87503; color: #b87503 } .failed { fill: #d03b3b; color: #d03b3b }
svg line.budget { stroke: #d03b3b; stroke-dasharray: 5 4 } polygon { opacity: .55 }
.legend { color: var(--faint) } .legend b { margin-left: 1em }
.tables { display: grid; grid-template-columns: repeat(auto-fit, minmax(22em, 1fr)); gap: 0 3em }
table { width: 100%; border-collapse: collapse } th { color: var(--faint); font-weight: normal }
td, th { padding: .2em 0 .2em 1em; border-bottom: 1px solid var(--line); text-align: right; white-space: nowrap }
td:first-child, th:first-child { text-align: left; padding-left: 0; white-space: normal; overflow-wrap: anywhere }
)";

std::string style_of(const Span& span) {
  if (span.ending == Ending::stopped || span.ending == Ending::killed) return "stopped";
  if (span.ending == Ending::hit || span.ending == Ending::failed)
    return name_in(schedule::k_ending_names, span.ending);
  return name_in(schedule::k_role_names, span.role);
}

// For each span, the lowest row that is free when it starts.
std::vector<size_t> assign_rows(const std::vector<Span>& spans) {
  constexpr double k_rounding = 0.0015;
  std::vector<size_t> by_start(spans.size());
  std::iota(by_start.begin(), by_start.end(), 0);
  std::stable_sort(by_start.begin(), by_start.end(),
                   [&](size_t a, size_t b) { return spans[a].start < spans[b].start; });
  std::vector<size_t> rows(spans.size());
  std::vector<double> busy_until;
  for (const size_t index : by_start) {
    const Span& span = spans[index];
    double* row =
        find_where(busy_until, [&](double end) { return end <= span.start + k_rounding; });
    if (row == nullptr) row = &busy_until.emplace_back();
    *row = span.start + span.seconds;
    rows[index] = static_cast<size_t>(row - busy_until.data());
  }
  return rows;
}

class Page {
public:
  explicit Page(const Timeline& timeline)
      : m_timeline(timeline), m_seconds(std::max(0.001, timeline.seconds())) {}

  std::string html() const {
    return format(
        R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style></head><body>
<h1>{0}</h1>
{2}
<h2>Timeline</h2>
{3}
<p class="legend"><b class="compile">&#9632;</b> compile <b class="hit">&#9632;</b> cache hit <b class="link">&#9632;</b> link
<b class="custom">&#9632;</b> custom command <b class="stopped">&#9632;</b> stopped for memory <b class="failed">&#9632;</b> failed</p>
<h2>Memory</h2>
{4}
<div class="tables">{5}{6}{7}</div>
</body></html>
)",
        xml_escaped(m_timeline.title), k_style, figures(), jobs_chart(), memory_chart(),
        table("Slowest", [](const Span& span) { return span.seconds; }),
        table("Largest", [](const Span& span) { return static_cast<double>(span.peak); }),
        gpu_table());
  }

private:
  double x(double time) const { return time / m_seconds * k_width; }

  std::string figures() const {
    double busy = 0;
    size_t compiles = 0;
    for (const Span& span : m_timeline.spans) {
      busy += span.seconds * span.threads;
      compiles += span.role == schedule::Role::compile && style_of(span) != "stopped" ? 1U : 0U;
    }
    const auto figure = [](std::string_view label, const std::string& value) {
      return format("<div><dt>{}</dt><dd>{}</dd></div>", label, value);
    };
    return "<dl>" + figure("Time", format_duration(m_seconds)) +
           figure("Cores in use",
                  format("{:.1f} of {}", busy / m_seconds, m_timeline.capacity.cores)) +
           figure("Peak memory", format("{} of {}", format_size(m_timeline.peak()),
                                        format_size(m_timeline.capacity.bytes))) +
           figure("Cache hits",
                  format("{} of {}", m_timeline.count(Ending::hit), counted(compiles, "compile"))) +
           figure("Stopped for memory", std::to_string(m_timeline.count(Ending::stopped) +
                                                       m_timeline.count(Ending::killed))) +
           "</dl>";
  }

  // The drawing's frame, with a time axis below `height`.
  std::string chart(std::string_view label, double height, const std::string& contents) const {
    double step = 0.1;
    for (const double candidate :
         {0.2, 0.5, 1., 2., 5., 10., 20., 30., 60., 120., 300., 600., 1800., 3600., 7200.}) {
      if (m_seconds / step > 12) step = candidate;
    }
    std::string axis;
    for (int tick = 0; x(tick * step) < k_width - 30 && tick < 100; ++tick) {
      axis += format(
          R"(<line x1="{0:.1f}" x2="{0:.1f}" y2="{1}"/><text x="{2:.1f}" y="{1}">{3}</text>)",
          x(tick * step), height + 14, x(tick * step) + 3, format_duration(tick * step));
    }
    return format(R"(<svg role="img" aria-label="{}" viewBox="0 0 {} {}">{}{}</svg>)", label,
                  k_width, height + 18, axis, contents);
  }

  std::string jobs_chart() const {
    constexpr double k_letter_width = 6.5;
    const std::vector<size_t> rows = assign_rows(m_timeline.spans);
    const double row_count =
        rows.empty() ? 1 : static_cast<double>(*std::max_element(rows.begin(), rows.end()) + 1);
    const double row_height = std::clamp(std::floor(480 / row_count), 4.0, 24.0);
    std::string bars;
    for (size_t index = 0; index < rows.size(); ++index) {
      const Span& span = m_timeline.spans[index];
      const double top = static_cast<double>(rows[index]) * row_height;
      const double width = std::max(0.5, x(span.seconds) - 1);
      const std::string name = span.label();
      bars += format(
          "\n"
          R"(<rect class="{}" x="{:.1f}" y="{}" width="{:.1f}" height="{}"><title>{}: {}, {}{}</title></rect>)",
          style_of(span), x(span.start), top, width, row_height - 2, xml_escaped(name),
          format_duration(span.seconds), format_size(span.peak),
          span.threads > 1 ? format(", {} threads", span.threads) : "");
      const std::string label = Path(schedule::display_name(span.name)).filename().string();
      if (row_height >= 14 && width > static_cast<double>(label.size() + 1) * k_letter_width) {
        bars += format(R"(<text class="name" x="{:.1f}" y="{}">{}</text>)", x(span.start) + 4,
                       top + row_height / 2 + 3, xml_escaped(label));
      }
    }
    return chart("The jobs over time", row_count * row_height, bars);
  }

  std::string memory_chart() const {
    constexpr double k_height = 130;
    const int64_t budget = m_timeline.capacity.bytes;
    const double top =
        1.15 * static_cast<double>(std::max({budget, m_timeline.peak(), int64_t{1}}));
    const auto y = [&](int64_t bytes) { return k_height * (1 - static_cast<double>(bytes) / top); };
    std::string points = format("0,{}", k_height);
    for (const schedule::MemorySample& sample : m_timeline.memory)
      points += format(" {:.1f},{:.1f}", x(sample.time), y(sample.bytes));
    return chart(
        "Memory in use against the budget", k_height,
        format(
            R"(<polygon class="compile" points="{0} {1},{2}"/><line class="budget" x2="{1}" y1="{3:.1f}" y2="{3:.1f}"/>)"
            R"(<text x="{1}" y="{4:.1f}" text-anchor="end">budget {5}</text>)",
            points, k_width, k_height, y(budget), y(budget) - 4, format_size(budget)));
  }

  std::string table(std::string_view heading, double (*measure)(const Span&)) const {
    std::vector<Span> spans = m_timeline.spans;
    std::erase_if(spans, [](const Span& span) { return style_of(span) == "stopped"; });
    std::stable_sort(spans.begin(), spans.end(),
                     [&](const Span& a, const Span& b) { return measure(a) > measure(b); });
    spans.resize(std::min(spans.size(), k_rows_in_table));
    std::string rows;
    for (const Span& span : spans) {
      rows += format("\n<tr><td>{}</td><td>{}</td><td>{}</td></tr>", xml_escaped(span.label()),
                     format_duration(span.seconds), format_size(span.peak));
    }
    return format(
        "<div><h2>{}</h2><table><tr><th>File</th><th>Time</th><th>Memory</th></tr>{}</table></div>",
        heading, rows);
  }

  std::string gpu_table() const {
    std::string rows;
    for (const schedule::GpuFigures& gpu : m_timeline.by_gpu()) {
      rows += format("\n<tr><td>{}</td><td>{}</td><td>{}</td><td>{} of {}</td></tr>",
                     xml_escaped(gpu.name), format_duration(gpu.seconds), format_size(gpu.peak),
                     gpu.hits, gpu.hits + gpu.compiled);
    }
    if (rows.empty()) return {};
    return format("<div><h2>GPUs</h2><table><tr><th>GPU</th><th>Time</th><th>Memory</th>"
                  "<th>Hits</th></tr>{}</table></div>",
                  rows);
  }

  const Timeline& m_timeline;
  double m_seconds;
};

}  // namespace

std::string timeline_page(const Timeline& timeline) {
  return Page(timeline).html();
}

std::string timeline_trace(const Timeline& timeline) {
  const auto microseconds = [](double seconds) { return static_cast<int64_t>(seconds * 1e6); };
  Json events = Json::array();
  events.push_back(
      {{"ph", "M"}, {"name", "process_name"}, {"pid", 1}, {"args", {{"name", timeline.title}}}});
  const std::vector<size_t> rows = assign_rows(timeline.spans);
  for (size_t index = 0; index < rows.size(); ++index) {
    const Span& span = timeline.spans[index];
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
