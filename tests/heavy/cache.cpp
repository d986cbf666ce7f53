#include <set>

#include "gpubuild/base/os/file.hpp"
#include "kernels.hpp"

namespace gpubuild::test {
namespace {

// Each mark ends up as text in the host's code, in every device's, or in one device's.
const std::string k_marked = R"(#include "common.h"
#define JOIN(a, b) a##b
#define MARK(name, number) JOIN(name, number)
#ifndef FLAG
#define FLAG 0
#endif
int MARK(flag_, FLAG), MARK(header_, HEADER);
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
int host_0;
#define DEVICE ""
#else
#define DEVICE "device_0"
#endif
#if __CUDA_ARCH__ == 800 || __gfx906__
#include "one_target.h"
#else
#define TARGET ""
#endif
__attribute__((device)) char text[32] = DEVICE TARGET;
)";

struct Marked : RealCompilers {
  bool is_hip = false;
  std::string arguments;

  void set_up(bool hip, const std::string& generator) {
    is_hip = hip;
    arguments = generator + (hip ? " -a gfx906,gfx90a" : " -a sm_80,sm_90");
    hip ? quick_hip_project(k_without_device_headers) : cuda_project();
    write(source(), k_marked);
    write("common.h", "#define HEADER 0\n");
    write("one_target.h", "#define TARGET \"target_0\"\n");
  }

  std::string source() const { return is_hip ? "k.cpp" : "k.cu"; }
  void edit(const std::string& file, const char* from, const char* to) const {
    write(file, replace_all(read(file), from, to));
  }
  bool library_has(const std::string& mark) const {
    return has_text(read("build/release/libk.a"), mark);
  }
  bool reaches(const std::string& mark) const {
    build(arguments);
    return library_has(mark);
  }

  void check_every_change() {
    CHECK(reaches("host_0"));
    edit(source(), "host_0", "host_1");
    CHECK(reaches("host_1"));
    edit(source(), "device_0", "device_1");
    CHECK(reaches("device_1"));
    edit("one_target.h", "target_0", "target_1");
    CHECK(reaches("target_1"));
    edit("common.h", "0", "1");
    CHECK(reaches("header_1"));
    env[is_hip ? "HIPCC_COMPILE_FLAGS_APPEND" : "NVCC_APPEND_FLAGS"] = "-DFLAG=1";
    CHECK(reaches("flag_1"));
  }
};

}  // namespace

TEST_CASE_FIXTURE(Marked, "with ccache, every kind of change reaches the object") {
  NEEDS("ccache");
  SUBCASE("nvcc, Ninja") {
    set_up(false, "--ninja");
  }
  SUBCASE("nvcc, Make") {
    set_up(false, "");
  }
  SUBCASE("hipcc, Ninja") {
    set_up(true, "--ninja");
  }
  SUBCASE("hipcc, Make") {
    set_up(true, "");
  }
  NEEDS(is_hip ? "hipcc" : "nvcc");
  check_every_change();

  edit("common.h", "1", "2");
  build(arguments);
  edit("common.h", "2", "1");
  CHECK(build(arguments).out == Has{"cache: 1 hit, 0 misses"});
  edit("one_target.h", "target_1", "target_2");  // the hit knows all its headers too
  CHECK(reaches("target_2"));

  arguments += is_hip ? " -a gfx1030" : " -a sm_86";
  build(arguments);
  CHECK(build("verify").out == Has{is_hip ? "holds gfx1030\n" : "holds sm_86\n"});
}

TEST_CASE_FIXTURE(Marked, "the launcher alone sees another compiler behind the same command") {
  NEEDS("ccache");
  std::string command;
  std::string behind;
  SUBCASE("nvcc's host compiler") {
    set_up(false, "");
    behind = tool("host/g++", "exec g++ \"$@\"").string();
    command = "nvcc -ccbin " + behind;
  }
  SUBCASE("hipcc") {
    set_up(true, "");
    behind = tool("mine/hipcc", "exec hipcc \"$@\"").string();
    command = behind + " --offload-arch=gfx906";
  }
  NEEDS(is_hip ? "hipcc" : "nvcc");
  const auto compile = [&] {
    build(format("launch ccache {} -MD -MF k.d -c {} -o k.o", command, source()));
    return read("k.o");
  };
  const std::string first = compile();
  CHECK(compile() == first);
  CHECK(shell("ccache --print-stats").out == Has{"preprocessed_cache_hit\t1\n"});
  edit(behind, "\"$@\"", "-DFLAG=5 \"$@\"");
  CHECK(compile() == Has{"flag_5"});
}

