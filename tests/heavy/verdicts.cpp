// gpubuild beside plain CTest, on a project with every property that bears on a verdict.
#include "versions.hpp"

namespace gpubuild::test {
namespace {

constexpr std::string_view k_client = R"(#include <csignal>
#include <unistd.h>
#include <gtest/gtest.h>
TEST(Good, A) {}
TEST(Good, B) {}
TEST(Fails, A) {}
TEST(Fails, B) { FAIL(); }
TEST(Crashes, A) {}
TEST(Crashes, B) { raise(SIGSEGV); }
TEST(Exits, A) { FAIL(); }
TEST(Exits, B) { exit(77); }
TEST(Skips, A) {}
TEST(Skips, B) { GTEST_SKIP(); })";

// Each way for a program to end, under each property that judges it.
constexpr std::string_view k_tests = R"cmake(find_package(GTest REQUIRED)
add_executable(client client.cpp)
target_link_libraries(client GTest::gtest_main)
enable_testing()
file(WRITE ${CMAKE_BINARY_DIR}/not-executable "#!/bin/sh\n")
file(WRITE ${CMAKE_BINARY_DIR}/bare "echo OK\n")
file(WRITE ${CMAKE_BINARY_DIR}/Release/nested "#!/bin/sh\necho OK\n")
file(CHMOD ${CMAKE_BINARY_DIR}/bare ${CMAKE_BINARY_DIR}/Release/nested PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)

set(run_passes sh -c "echo OK")
set(run_fails sh -c "echo OK && exit 1")
set(run_exits sh -c "exit 77")
set(run_crashes sh -c "echo OK && kill -SEGV $$")
set(run_absent ${CMAKE_BINARY_DIR}/absent)
set(run_unknown no-such-program)
set(run_unusable ${CMAKE_BINARY_DIR}/not-executable)
set(run_bare bare)
set(run_nested nested)
set(programs passes fails exits crashes absent unknown unusable bare nested)
foreach(suite Good Fails Crashes Exits Skips)
  set(run_${suite} client --gtest_filter=${suite}.*)
  list(APPEND programs ${suite})
endforeach()

set(rule_none LABELS none)
set(rule_will_fail WILL_FAIL ON)
set(rule_pass PASS_REGULAR_EXPRESSION OK)
set(rule_pass_all PASS_REGULAR_EXPRESSION "^OK|2 tests from")
set(rule_fail FAIL_REGULAR_EXPRESSION "OK|gpubuild|shard")
set(rule_skip SKIP_REGULAR_EXPRESSION "SKIPPED|^OK")
set(rule_code SKIP_RETURN_CODE 77)
set(rule_forgiving WILL_FAIL ON DEPENDS passes-none)
foreach(program IN LISTS programs)
  foreach(rule none will_fail pass pass_all fail skip code forgiving)
    add_test(NAME ${program}-${rule} COMMAND ${run_${program}})
    set_tests_properties(${program}-${rule} PROPERTIES ${rule_${rule}})
  endforeach()
endforeach()

function(check name script)
  add_test(NAME ${name} COMMAND sh -c "${script}")
  set_tests_properties(${name} PROPERTIES ${ARGN})
endfunction()
check(disabled false DISABLED ON)
check(timeout "sleep 9" TIMEOUT 0.3)
check(after-match "echo now; sleep 9" LABELS slow)
set_tests_properties(after-match PROPERTIES TIMEOUT_AFTER_MATCH "0.3;now")
check(lacks-file true REQUIRED_FILES absent)
check(lacks-folder true WORKING_DIRECTORY absent)
check(folder "test -e nested" WORKING_DIRECTORY Release)
check(environment "test $A = 1" ENVIRONMENT A=1)
check(other-path "test $PATH = /absent" ENVIRONMENT PATH=/absent)
check(own-gpus "test $CUDA_VISIBLE_DEVICES = 7,8" ENVIRONMENT CUDA_VISIBLE_DEVICES=7,8)
check(nothing-added "! env | grep -E 'CTEST_RESOURCE|GPUBUILD_TEST'" LABELS plain)
check(bad-setup false FIXTURES_SETUP bad)
check(after-bad-setup true FIXTURES_REQUIRED bad WILL_FAIL ON)
check(setup "cp /bin/true made" FIXTURES_SETUP good)
add_test(NAME made COMMAND ${CMAKE_BINARY_DIR}/made)
set_tests_properties(made PROPERTIES FIXTURES_REQUIRED good)
check(cleanup "rm made" FIXTURES_CLEANUP good)
foreach(name lock-a lock-b)
  check(${name} "mkdir lock && sleep 0.1 && rmdir lock" RESOURCE_LOCK lock)
endforeach()
check(serial true RUN_SERIAL ON PROCESSORS 2)
check(one-gpu true RESOURCE_GROUPS gpus:1)
check(many-gpus "test -z $CTEST_RESOURCE_GROUP_COUNT" RESOURCE_GROUPS 9,gpus:1)
check(other-resource "test -z $CTEST_RESOURCE_GROUP_COUNT" RESOURCE_GROUPS ports:1)
add_test(NAME "odd\"$name" COMMAND sh -c "test \"$0\" = PROPERTIES && test -z \"$1\"" PROPERTIES "")
add_test(NAME other-configuration COMMAND false CONFIGURATIONS Debug)
if(CMAKE_VERSION VERSION_GREATER_EQUAL 4.4)
  check(modified "test $A = 1" ENVIRONMENT_MODIFICATION A=set:1)
  check(signal "trap 'exit 0' INT; sleep 9 & wait" TIMEOUT 0.3 TIMEOUT_SIGNAL_NAME SIGINT TIMEOUT_SIGNAL_GRACE_PERIOD 0.1)
  discover_tests(COMMAND sh -c DISCOVERY_ARGS "echo true && echo false" DISCOVERY_MATCH "^(.+)$"
    TEST_NAME "found-\\1" TEST_ARGS "\\1" TEST_PROPERTIES WILL_FAIL ON RESOURCE_GROUPS ports:1)
endif())cmake";

