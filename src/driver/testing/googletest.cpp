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
    const size_t label = whole.starts_with(k_shard_label) ? whole.find(": ") + 2 : 0;
    const std::string shard = whole.substr(0, label);
    const std::string_view line = std::string_view(whole).substr(label);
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
