#include "gpubuild/base/secrets.hpp"
#include "gpubuild/driver/testing/googletest.hpp"
#include "gpubuild/driver/testing/results.hpp"
#include "gpubuild/driver/testing/sharing.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

using testing::ListedTest;

ListedTest declaring(const std::string& name, size_t groups, int64_t slots = 1,
                     const std::string& type = "gpus") {
  return {name, true, {"RESOURCE_GROUPS"}, {}, {groups, {{type, slots}}}};
}

// "SLOTS: NAME GROUPS, ...", with ! for a test that runs alone.
std::string shared_out(const std::vector<ListedTest>& tests, int64_t gpus, int64_t per_gpu) {
  const auto sharing = testing::plan_sharing(tests, gpus, per_gpu);
  if (!sharing) return "plain";
  Words parts;
  for (const testing::Assignment& test : sharing->tests)
    parts.push_back(format("{}{} {}", test.name, test.runs_alone ? "!" : "", test.groups));
  return format("{}: {}", sharing->slots, join(parts, " | "));
}

std::string junit_of(const std::string& cases) {
  return format(R"(<testsuite name="s" tests="9" failures="9" skipped="9">{}</testsuite>)", cases);
}

}  // namespace

TEST_CASE("without --tests-per-gpu, only the tests that declare a GPU get one") {
  CHECK(shared_out({{"a"}, declaring("b", 1, 1, "ports")}, 2, 0) == "plain");
  CHECK(shared_out({{"a"}, declaring("b", 1), declaring("c", 2)}, 2, 0) ==
        "1: a  | b gpus:1 | c gpus:1;gpus:1");
  CHECK(shared_out({declaring("a", 1, 25, "gpu"), declaring("b", 1, 100, "gpu")}, 1, 0) ==
        "100: a gpu:25 | b gpu:100");
}

TEST_CASE("a test's groups are met, or else it runs as under plain CTest") {
  CHECK(shared_out({declaring("a", 3)}, 2, 1) == "1: a! ");
  CHECK(shared_out({{"a", true, {}, {}, {{{"gpus", 1}, {"ports", 1}}}}}, 2, 1) == "1: a! ");
  CHECK(shared_out({declaring("a", 2)}, 2, 2) == "2: a! gpus:1;gpus:1");
  CHECK(shared_out({declaring("a", 1, 100), declaring("b", 1, 10), {"c"}}, 1, 3) ==
        "102: a gpus:100 | b gpus:34 | c 1,gpus:34,gpubuild:1");
  CHECK(shared_out({declaring("a", 1), {"a"}}, 1, 1) == "1: a! ");
  CHECK(shared_out({{"a", true, {"GENERATED_RESOURCE_SPEC_FILE"}}, {"b"}}, 2, 1) == "plain");
  CHECK(shared_out({{"a", true, {"ENVIRONMENT"}, {"HIP_VISIBLE_DEVICES=0"}}}, 2, 1) == "1: a ");
}

TEST_CASE("a test gets room for shards only if its status alone is its verdict") {
  CHECK(shared_out({{"a", true, {"TIMEOUT", "LABELS"}}}, 2, 2) == "2: a 4,gpus:1,gpubuild:1");
  for (const char* property : {"WILL_FAIL", "PASS_REGULAR_EXPRESSION", "FAIL_REGULAR_EXPRESSION",
                               "SKIP_RETURN_CODE", "SKIP_REGULAR_EXPRESSION", "TIMEOUT_AFTER_MATCH",
                               "RUN_SERIAL", "RESOURCE_LOCK", "FIXTURES_SETUP", "OF_A_LATER_CMAKE"})
    CHECK(shared_out({{"a", true, {property}}}, 2, 2) == "2: a 1,gpus:1,gpubuild:1");
}

TEST_CASE("CTest's list is read from among other output") {
  const auto tests = testing::parse_test_list(R"(a message {
{
  "tests": [{"name": "a", "properties": [
    {"name": "RESOURCE_GROUPS", "value": [{"requirements": [{".type": "gpus", "slots": 2}]}]}]}]
}and more)");
  REQUIRE(tests);
  CHECK_FALSE(tests->at(0).has_program);
  CHECK(shared_out(*tests, 1, 0) == "2: a gpus:2");
  CHECK_FALSE(testing::parse_test_list("CMake Error"));
}

TEST_CASE("the results say that a test failed exactly where CTest does") {
  const testing::Results results = testing::complete_results(
      junit_of(R"(
<testcase name="absent" status="notrun"><skipped message="Unable to find executable"/></testcase>
<testcase name="skips" status="notrun"><skipped message="SKIP_RETURN_CODE=77"/></testcase>
<testcase name="off" status="disabled"/>
<testcase name="forgiven" status="run"/>)"),
      {{"forgiven", "A.B", testing::Case::Result::failed}, {"forgiven", "A.C"}});
  CHECK(results.xml == Has{R"(tests="4" failures="1" skipped="1")"});
  CHECK(results.xml == Has{"name=\"absent\" status=\"fail\">\n<failure message=\"Unable to"});
  CHECK(results.xml == Has{"status=\"disabled\">\n<skipped message=\"Disabled\">"});
  CHECK(results.xml != Has{"A.B"});
  CHECK(results.tests == 3);
  const testing::Results merged = testing::merge_results({{"a<", results.xml}, {"b", ""}});
  CHECK(merged.xml == Has{"<testsuite name=\"a&lt;: s\""});
  CHECK(merged.tests == 3);
  CHECK(error_of([] { testing::complete_results("<a", {}); }) == Has{"no valid XML"});
}

TEST_CASE("no part of a secret is left where CTest has cut a test's output") {
  note_secrets("A_TOKEN", "first-half-second-half");
  const std::string xml = testing::complete_results(junit_of(R"(<testcase name="t"><system-out>kept
a first-half...
[This part of the test output was removed since it exceeds the threshold of 9 bytes.]
...second-half b
also kept</system-out></testcase>)"),
                                                    {})
                              .xml;
  CHECK(xml != Has{"half"});
  CHECK(xml == Has{">kept\n...\n[This part"});
  CHECK(xml == Has{"\n...\nalso kept<"});
}

TEST_CASE("a case's own line is not taken for a shard's") {
  for (const char* label : {"", "shard 1: "}) {
    const auto cases = testing::cases_in(
        format("1/1 Test: t\nOutput:\n{0}[ RUN      ] A.b\n{0}shard 3: differs\n{0}shard is lost\n"
               "{0}[  FAILED  ] A.b (3 ms)\n<end of output>\n",
               label));
    REQUIRE(cases.size() == 1);
    CHECK(cases[0].output == "shard 3: differs\nshard is lost\n");
  }
}

}  // namespace gpubuild::test
