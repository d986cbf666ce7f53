#include "gpubuild/driver/testing/results.hpp"

#include <map>

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/secrets.hpp"
#include "gpubuild/base/text.hpp"
#include "gpubuild/driver/testing/gpus.hpp"

namespace gpubuild::testing {
namespace {

using Result = Case::Result;

constexpr size_t k_most_output = 16 << 10;

std::string_view complaint(Result result) {
  return result == Result::failed ? "failed" : "crashed or timed out";
}

std::string suite_of(const std::string& test, const std::vector<Case>& cases) {
  std::string body;
  std::map<Result, size_t> counts;
  for (const Case& one : cases) {
    ++counts[one.result];
    body += format(R"(  <testcase name="{}" classname="{}" time="{}">)", xml_escaped(one.name),
                   xml_escaped(test), static_cast<double>(one.milliseconds) / 1000);
    if (one.result == Result::skipped) body += "<skipped/>";
    if (one.result >= Result::failed)
      body += format(R"(<failure message="{}">{}</failure>)", complaint(one.result),
                     xml_escaped(redacted(one.output)));
    body += "</testcase>\n";
  }
  return format(
      "<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" skipped=\"{}\">\n{}</testsuite>\n",
      xml_escaped(test), cases.size(), counts[Result::failed] + counts[Result::unfinished],
      counts[Result::skipped], body);
}

// The testsuite elements of a file of CTest's or of ours.
std::string suites_in(const std::string& xml) {
  const size_t start = xml.find("<testsuite ");
  if (start == std::string::npos) return {};
  return xml.substr(start, xml.rfind("</testsuites>") - start) + "\n";
}

std::string document_of(const std::string& suites) {
  return format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n{}</testsuites>\n",
                suites);
}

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

Words complete_results(const Path& test_dir, const Path& file) {
  const auto written = read_file(file);
  if (!written) return {};
  std::map<std::string, std::vector<Case>> by_test;
  Words failures;
  for (Case& one : cases_in(read_file(test_dir / "Testing/Temporary/LastTest.log").value_or(""))) {
    if (one.result >= Result::failed)
      failures.push_back(format("{} {}", one.name, complaint(one.result)));
    by_test[one.test].push_back(std::move(one));
  }
  std::string added;
  for (const auto& [test, cases] : by_test) {
    // CTest may have been told of each case.
    if (cases.size() > 1 || (cases[0].result >= Result::failed && !has_text(test, cases[0].name)))
      added += suite_of(test, cases);
  }
  const std::string own = redacted(*written);
  write_file(file, added.empty() ? own : document_of(suites_in(own) + added));
  return failures;
}

size_t merge_results(const std::vector<NamedResults>& files, const Path& merged) {
  std::string suites;
  for (const auto& [member, file] : files) {
    suites += replace_all(suites_in(read_file(file).value_or("")), "<testsuite name=\"",
                          format("<testsuite name=\"{}: ", xml_escaped(member)));
  }
  write_file(merged, document_of(suites));
  size_t count = 0;
  for (size_t at = 0; (at = suites.find("<testcase ", at)) != std::string::npos; ++at) ++count;
  return count;
}

}  // namespace gpubuild::testing
