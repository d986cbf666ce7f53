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
set_tests_properties(slow PROPERTIES LABELS "long;night" RESOURCE_GROUPS "gpus:100"))");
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

}  // namespace gpubuild::test
