#include "gpubuild/schedule/history.hpp"

#include <cmath>
#include <numeric>

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/schedule/job.hpp"

namespace gpubuild::schedule {
namespace {

constexpr std::string_view k_header = "gpubuild history 1\n";
constexpr size_t k_most_jobs = 100'000;
constexpr size_t k_largest_file = 64 * k_mebibyte;

std::optional<int64_t> take_number(std::string_view& line, int64_t largest) {
  const auto [field, rest] = split_once(line, "\t");
  line = rest;
  const auto number = parse_integer(field);
  return number && *number >= 0 && *number <= largest ? number : std::nullopt;
}

}  // namespace

History parse_history(std::string_view text) {
  History history;
  if (!text.starts_with(k_header)) return history;
  text = text.substr(0, text.rfind('\n') + 1).substr(k_header.size());
  for (std::string_view line : lines(text)) {
    const auto milliseconds = take_number(line, 1'000'000'000);
    const auto bytes = take_number(line, 4096 * k_gibibyte);
    const auto architectures = take_number(line, 1024);
    const bool has_name = !line.empty() && !contains(line, '\r');
    if (!milliseconds || !bytes || architectures.value_or(0) == 0 || !has_name) continue;
    history[std::string(line)] = {static_cast<double>(*milliseconds) / 1000, *bytes,
                                  static_cast<int>(*architectures)};
  }
  return history;
}

std::string history_text(const History& history) {
  std::string text(k_header);
  for (const auto& [name, cost] : history) {
    text += format("{}\t{}\t{}\t{}\n", std::llround(cost.seconds * 1000), cost.bytes,
                   cost.architectures, name);
  }
  return text;
}

History read_history(const Path& file) {
  return parse_history(is_file(file) ? read_file(file, k_largest_file).value_or("") : "");
}

void update_history(const Path& file, const History& learned) {
  if (file.empty() || learned.empty()) return;
  try {
    make_folder(file.parent_path());
    const os::FileLock lock(file.parent_path().concat(".lock"), [] {});
    History history = learned;
    for (const auto& entry : read_history(file)) {
      if (history.size() < k_most_jobs) history.insert(entry);
    }
    write_file(file, history_text(history));
  } catch (const Error&) {
    // The next build is then as careful as a first one.
  }
}

double build_seconds(const History& history, int cores) {
  double longest = 0;
  double total = 0;
  for (const auto& [name, cost] : history) {
    if (name.starts_with(processor_entry("")) || !part_in(name).empty()) continue;
    longest = std::max(longest, cost.seconds);
    total += cost.seconds;
  }
  return std::max(longest, total / cores);
}

std::vector<std::vector<size_t>> partition(const std::vector<double>& costs, size_t count) {
  std::vector<size_t> order(costs.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return costs[a] > costs[b]; });
  std::vector<std::vector<size_t>> groups(std::min(count, costs.size()));
  std::vector<std::pair<double, size_t>> loads(groups.size());  // each group's cost and size
  for (const size_t index : order) {
    const auto least = std::min_element(loads.begin(), loads.end());
    *least = {least->first + costs[index], least->second + 1};
    groups[static_cast<size_t>(least - loads.begin())].push_back(index);
  }
  return groups;
}

}  // namespace gpubuild::schedule