TEST_CASE_FIXTURE(Marked, "a flag for one side or one GPU is applied, and is in the key") {
  NEEDS("ccache hipcc");
  set_up(true, "--ninja");
  write(
      "k.cpp",
      k_marked + "#ifdef __HIP_DEVICE_COMPILE__\n__device__ int MARK(on_device_, FLAG);\n#endif\n");
  int value = 0;
  for (const char* option : {"-Xarch_device", "-Xarch_device", "-Xarch_host", "-Xarch_gfx90a"}) {
    const std::string flags = format("{} -DFLAG={}", option, ++value);
    const auto marks_in = [&](const std::string& file) {
      return shell("grep -aoE '(flag|on_device)_[0-9]' " + file + " | sort -u").out;
    };
    quick_hip_project("", format("target_compile_options(k PRIVATE \"SHELL:{}\")", flags));
    build(arguments);
    REQUIRE(
        shell(format("hipcc -x hip --offload-arch=gfx906 --offload-arch=gfx90a {} -c k.cpp", flags))
            .status == 0);
    CHECK(marks_in("build/release/libk.a") == marks_in("k.o"));
  }
}

TEST_CASE_FIXTURE(Marked, "behind a site's script, a header that only a GPU reads still counts") {
  NEEDS("ccache hipcc");
  set_up(true, "--ninja --fresh");
  env["CXX"] = tool("CC", R"(exec hipcc "$@")").string();
  quick_hip_project(
      "", "target_compile_options(k PRIVATE -xhip --offload-arch=gfx906 --offload-arch=gfx90a)");
  CHECK(reaches("target_0"));
  edit("one_target.h", "target_0", "target_1");
  CHECK(reaches("target_1"));
}

TEST_CASE_FIXTURE(Marked, "a script that calls nvcc is not answered from another toolkit") {
  NEEDS("ccache nvcc");
  set_up(false, "");
  const Path script = tool("wrapper", R"(exec "$TOOLKIT/nvcc" "$@")");
  for (const char* flag : {"1", "2"}) {
    env["TOOLKIT"] =
        tool(format("toolkit{}/nvcc", flag), format(R"(exec nvcc -DFLAG={} "$@")", flag))
            .parent_path()
            .string();
    build(format("launch ccache {} -c k.cu -o k.o", script));
    CHECK(has_text(read("k.o"), format("flag_{}", flag)));
  }
}

TEST_CASE_FIXTURE(RealCompilers, "a script around nvcc is known by the same digest each time") {
  NEEDS("nvcc");
  const std::string question =
      format("launch --identify .cpp {}", tool("wrapper", R"(exec nvcc -x cu "$@")"));
  const std::string first = build(question).out;
  CHECK_FALSE(first.empty());
  CHECK(build(question).out == first);
}

TEST_CASE_FIXTURE(Marked, "nvcc's long options are cached, and a hit brings its side files") {
  NEEDS("ccache nvcc");
  set_up(false, "");
  for (int round = 0; round < 2; ++round) {
    shell("rm -f k.o k.gcno listed");
    build("launch ccache nvcc -Xcompiler=--coverage --generate-dependencies-with-compile "
          "--dependency-output listed --compile k.cu --output-file k.o");
    CHECK(read("listed") == Has{"common.h"});
    CHECK(exists("k.gcno"));
  }
  CHECK(shell("ccache --print-stats").out == Has{"preprocessed_cache_hit\t1\n"});
}

TEST_CASE_FIXTURE(Marked, "a path in compressed device code is not handed to another checkout") {
  NEEDS("ccache nvcc");
  const auto device_code_in = [&](const char* folder) {
    dir = root / folder;
    cuda_project("", "target_compile_options(k PRIVATE -Xfatbin=-compress-all)");
    write("k.cu", "#ifdef __CUDA_ARCH__\n#define NAME __FILE__\n#else\n#define NAME \"\"\n#endif\n"
                  "__global__ void k(char* out, int at) { *out = NAME[at]; }");
    CHECK(build("--ninja -a sm_80,sm_90").out == Has{"cache: 0 hits"});
    shell("objcopy -O binary -j .nv_fatbin build/release/CMakeFiles/k.dir/k.cu.o code");
    return digest(read("code"));
  };
  CHECK(device_code_in("one") != device_code_in("two"));
}

TEST_CASE_FIXTURE(RealCompilers, "two objects of one source keep their own IDs") {
  NEEDS("ccache clang++-19");
  env["CXX"] = "clang++-19";
  project("p CXX", R"(foreach(name a b)
  add_library(${name} OBJECT k.cpp)
  target_compile_options(${name} PRIVATE -xhip --offload-arch=gfx90a -nogpulib -nogpuinc -fPIC)
endforeach()
add_library(k SHARED $<TARGET_OBJECTS:a> $<TARGET_OBJECTS:b>))");
  write("k.cpp", "static int unused;");
  CHECK(build("--ninja --backend cpu -j1").out == Has{"cache: 0 hits, 2 misses"});
}

TEST_CASE_FIXTURE(RealCompilers, "the objects of two projects with the same names link together") {
  NEEDS("ccache clang++-19");
  env["CXX"] = "clang++-19";
  for (const char* name : {"one", "two"}) {
    dir = root / name;
    project(format("{} CXX", name), "add_library(k k.cpp)\ntarget_compile_options(k PRIVATE -xhip "
                                    "--offload-arch=gfx90a -nogpulib -nogpuinc)");
    write("k.cpp", format("int {}() {{ return 0; }}", name));
    build("--ninja --backend cpu");
  }
  write("m.cpp", "int one(), two(); int main() { return one() + two(); }");
  CHECK(shell("clang++-19 m.cpp ../one/build/release/libk.a build/release/libk.a").err == "");
}