// From the lines that CTest prints as tests end.
TextMap printed_verdicts(const std::string& output) {
  TextMap verdicts;
  for (const std::string_view line : lines(output)) {
    if (!has_text(line, " Test ") || !has_text(line, " #") || !has_text(line, " .")) continue;
    const std::string name = split(split_once(line, ": ").second).at(0);
    verdicts[name] = has_text(line, "   Passed ")                                   ? "passed"
                     : has_text(line, "***Skipped") || has_text(line, "(Disabled)") ? "skipped"
                                                                                    : "failed";
  }
  return verdicts;
}

// As a CI service reads the file. A GoogleTest case counts for its program if it has failed.
TextMap written_verdicts(const Sandbox& box) {
  const Result read = box.run({"/usr/bin/python3", "-c", R"(import xml.etree.ElementTree as tree
for case in tree.parse('build/release/test-results.xml').iter('testcase'):
    failed, skipped = (case.find(tag) is not None for tag in ('failure', 'skipped'))
    if failed or case.get('name') == case.get('classname'):
        print(case.get('classname'), 'failed' if failed else 'skipped' if skipped else 'passed'))"});
  TextMap verdicts;
  for (const std::string& line : split(read.out, "\n")) verdicts[split(line)[0]] = split(line)[1];
  return verdicts;
}

void check_same(const TextMap& verdicts, const TextMap& expected) {
  CHECK(verdicts.size() == expected.size());
  for (const auto& entry : verdicts) {
    CAPTURE(entry.first);
    CHECK(entry.second == lookup(expected, entry.first));
  }
}

}  // namespace

