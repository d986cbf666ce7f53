#include "gpubuild/driver/testing/googletest.hpp"

#include <map>

#include "gpubuild/base/format.hpp"
#include "gpubuild/driver/testing/gpus.hpp"

namespace gpubuild::testing {
namespace {

using Result = Case::Result;

constexpr size_t k_most_output = 16 << 10;

// Whether the line ends the case, as "[       OK ] Suite.Case (3 ms)" does.
bool take_verdict(std::string_view line, Case& running) {
  constexpr std::pair<std::string_view, Result> k_verdicts[] = {{"[       OK ] ", Result::passed},
                                                                {"[  SKIPPED ] ", Result::skipped},
                                                                {"[  FAILED  ] ", Result::failed}};
  for (const auto& [mark, result] : k_verdicts) {
    const std::string_view rest = split_once(line, mark).second;
    if (!rest.starts_with(running.name)) continue;
    running.result = result;
    running.milliseconds =
        parse_integer(split_once(rest.substr(rest.rfind('(') + 1), " ms").first).value_or(0);
    if (result != Result::failed) running.output = {};
    return true;
  }
  return false;
}

// The "shard 3: " that the line starts with, if any.
std::string shard_label_of(std::string_view line) {
  const size_t end = line.find(": ");
  const bool has_label =
      line.starts_with(k_shard_label) && end != std::string_view::npos &&
      parse_integer(line.substr(k_shard_label.size(), end - k_shard_label.size()));
  return has_label ? std::string(line.substr(0, end + 2)) : "";
}

}  // namespace

std::vector<Case> cases_in(std::string_view log) {
  std::vector<Case> cases;
  std::string test;
  bool is_output = false;
  std::map<std::string, size_t> running;  // by shard
  for (const std::string_view coloured : lines(log)) {
    const std::string whole = strip_escapes(coloured);
    if (!is_output) {
      if (has_text(whole, " Test: ")) test = split_once(whole, " Test: ").second;
      is_output = whole == "Output:";
      running.clear();
      continue;
    }
    is_output = !whole.ends_with("<end of output>");
    // A case that has begun without a label runs in no shard, so all of each line is its own.
    const std::string shard = running.contains("") ? "" : shard_label_of(whole);
    const std::string_view line = std::string_view(whole).substr(shard.size());
    if (const std::string_view name = split_once(line, "[ RUN      ] ").second; !name.empty()) {
      running[shard] = cases.size();
      cases.push_back({test, std::string(name)});
    } else if (running.contains(shard) && is_output) {
      Case& current = cases[running[shard]];
      if (take_verdict(line, current)) {
        running.erase(shard);
      } else if (current.output.size() < k_most_output) {
        current.output += format("{}\n", line.substr(0, k_most_output));
      }
    }
  }
  return cases;
}

}  // namespace gpubuild::testing