TEST_CASE_FIXTURE(RealCompilers,
                  "what clang finds by itself counts: its configuration, and a device library") {
  NEEDS("ccache clang++-19");
  write("k.cpp",
        "extern \"C\" __attribute__((device)) int from_library();\n__attribute__((device)) int "
        "value;\n"
        "__attribute__((device, used)) void set() { value = from_library() + CONFIGURED; }\n");
  const std::string command =
      "clang++-19 --config-user-dir=own -xhip --offload-arch=gfx90a --cuda-device-only -nogpuinc "
      "-fuse-cuid=none "
      "--hip-device-lib-path=own --hip-device-lib=library.bc -O2 -c k.cpp -o ";
  std::set<std::string> objects;
  for (const auto& [configured, returned] : {std::pair(1, 10), {2, 10}, {2, 20}}) {
    write("own/clang++.cfg", format("-DCONFIGURED={}\n", configured));
    write("library.c", format("int from_library(void) {{ return {}; }}", returned));
    REQUIRE(shell("clang++-19 -xc --target=amdgcn-amd-amdhsa -nogpulib -O2 -emit-llvm -c library.c "
                  "-o own/library.bc")
                .status == 0);
    build("launch ccache " + command + "k.o");
    REQUIRE(shell(command + "plain.o").status == 0);
    CHECK(digest(read("k.o")) == digest(read("plain.o")));
    objects.insert(read("k.o"));
  }
  CHECK(objects.size() == 3);
  CHECK(shell("ccache --print-stats").out != Has{"\nfiles_in_cache\t0\n"});
}

TEST_CASE_FIXTURE(
    RealCompilers,
    "a variable that only the bundler reads counts, and so does a macro in a pragma") {
  NEEDS("ccache clang++-19");
  write("k.cpp", "#include \"count.h\"\n__attribute__((device, used)) void k(volatile int* x) "
                 "{\n#pragma unroll COUNT\n"
                 "for (int i = 0; i < *x; ++i) x[i] = 1; }\n");
  const auto object = [&](int count) {
    write("count.h", format("#define COUNT {}\n", count));
    build("launch ccache clang++-19 -xhip --offload-arch=gfx90a --cuda-device-only -nogpuinc "
          "-nogpulib -O2 -c k.cpp -o k.o");
    return read("k.o");
  };
  CHECK(digest(object(2)) != digest(object(8)));
  env["OFFLOAD_BUNDLER_COMPRESS"] = "1";
  CHECK(object(8).substr(0, 4) == "CCOB");
}

TEST_CASE_FIXTURE(Marked, "what reaches nvcc's tools past the command line counts") {
  NEEDS("ccache nvcc");
  set_up(false, "--ninja");
  write("k.cu", k_marked + "__global__ void k(float* x) { x[0] = x[1] * x[2] + x[3]; }\n");
  write("host.rsp", "-DFLAG=1");
  tool("inner", R"(exec g++ "$@")");
  const std::string command = format("launch ccache nvcc -ccbin {} -Xcompiler=@host.rsp -c k.cu",
                                     tool("host-g++", R"(exec inner "$@")"));
  std::set<std::string> objects;
  const auto is_new = [&] {
    build(command);
    shell("objcopy --dump-section .nv_fatbin=device --dump-section .text=host k.o");
    return objects.insert(read("device") + read("host")).second;
  };
  CHECK(is_new());
  env["OCG_FLAGS"] = "-O0";
  CHECK(is_new());
  tool("inner", R"(exec g++ -O2 "$@")");
  CHECK(is_new());
  write("host.rsp", "-DFLAG=2");
  build(command);
  CHECK(has_text(read("k.o"), "flag_2"));
}

TEST_CASE_FIXTURE(RealCompilers, "a scan for modules is no compile") {
  NEEDS("ccache clang++-19 clang-scan-deps-19");
  for (const char* text : {"old", "new", "old"}) {
    write("k.o", text);
    write("k.cpp", "int a;");
    CHECK(build("launch ccache clang-scan-deps-19 -format=p1689 -- clang++-19 -std=c++20 -c k.cpp "
                "-o k.o -MD -MF k.d")
              .out == Has{"primary-output"});
    CHECK(read("k.o") == text);
  }
}

TEST_CASE_FIXTURE(Marked, "with sccache too, or it is bypassed with a note") {
  NEEDS("sccache hipcc nvcc");
  env["SCCACHE_SERVER_UDS"] = (root / "sccache.sock").string();
  SUBCASE("nvcc") {
    set_up(false, "--ninja --cache sccache");
    check_every_change();
    CHECK(build(arguments + " --fresh").out != Has{"cache: 0 hits"});
  }
  SUBCASE("hipcc") {
    set_up(true, "--ninja --cache sccache");
    const Result result = build(arguments);
    CHECK(result.err == Has{"HIP compiles bypass sccache"});
    CHECK(result.out == Has{"1 compiled without it"});
  }
  shell("sccache --stop-server");
}

}  // namespace gpubuild::test
