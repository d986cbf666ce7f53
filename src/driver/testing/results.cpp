#include "gpubuild/driver/testing/results.hpp"

#include <map>
#include <sstream>

#include <boost/property_tree/xml_parser.hpp>

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/secrets.hpp"

namespace gpubuild::testing {
namespace {

using Element = boost::property_tree::ptree;

std::string attribute(const Element& element, const std::string& name) {
  return element.get("<xmlattr>." + name, "");
}

template <typename Value>
void set_attribute(Element& element, const std::string& name, const Value& value) {
  element.put("<xmlattr>." + name, format("{}", value));
}

// The testsuite elements of a file of CTest's or of ours.
std::vector<Element> read_suites(const std::string& xml) {
  Element document;
  try {
    std::istringstream stream(xml);
    boost::property_tree::read_xml(stream, document);
  } catch (const boost::property_tree::xml_parser_error& error) {
    throw failure(format("the test results are no valid XML: {}", error.message()));
  }
  std::vector<Element> suites;
  for (auto& [tag, element] : document.get_child("testsuites", document)) {
    if (tag == "testsuite") suites.emplace_back().swap(element);
  }
  return suites;
}

// The library's own writer lets through the characters that XML forbids.
void write_element(const std::string& tag, const Element& element, std::string& xml) {
  xml += "<" + tag;
  if (const auto attributes = element.get_child_optional("<xmlattr>")) {
    for (const auto& [name, value] : *attributes)
      xml += format(" {}=\"{}\"", name, xml_escaped(redacted(value.data())));
  }
  const bool has_children = element.size() > element.count("<xmlattr>");
  xml += has_children ? ">\n" : ">" + xml_escaped(redacted(element.data()));
  for (const auto& [name, child] : element) {
    if (!name.starts_with('<')) write_element(name, child, xml);
  }
  xml += format("</{}>\n", tag);
}

std::string document_of(const std::vector<Element>& suites, bool is_list) {
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
  if (is_list) xml += "<testsuites>\n";
  for (const Element& suite : suites) write_element("testsuite", suite, xml);
  return is_list ? std::move(xml) + "</testsuites>\n" : std::move(xml);
}

bool has_failure(const Element& test) {
  return test.count("failure") > 0;
}

// CTest cuts a long output anywhere, also through a secret. So the lines at the cut go too.
std::string without_cut_lines(std::string output) {
  const size_t notice = output.find("of the test output was removed since it exceeds");
  if (notice == std::string::npos) return output;
  if (const size_t after = output.find("\n...", notice); after != std::string::npos)
    output.erase(after + 4, output.find('\n', after + 4) - (after + 4));
  if (const size_t before = output.rfind("...\n", notice); before != std::string::npos) {
    const size_t start = output.rfind('\n', before) + 1;
    output.erase(start, before - start);
  }
  return output;
}

// CTest fails a test that it could not run, but writes that it was skipped. It marks a disabled one
// only by an attribute that is not JUnit's, so readers take it for a pass.
void mend(Element& test) {
  const std::string status = attribute(test, "status");
  const std::string reason = test.get("skipped.<xmlattr>.message", "");
  if (status == "notrun" && !reason.starts_with("SKIP_")) {
    test.erase("skipped");
    set_attribute(test, "status", "fail");
    set_attribute(test.push_front({"failure", {}})->second, "message", reason);
  } else if (status == "disabled") {
    set_attribute(test.push_front({"skipped", {}})->second, "message", "Disabled");
  }
  if (const auto output = test.get_child_optional("system-out"); output && has_noted_secrets())
    output->data() = without_cut_lines(output->data());
}

// Sets the suite's totals, and returns the number of its tests that are not disabled.
size_t count_tests(Element& suite) {
  size_t tests = 0;
  size_t failures = 0;
  size_t skipped = 0;
  size_t disabled = 0;
  for (const auto& [tag, test] : suite) {
    if (tag != "testcase") continue;
    ++tests;
    failures += test.count("failure");
    (attribute(test, "status") == "disabled" ? disabled : skipped) += test.count("skipped");
  }
  set_attribute(suite, "tests", tests);
  set_attribute(suite, "failures", failures);
  set_attribute(suite, "skipped", skipped);
  return tests - disabled;
}

Element suite_of(const std::string& test, const std::vector<const Case*>& cases) {
  Element suite;
  set_attribute(suite, "name", test);
  for (const Case* one : cases) {
    Element& element = suite.add_child("testcase", {});
    set_attribute(element, "name", one->name);
    set_attribute(element, "classname", test);
    set_attribute(element, "time", static_cast<double>(one->milliseconds) / 1000);
    if (one->result == Case::Result::skipped) element.add_child("skipped", {});
    if (one->has_failed())
      set_attribute(element.add_child("failure", Element(one->output)), "message",
                    one->complaint());
  }
  count_tests(suite);
  return suite;
}

}  // namespace

Results complete_results(const std::string& junit, const std::vector<Case>& cases) {
  Results results;
  std::vector<Element> suites = read_suites(junit);
  std::map<std::string, bool> has_failed;
  for (Element& suite : suites) {
    for (auto& [tag, test] : suite) {
      if (tag != "testcase") continue;
      mend(test);
      has_failed[redacted(attribute(test, "name"))] |= has_failure(test);
    }
    results.tests += count_tests(suite);
  }
  std::map<std::string, std::vector<const Case*>> by_test;
  for (const Case& one : cases) by_test[one.test].push_back(&one);
  for (const auto& [test, own] : by_test) {
    const Case* const* failed = find_where(own, std::mem_fn(&Case::has_failed));
    // A property may have forgiven the failure, or a second try has passed.
    if (!has_failed.contains(test) || (failed != nullptr && !has_failed.at(test))) continue;
    for (const Case* one : own) {
      if (one->has_failed())
        results.failed_cases.push_back(format("{} {}", one->name, one->complaint()));
    }
    // Under gtest_discover_tests each case is a test already, and needs no suite of its own.
    if (own.size() > 1 || (failed != nullptr && !has_text(test, own[0]->name)))
      suites.push_back(suite_of(test, own));
  }
  results.xml = document_of(suites, suites.size() != 1);
  return results;
}

Results merge_results(const std::vector<MemberResults>& members) {
  Results results;
  std::vector<Element> suites;
  for (const auto& [member, xml] : members) {
    for (Element& suite : read_suites(xml)) {
      set_attribute(suite, "name", format("{}: {}", member, attribute(suite, "name")));
      results.tests += count_tests(suite);
      suites.emplace_back().swap(suite);
    }
  }
  results.xml = document_of(suites, true);
  return results;
}

}  // namespace gpubuild::testing
