#include <set>

#include "stacks.hpp"

namespace gpubuild::test {
namespace {

// Six tests that note the GPUs that they see, and fail if one is in use.
struct GpuTests : Sandbox {
  GpuTests() {
    tool("uses-gpu", format(R"sh(gpu=$CUDA_VISIBLE_DEVICES$HIP_VISIBLE_DEVICES
[ -n "$gpu" ] || {{ echo "any $*" >>{0}/seen; exit; }}
mkdir {0}/busy-$gpu && sleep 0.2 && rm -r {0}/busy-$gpu && echo "$gpu $*" >>{0}/seen)sh",
                            root));
    project("p NONE", R"(enable_testing()
add_subdirectory(sub)
file(COPY ../bin/uses-gpu DESTINATION .)
file(RENAME ${CMAKE_BINARY_DIR}/uses-gpu ${CMAKE_BINARY_DIR}/beside-the-list)
add_test(quick1 beside-the-list)
foreach(index RANGE 2 5)
  add_test(NAME quick${index} COMMAND uses-gpu)
endforeach())");
    write("sub/CMakeLists.txt", R"(add_test(NAME slow COMMAND uses-gpu "a\;b" "" "c d")
set_tests_properties(slow PROPERTIES LABELS "long;night" RESOURCE_GROUPS "ports:100"))");
  }

  Words seen() const {
    Words lines = split(read("../seen"), "\n");
    remove_tree(root / "seen");
    return lines;
  }
  Words gpus_seen() const {
    std::set<std::string> gpus;
    for (const std::string& line : seen()) gpus.insert(split(line)[0]);
    return {gpus.begin(), gpus.end()};
  }
};

}  // namespace

TEST_CASE_FIXTURE(GpuTests, "each test has a GPU to itself, of those that the user can see") {
  Words expected{"0", "1"};
  SUBCASE("NVIDIA") {
    tool("nvidia-smi", "echo 8.0; echo 8.0");
  }
  SUBCASE("some of NVIDIA's") {
    tool("nvidia-smi", "echo 8.0; echo 8.0; echo 8.0; echo 8.0");
    env["CUDA_VISIBLE_DEVICES"] = "3,1";
    expected = {"1", "3"};
  }
  SUBCASE("slices") {
    tool("nvidia-smi", "echo 8.0");
    env["CUDA_VISIBLE_DEVICES"] = "MIG-a,MIG-b";
    expected = {"MIG-a", "MIG-b"};
  }
  SUBCASE("AMD") {
    tool("amdgpu-arch", "echo gfx90a; echo gfx90a");
  }
  SUBCASE("AMD's, numbered after the runtime's filter") {
    tool("amdgpu-arch", "echo gfx90a; echo gfx90a; echo gfx90a");
    env["ROCR_VISIBLE_DEVICES"] = "1,2";
  }
  build("--ninja -j8 --test --tests-per-gpu 1");
  CHECK(gpus_seen() == expected);
  build("test");
  CHECK(gpus_seen() == expected);
}

TEST_CASE_FIXTURE(GpuTests, "sharing GPUs changes neither a test's arguments nor a plain ctest") {
  tool("nvidia-smi", "echo 8.0");
  build("--ninja");
  REQUIRE(shell("cd build/release && ctest -L night").status == 0);
  const std::string arguments = seen().at(0);
  build("test --tests-per-gpu 1 -- -L night");
  CHECK(seen() == Words{replace_all(arguments, "any", "0")});
  REQUIRE(shell("cd build/release && ctest -L night").status == 0);
  CHECK(seen() == Words{arguments});
}

TEST_CASE_FIXTURE(Sandbox, "a test that declares GPUs is told their numbers, and sees them") {
  tool("nvidia-smi", "echo 8.0; echo 8.0; echo 8.0; echo 8.0");
  env["CUDA_VISIBLE_DEVICES"] = "3,1";
  tool("holds", format(R"sh(cd {}
ids=$(echo $CTEST_RESOURCE_GROUP_0_GPUS $CTEST_RESOURCE_GROUP_1_GPUS | sed 's/id://g; s/,[^ ]*//g')
echo "$1 ${{CTEST_RESOURCE_GROUP_COUNT:-none}} $CUDA_VISIBLE_DEVICES" >>seen
[ -n "$ids" ] || ids=$(echo $CUDA_VISIBLE_DEVICES | sed -n 's/^3$/0/p; s/^1$/1/p')
for id in $ids; do mkdir busy$id || exit; done; sleep 0.1; for id in $ids; do rm -r busy$id; done)sh",
                       root));
  project("p NONE", R"(enable_testing()
foreach(name one another two three plain)
  add_test(NAME ${name} COMMAND holds ${name})
endforeach()
set_tests_properties(one another PROPERTIES RESOURCE_GROUPS gpus:1)
set_tests_properties(two PROPERTIES RESOURCE_GROUPS 2,gpus:1)
set_tests_properties(three PROPERTIES RESOURCE_GROUPS 3,gpus:1))");
  const auto seen_after = [&](const std::string& arguments) {
    build(arguments);
    return shell("sort ../seen | tr '\\n' '|'; rm ../seen").out;
  };
  CHECK(seen_after("--ninja -j8 --test") ==
        "another 1 3,1|one 1 3,1|plain none 3,1|three none 3,1|two 2 3,1|");
  const std::string shared = seen_after("test -j8 --tests-per-gpu 1");
  CHECK(shared == Has{"|three none 3,1|two 2 3,1|"});
  CHECK((shared == Has{"plain none 3|"} || shared == Has{"plain none 1|"}));
}

