#include "gpubuild/schedule/timeline.hpp"

#include <cmath>

#include "gpubuild/base/json.hpp"

namespace gpubuild::schedule {
namespace {

constexpr int k_format = 1;
constexpr size_t k_most_samples = 4000;

double in_milliseconds(double seconds) {
  return std::round(seconds * 1000) / 1000;
}

}  // namespace

double Timeline::seconds() const {
  double end = 0;
  for (const Span& span : spans) end = std::max(end, span.start + span.seconds);
  return end;
}

int64_t Timeline::peak() const {
  int64_t most = 0;
  for (const MemorySample& sample : memory) most = std::max(most, sample.bytes);
  for (const Span& span : spans) most = std::max(most, span.peak);
  return most;
}

size_t Timeline::count(Ending ending) const {
  return static_cast<size_t>(std::count_if(
      spans.begin(), spans.end(), [&](const Span& span) { return span.ending == ending; }));
}

void Timeline::add_sample(MemorySample sample) {
  memory.push_back(sample);
  if (memory.size() < k_most_samples) return;
  const double step = 2 * sample.time / k_most_samples;
  std::vector<MemorySample> thinned;
  for (const MemorySample& next : memory) {
    if (thinned.empty() || next.time >= thinned.back().time + step) thinned.push_back(next);
    thinned.back().bytes = std::max(thinned.back().bytes, next.bytes);
  }
  memory = std::move(thinned);
}

void Timeline::add(const Timeline& other) {
  if (other.spans.empty()) return;
  if (spans.empty()) began = other.began;
  append(spans, other.spans);
  append(memory, other.memory);
  const double first = std::min(began, other.began);
  const auto shift = [&](auto& items, size_t of_other, auto time) {
    for (size_t at = 0; at < items.size(); ++at)
      items[at].*time += (at < items.size() - of_other ? began : other.began) - first;
  };
  shift(spans, other.spans.size(), &Span::start);
  shift(memory, other.memory.size(), &MemorySample::time);
  std::sort(memory.begin(), memory.end(),
            [](const MemorySample& a, const MemorySample& b) { return a.time < b.time; });
  began = first;
  capacity = {other.capacity.cores, std::max(capacity.bytes, other.capacity.bytes)};
}

void write_timeline(const Path& file, const Timeline& timeline) {
  Json json{{"format", k_format},
            {"title", timeline.title},
            {"cores", timeline.capacity.cores},
            {"budget", timeline.capacity.bytes},
            {"spans", Json::array()},
            {"memory", Json::array()}};
  for (const Span& span : timeline.spans) {
    json["spans"].push_back(Json::array(
        {span.name, name_in(k_role_names, span.role), name_in(k_ending_names, span.ending),
         in_milliseconds(span.start), in_milliseconds(span.seconds), span.peak, span.threads}));
    if (!span.member.empty()) json["spans"].back().push_back(span.member);
  }
  for (const MemorySample& sample : timeline.memory)
    json["memory"].push_back(Json::array({in_milliseconds(sample.time), sample.bytes}));
  write_file(file, json_line(json));
}

std::optional<Timeline> read_timeline(const Path& file) {
  const Json json = read_json(file);
  try {
    if (json.at("format") != k_format) return std::nullopt;
    Timeline timeline{json.at("title"),
                      {std::max(1, json.at("cores").get<int>()), json.at("budget")}};
    for (const Json& span : json.at("spans")) {
      timeline.spans.push_back(
          {span.at(0),
           parse_name<Role>(k_role_names, span.at(1).get<std::string>()).value_or(Role::custom),
           parse_name<Ending>(k_ending_names, span.at(2).get<std::string>()).value_or(Ending::done),
           span.at(3), span.at(4), span.at(5), span.at(6),
           span.size() > 7 ? span.at(7).get<std::string>() : ""});
    }
    for (const Json& sample : json.at("memory"))
      timeline.memory.push_back({sample.at(0), sample.at(1)});
    return timeline;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::vector<GpuFigures> Timeline::by_gpu() const {
  std::map<std::string, GpuFigures> figures;
  for (const Span& span : spans) {
    const std::string part = part_in(span.name);
    if (part.empty() || part == k_host_part || span.role != Role::compile) continue;
    GpuFigures& one = figures.try_emplace(part, GpuFigures{part}).first->second;
    one.seconds += span.seconds;
    one.peak = std::max(one.peak, span.peak);
    one.hits += span.ending == Ending::hit ? 1 : 0;
    one.compiled += span.ending == Ending::done || span.ending == Ending::unmeasured ? 1 : 0;
  }
  std::vector<GpuFigures> list;
  list.reserve(figures.size());
  for (const auto& [name, one] : figures) list.push_back(one);
  return list;
}

std::string Span::label() const {
  return display_name(name, member);
}

std::string display_name(std::string_view name, std::string_view member) {
  if (!member.empty()) return std::string(member) + ": " + display_name(name);
  if (const std::string part = part_in(name); !part.empty())
    return part_name(display_name(object_in(name)), part);
  const auto [folder, rest] = split_once(name, "CMakeFiles/");
  const std::string_view object = split_once(rest, ".dir/").second;
  if (object.empty()) return std::string(name);
  return std::string(folder).append(object.substr(0, object.rfind('.')));
}

}  // namespace gpubuild::schedule