TEST_CASE("every verdict is plain CTest's, with and without --tests-per-gpu") {
  NEEDS("/usr/include/gtest/gtest.h /usr/bin/python3 " + k_other_cmakes);
  for (const std::string& cmake : split(k_other_cmakes)) {
    CAPTURE(cmake);
    Sandbox box;
    use_cmake(box, cmake);
    box.tool("nvidia-smi", "echo 8.0; echo 8.0");
    box.tool("rmdir", "exec rm -r \"$@\"");
    box.write("client.cpp", k_client);
    box.project("p CXX", std::string(k_tests));
    box.build("--ninja");
    const TextMap plain = printed_verdicts(box.shell("cd build/release && ctest -j4").out);
    REQUIRE(plain.size() > 130);
    for (const char* name : {"nothing-added", "bare-none", "nested-none", "made", "lock-a"})
      REQUIRE_MESSAGE(plain.at(name) == "passed", name);

    // With 256, there is room to shard every test.
    for (const char* option : {"", "--tests-per-gpu 1", "--tests-per-gpu 256 -j8"}) {
      CAPTURE(option);
      const Result result = box.gpubuild(format("test {}", option));
      CHECK(result.status == k_exit_failed);
      check_same(printed_verdicts(result.out), plain);
      check_same(written_verdicts(box), plain);
    }
    CHECK(box.read("build/release/Testing/Temporary/LastTest.log") == Has{"shard 1: "});
    for (const char* name :
         {"Fails-will_fail", "Crashes-will_fail", "Crashes-pass", "Exits-code"}) {
      CAPTURE(name);
      CHECK(box.gpubuild(format("test --tests-per-gpu 1 -- -R '^{}$'", name)).status ==
            (plain.at(name) == "failed" ? k_exit_failed : 0));
    }
  }
}

TEST_CASE_FIXTURE(Sandbox, "tests that are found at test time are shared out like any other") {
  NEEDS("cmake-newest");
  use_cmake(*this, "cmake-newest");
  tool("nvidia-smi", "echo 8.0; echo 8.0");
  tool("driver", format(R"([ $1 = --list ] && exec seq 4
cd {}; gpu=${{CUDA_VISIBLE_DEVICES:?}}; echo $gpu >>seen; mkdir busy$gpu && sleep 0.2 && rm -r busy$gpu)",
                        root));
  project("p NONE", R"(enable_testing()
discover_tests(COMMAND driver DISCOVERY_ARGS --list DISCOVERY_MATCH "^(.+)$" TEST_NAME "\\1" TEST_ARGS "\\1"))");
  build("--ninja -j4 --test --tests-per-gpu 1");
  CHECK(split(read("../seen")).size() == 4);
  CHECK(shell("sort -u ../seen").out == "0\n1\n");
}

TEST_CASE_FIXTURE(Sandbox, "a resource file that a test generates is used") {
  NEEDS("cmake-newest");
  use_cmake(*this, "cmake-newest");
  tool("nvidia-smi", "echo 8.0; echo 8.0");
  write("own.json",
        R"({"version": {"major": 1, "minor": 0}, "local": [{"gpus": [{"id": "own"}]}]})");
  project("p NONE", R"(enable_testing()
add_test(NAME generate COMMAND cp ${CMAKE_SOURCE_DIR}/own.json .)
set_tests_properties(generate PROPERTIES FIXTURES_SETUP spec GENERATED_RESOURCE_SPEC_FILE ${CMAKE_BINARY_DIR}/own.json)
add_test(NAME t COMMAND sh -c "test $CTEST_RESOURCE_GROUP_0_GPUS = id:own,slots:1")
set_tests_properties(t PROPERTIES FIXTURES_REQUIRED spec RESOURCE_GROUPS gpus:1))");
  const std::string output = build("--test --tests-per-gpu 1").out;
  CHECK(output == Has{"the project's own resource file"});
  CHECK(output == Has{" out of 2"});
}

}  // namespace gpubuild::test