TEST_CASE("a resource file of the project's or the user's is used, however it is named") {
  const std::string tests = R"(enable_testing()
add_test(NAME t COMMAND sh -c "test $CTEST_RESOURCE_GROUP_0_GPUS = id:own,slots:1")
set_tests_properties(t PROPERTIES RESOURCE_GROUPS gpus:1)
)";
  for (const std::string way : {"variable", "script", "preset", "argument"}) {
    CAPTURE(way);
    Sandbox box;
    box.tool("nvidia-smi", "echo 8.0; echo 8.0");
    box.write("own.json",
              R"({"version": {"major": 1, "minor": 0}, "local": [{"gpus": [{"id": "own"}]}]})");
    const std::string setting = format("set(CTEST_RESOURCE_SPEC_FILE {})", box.path("own.json"));
    box.write("name.cmake", setting);
    box.write("CMakePresets.json", R"({"version": 3,
"configurePresets": [{"name": "dev", "binaryDir": "out"}],
"testPresets": [{"name": "dev", "configurePreset": "dev",
                 "execution": {"resourceSpecFile": "${sourceDir}/own.json"}}]})");
    const TextMap more{
        {"variable", setting},
        {"script",
         "set_directory_properties(PROPERTIES TEST_INCLUDE_FILES ${CMAKE_SOURCE_DIR}/name.cmake)"}};
    box.project("p NONE", tests + lookup(more, way));
    box.build(way == "preset" ? "--cmake-preset dev" : "");
    box.build(
        "test --tests-per-gpu 1" +
        (way == "argument" ? format(" -- --resource-spec-file {}", box.path("own.json")) : ""));
  }
}

TEST_CASE_FIXTURE(Sandbox, "tests load the library that was built, and not an installed copy") {
  write("k.c", "int k(void) { return V; }");
  write("t.c", "int k(void);\nint main(void) { return k(); }");
  project("p C", R"(add_library(k SHARED k.c)
target_compile_definitions(k PRIVATE V=0)
set_target_properties(k PROPERTIES VERSION 1.2 SOVERSION 1)
add_executable(t t.c)
target_link_libraries(t k)
enable_testing()
add_test(NAME t COMMAND t))");
  REQUIRE(shell("mkdir -p ../old/lib; cc -shared -fPIC -DV=1 k.c -o ../old/lib/libk.so.1").status ==
          0);
  CHECK(build("--ninja --test").out != Has{"LD_LIBRARY_PATH"});
  // The installed copy's folder comes first in the program's RUNPATH.
  build(format("--ninja --test --prefix ../old -D CMAKE_EXE_LINKER_FLAGS=-Wl,-rpath,{}/old/lib",
               root));
  REQUIRE(shell("build/release/t").status == 1);
  env["LD_LIBRARY_PATH"] = (root / "old/lib").string();
  CHECK(build("--ninja --test").out == Has{"has another libk.so.1"});
  REQUIRE(shell("build/release/t").status == 1);
}

TEST_CASE_FIXTURE(Sandbox, "a run in which every test is disabled fails, in a workspace too") {
  write("a/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.21)
project(a NONE)
enable_testing()
add_test(NAME t COMMAND true)
set_tests_properties(t PROPERTIES DISABLED ON))");
  write("b/CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(b NONE)");
  CHECK(refusal("--test --src_path a --build_dir ../out", 1) == Has{"No tests were found"});
  write("gpubuild.toml", "format = 1\n[workspace]\nmembers = ['a', 'b']");
  CHECK(refusal("--test", 1) == Has{"no member has a test"});
}

