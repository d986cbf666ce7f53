#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

struct Rocblas : Sandbox {
  Rocblas() {
    project("rocBLAS NONE");
    write("toolchain-linux.cmake", "");
  }
};

}  // namespace

TEST_CASE_FIXTURE(Rocblas,
                  "a wrong command line exits 2 with the cause, before anything is touched") {
  const std::pair<const char*, const char*> rows[] = {
      {"-a gfx9O8", "-a: unknown architecture 'gfx9O8'\n  hint: did you mean 'gfx908'?"},
      {"-a ''", "empty"},
      {"-a 'gfx90a;gfx90a:xnack-'", "conflicts"},
      {"-a gfx1030:xnack-", "did you mean 'gfx1030'?"},
      {"-a sm_80", "rocblas has no cuda backend"},
      {"-j -1", "such as 1"},
      {"-j many", "not a valid number"},
      {"-a --clients", "-a needs a value, but '--clients' follows it"},
      {"-j", "needs a value"},
      {"--cleints", "did you mean '--clients'?"},
      {"-ninja", "did you mean '--ninja'?"},
      {"--cl", "ambiguous"},
      {"--fres", "did you mean '--fresh'?"},
      {"-DFOO", "NAME=VALUE"},
      {"--preset llvm-amdgpu -DFOO=1", "--cmake-darg FOO=1"},
      {"--cmake-darg FOO", "NAME=VALUE"},
      {"--cmake-arg '-B elsewhere'", "--build_dir"},
      {"--backend hpi", "did you mean 'hip'?"},
      {"--preset rocbals", "did you mean 'rocblas'?"},
      {"--ci_gfx gfx9O8", "--ci_gfx: unknown architecture"},
      {"--build_dir ''", "empty"},
      {"--src_path nowhere", "no folder"},
      {"-a gfx90a gfx942", "put the whole value in quotes"},
      {"--codecoverage", "add -g or -k"},
      {"docter", "did you mean 'doctor'?"},
  };
  for (const auto& [arguments, message] : rows) CHECK(refusal(arguments) == Has{message});
  CHECK(list_folder(dir).size() == 2);
}

TEST_CASE_FIXTURE(Rocblas, "lists are cleaned and filtered") {
  CHECK(plan("-a 'gfx90a, gfx942'").variable("GPU_TARGETS") == "gfx90a;gfx942");
  CHECK(plan("--ci_gfx 'gfx90a; gfx942;'").variable("GPU_TARGETS") == "gfx90a;gfx942");
  CHECK(plan("-a GFX90A").variable("GPU_TARGETS") == "gfx90a");
  CHECK(plan("-a 'gfx90a:xnack-;gfx942' --ci_gfx 'gfx90a;gfx942'").variable("GPU_TARGETS") ==
        "gfx90a:xnack-;gfx942");
  CHECK(plan("--ci_gfx '' --ci_labels ''").variable("GPU_TARGETS") == "all");

  const Plan disjoint = plan("-a gfx90a --ci_gfx gfx1030");
  CHECK(disjoint.architectures() == Words{"gfx90a"});
  CHECK(disjoint.err == Has{"warning: --ci_gfx (gfx1030) has nothing in common"});

  tool_printing("rocminfo", "rocminfo/two_dgpus.txt");
  CHECK(plan("-a auto --ci_gfx gfx908").architectures() == Words{"gfx908:xnack-"});
}

TEST_CASE_FIXTURE(Rocblas, "options can be typed in every usual way") {
  const Json expected =
      plan("--clients --no_tensile --debug --architecture gfx90a:xnack+ --jobs 3").json;
  for (const char* arguments :
       {"-cngj3 -agfx90a:xnack+", "-j=3 -cnga gfx90a:xnack+",
        "--no-tensile --deb --arch=gfx90a:xnack+ --jo 3 -c --ninja --no-ninja"}) {
    CHECK(plan(arguments).json == expected);
  }
  CHECK(plan("--no-msgpack --msgpack").variable("Tensile_LIBRARY_FORMAT") == "msgpack");
  CHECK(plan("--msgpack=off").variable("Tensile_LIBRARY_FORMAT") == "yaml");
  CHECK(plan("--cmake-darg LONG=" + std::string(50000, 'x')).variable("LONG").size() == 50000);
}

TEST_CASE_FIXTURE(Rocblas, "the user's CMake arguments beat the preset's") {
  const Plan given =
      plan("--cmake-arg '-DTensile_LOGIC=mine -Wno-dev' --cmake-arg '-DCMAKE_CXX_FLAGS=-O2 -g' -l "
           "theirs "
           "--cmake-darg A=1 --cmake-darg A=2 --cmake-darg F=-Wl,-z,now --cmake-arg '-G Ninja'");
  CHECK(given.variable("Tensile_LOGIC") == "mine");
  CHECK(given.variable("CMAKE_CXX_FLAGS") == "-O2 -g");
  CHECK(given.variable("A") == "2");
  CHECK(given.variable("F") == "-Wl,-z,now");
  CHECK(given.argv("configure").back() == "-Wno-dev");
  CHECK(given.argv("build")[0] == "ninja");
  CHECK(plan("--cmake-darg GPU_TARGETS=gfx1030").architectures() == Words{"gfx1030"});
}

TEST_CASE_FIXTURE(Rocblas, "-g -k is Debug, with a warning") {
  const Plan both = plan("-g -k");
  CHECK(both.variable("CMAKE_BUILD_TYPE") == "Debug");
  CHECK(both.text("build_dir") == path("build/debug").string());
  CHECK(both.err == Has{"warning: --debug and --relwithdebinfo"});
}

TEST_CASE_FIXTURE(Rocblas, "the job count comes from the host, the environment or -j") {
  set_host(64, 256);
  CHECK(plan().jobs() == 64);
  for (const char* limit : {"8", "7.5", "8G"}) {
    env["ROCM_CI_RAM_GB_LIMIT"] = limit;
    CHECK(plan("-j 0").jobs() == 4);
    CHECK(plan().variable("Tensile_CPU_THREADS") == "4");
  }
  env["MAX_JOBS"] = "5";
  CHECK(plan().jobs() == 5);
  env["CMAKE_BUILD_PARALLEL_LEVEL"] = "6";
  CHECK(plan().jobs() == 6);
  CHECK(plan("-j7").argv("build") == Words{"make", "-j7"});
}

TEST_CASE_FIXTURE(Rocblas, "help shows the preset's options and the core's, in groups") {
  const std::string help = build("--help").out;
  for (const char* part :
       {"Preset: rocblas", "\nTensile:\n", "-n, --no_tensile", "off: --no-msgpack",
        "default: asm_full", "\nWhat to build:\n", "-i, --install"}) {
    CHECK(help == Has{part});
  }
  CHECK(build("--preset cmake --help").out != Has{"ensile"});
  for (const char* preset : {"cmake", "rocblas"}) {
    const std::string brief = build(format("--preset {} -h", preset)).out;
    CHECK(brief == Has{"-c, --clients"});
    CHECK(lines(brief).size() <= 24);
    for (const std::string_view line : lines(brief)) CHECK(line.size() <= 80);
  }
  CHECK(build("--version").out.starts_with("gpubuild 0."));
}

}  // namespace gpubuild::test