TEST_CASE_FIXTURE(Sandbox, "a preset's client gets its arguments as they are") {
  project("p NONE", "file(COPY client DESTINATION .)");
  tool("./client", "printf '%s|' \"$@\" >../../got");
  write("gpubuild.toml", "format = 1\n[build]\ntests = ['client']");
  build();
  build(R"(test -- ']=]' '${HOME}' 'a;"b\' --upload-token=madeup-4711)");
  CHECK(read("got") == R"(]=]|${HOME}|a;"b\|--upload-token=madeup-4711|)");
  CHECK(shell("grep -rl madeup build").out.empty());
}

TEST_CASE_FIXTURE(GpuTests, "CTest's own options work while GPUs are shared out") {
  tool("nvidia-smi", "echo 8.0");
  write("CMakeLists.txt", read("CMakeLists.txt") + "add_test(NAME bad COMMAND false)");
  refusal("--ninja --test --tests-per-gpu 1", k_exit_failed);
  CHECK(seen().size() == 6);
  CHECK(gpubuild("test -- --rerun-failed").out == Has{"1 tests failed out of 1"});
  build("test -- -R quick1 -Q -T Test --output-junit own.xml");
  CHECK(gpus_seen() == Words{"0"});
  CHECK(read("build/release/test-results.xml") == Has{"quick1"});
  CHECK(gpubuild("test -- -T MemCheck").out == Has{"a memory checker starts the tests"});
}

TEST_CASE_FIXTURE(GpuTests, "--tests-per-gpu needs a GPU, unless it is only a default") {
  CHECK(refusal("--test --tests-per-gpu 1", k_exit_host) == Has{"cannot detect a GPU"});
  CHECK(refusal("--test --tests-per-gpu 1000") == Has{"give 256 at most"});
  write("gpubuild.toml", "format = 1\n[defaults]\ntests_per_gpu = 1");
  build("--test");
  CHECK(seen().size() == 6);
}

TEST_CASE_FIXTURE(GpuTests,
                  "gpubuild test finds the last build in a carried tree, and builds nothing") {
  CHECK(refusal("test", 1) == Has{"nothing has been built"});
  build("--ninja");
  build("--ninja -g --build_dir out");
  REQUIRE(
      shell("cd .. && cp -r project copy && rm -rf project/* home/.cache && cp -r copy/* project")
          .status == 0);
  for (const char* name : {"cmake", "ninja", "cc", "c++"}) tool(name, "exit 1");
  const std::string log = read("out/debug/.gpubuild/build.log");
  CHECK(build("test -- -R quick1").out == Has{"out/debug/test-results.xml"});
  CHECK(seen().size() == 1);
  CHECK(read("out/debug/.gpubuild/build.log") == log);
  CHECK(build("test --build_dir build -- -R slow").out == Has{"build/release/test-results.xml"});
  CHECK(refusal("test -- -R nothing", 1) == Has{"No tests were found"});
  CHECK(Json::parse(build("test --dry-run --json").out)["steps"].size() == 1);
  CHECK(shell("cd ../copy && gpubuild test").err == Has{"its tests run only at that path"});
}

TEST_CASE_FIXTURE(GpuTests, "a test set is chosen by its flag or by a label") {
  write("gpubuild.toml",
        "format = 1\n[test_sets]\nsmoke = '-R quick1'\npre-checkin = ['-R', 'quick']\n");
  const auto count_after = [&](const std::string& arguments) {
    build(arguments);
    return seen().size();
  };
  CHECK(count_after("--test --test-set smoke") == 1);
  CHECK(count_after("--test --ci_labels 'Pre_Checkin;smoke'") == 5);
  CHECK(count_after("test") == 5);
  CHECK(count_after("test --test-set smoke") == 1);
  CHECK(refusal("test --test-set smok") == Has{"did you mean 'smoke'"});
  write("gpubuild.toml", "[test_sets]\nsmoke = '-R\xc2\xa0quick'");
  CHECK(refusal("test --test-set smoke") == Has{"no-break space"});
}

TEST_CASE_FIXTURE(GpuTests, "a CMake preset brings its test preset") {
  tool("nvidia-smi", "echo 8.0; echo 8.0");
  write("CMakePresets.json", R"({"version": 3,
"configurePresets": [{"name": "dev", "binaryDir": "out/build/dev"}],
"testPresets": [{"name": "base", "hidden": true, "configurePreset": "dev"},
  {"name": "night", "inherits": "base", "filter": {"include": {"label": "night"}}},
  {"name": "dev", "inherits": "base", "filter": {"exclude": {"label": "night"}}}]})");
  build("--cmake-preset dev --test");
  CHECK(seen().size() == 5);
  build("test --test-set night --tests-per-gpu 1");
  CHECK(gpus_seen().size() == 1);
  CHECK(read("out/build/dev/test-results.xml") == Has{"slow"});
}

TEST_CASE_FIXTURE(Stacks, "gpubuild test covers a workspace, some of whose members match no test") {
  three();
  build("--ninja");
  build("test -- -R mid");
  CHECK(read("build/test-results.xml") == Has{"mid-runs"});
  CHECK(read("build/test-results.xml") != Has{"top-runs"});
  CHECK(refusal("test -- -R nothing", 1) == Has{"no member has a test"});
  CHECK(build("test --project top").out != Has{"mid-runs"});
}

TEST_CASE_FIXTURE(Sandbox, "a GoogleTest program stays whole if it is given --gtest_output") {
  tool("nvidia-smi", "echo 8.0");
  // A shell that looks like such a program.
  REQUIRE(shell("cp ../basics/sh client && echo libgtest >>client").status == 0);
  write("note", format("echo ${{GTEST_TOTAL_SHARDS-whole}} >>{}/$1", dir));
  project("p NONE", R"(enable_testing()
set(command ${CMAKE_SOURCE_DIR}/client ${CMAKE_SOURCE_DIR}/note)
add_test(NAME plain COMMAND ${command} plain --gtest_brief=1)
add_test(NAME report COMMAND ${command} report --gtest_output=xml))");
  build("--ninja --test --tests-per-gpu 4");
  CHECK(read("plain") == "2\n2\n");
  CHECK(read("report") == "whole\n");
}

}  // namespace gpubuild::test
