#include "gpubuild/launch/compilation.hpp"
#include "gpubuild/os/system.hpp"
#include "kernels.hpp"

namespace gpubuild::test {
namespace {

const std::string k_divided = R"(#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#endif
#include "host.h"
#include "factor.h"
#ifndef FLAG
#define FLAG 0
#endif
#if __CUDA_ARCH__ == 800 || __gfx906__
#include "first.h"
#else
#define OFFSET 0
#endif
__global__ void scale(float* x) { *x = *x * FACTOR + OFFSET + FLAG; }
int launch(float* x) { scale<<<1, 1>>>(x); return HOST; }
)";

struct Divided : RealCompilers {
  bool is_hip = false;
  Words gpus;

  void set_up(bool hip, const std::string& more = "") {
    is_hip = hip;
    gpus = hip ? Words{"gfx906", "gfx90a", "gfx1030"} : Words{"sm_80", "sm_86", "sm_90"};
    hip ? hip_project("", more) : cuda_project("", more);
    write(source(), k_divided);
    write("host.h", "#define HOST 1\n");
    write("factor.h", "#define FACTOR 2\n");
    write("first.h", "#define OFFSET 3\n");
  }
  // Each test runs for both, unless its compiler is missing.
  bool set_up_either(const std::string& more = "") {
    SUBCASE("HIP") {
      set_up(true, more);
    }
    SUBCASE("CUDA") {
      set_up(false, more);
    }
    return available(is_hip ? "ccache hipcc" : "ccache nvcc");
  }

  std::string source() const { return is_hip ? "k.cpp" : "k.cu"; }
  std::string object() const { return format("build/release/CMakeFiles/k.dir/{}.o", source()); }
  std::string first(ptrdiff_t count) const {
    return "--ninja -a " + join(Words(gpus.begin(), gpus.begin() + count), ",");
  }

  // The GPUs whose part was not a hit.
  Words compiled(const std::string& arguments) const {
    const Json result = Json::parse(build(arguments + " --json").out);
    Words names;
    for (const Json& gpu : result["gpus"]) {
      if (gpu["compiled"] > 0) names.push_back(gpu["name"]);
    }
    return names;
  }

  std::string section(const std::string& file, const std::string& name) const {
    REQUIRE(shell(format("objcopy -O binary -j {} {} section", name, file)).status == 0);
    REQUIRE_FALSE(read("section").empty());
    return digest(read("section"));
  }
  std::string device_code(const std::string& file) const {
    return section(file, is_hip ? ".hip_fatbin" : ".nv_fatbin");
  }

  // Runs the build's own command without gpubuild. Newer releases of clang put an ID into the code,
  // so it is given the one that the built object has.
  void check_against_plain_compile() const {
    const Json command = Json::parse(read("build/release/compile_commands.json"))[0];
    const std::string line =
        replace_all(command["command"].get<std::string>(), "-o CMakeFiles/k.dir/", "-o ../../");
    const Result plain = shell("cd build/release && " + line + same_id());
    REQUIRE_MESSAGE(plain.status == 0, plain.all());
    CHECK(device_code(object()) == device_code(source() + ".o"));
    CHECK(section(object(), ".text") == section(source() + ".o", ".text"));
  }

  std::string same_id() const {
    if (!is_hip) return {};
    const cache::Roots roots(dir, path("build/release"));
    return " -cuid=" +
           launch::object_id(path(object()), path(source()), compile::CompilerKind::hipcc, roots);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Divided,
                  "only the GPU that is added is compiled, and an edit only where it shows") {
  if (!set_up_either()) return;
  CHECK(compiled(first(1)).empty());  // one part needs no job of its own
  CHECK(compiled(first(2)) == Words{gpus[1]});
  CHECK(compiled(first(3)) == Words{gpus[2]});
  check_against_plain_compile();
  CHECK(read("../home/.cache/gpubuild/history/k-" + std::string(is_hip ? "hip" : "cuda") +
             "-release.tsv") == Has{format(".o [{}]\n", gpus[2])});
  write("first.h", "#define OFFSET 4\n");
  CHECK(build(first(3)).out == Has{format("{}: 0 compiled and 1 hit", gpus[1])});
  check_against_plain_compile();
  build("report --output page.html");
  CHECK(read("page.html") == Has{format("<tr><td>{}</td>", gpus[0])});
}

TEST_CASE_FIXTURE(Divided, "an edit of host code generates no GPU's code again") {
  if (!set_up_either()) return;
  build(first(2));
  const auto stored = [&] {
    return shell("find \"$(ccache -k cache_dir)\" -type f -size +0 ! -name 'stats*' ! -name "
                 "'*.TAG' | wc -l")
        .out;
  };
  const auto records_added_by = [&](const char* file, const char* text) {
    const auto before = parse_integer(trim(stored())).value();
    write(file, text);
    build(first(2));
    return parse_integer(trim(stored())).value() - before;
  };
  const int64_t for_host = records_added_by("host.h", "// edited\n#define HOST 5\n");
  check_against_plain_compile();
  CHECK(records_added_by("factor.h", "#define FACTOR 7\n") == for_host + 2);
}

TEST_CASE_FIXTURE(Divided, "one job for each GPU feeds the fat build of another checkout") {
  if (!set_up_either()) return;
  const auto on_new_machine = [&](const std::string& name) {
    REQUIRE(shell(format("mkdir ../{0} && cp *.* ../{0}", name)).status == 0);
    dir = root / name;
    env["CCACHE_DIR"] = (root / (name + "-cache")).string();
  };
  env["GPUBUILD_REMOTE_CACHE"] = (root / "store").string();
  for (const std::string& gpu : {gpus[0], gpus[1]}) {
    on_new_machine(gpu);
    build("--ninja -a " + gpu);
  }
  on_new_machine("fat");
  CHECK(compiled(first(3)) == Words{gpus[2]});
  check_against_plain_compile();
}

TEST_CASE_FIXTURE(Divided,
                  "a warning appears once, also from the cache, and an error names its GPU") {
  if (!set_up_either()) return;
  write("factor.h", "#warning everywhere\n#define FACTOR 2\n");
  for (const char* again : {"", " --fresh"}) {
    const std::string output = build(first(2) + again).out;
    REQUIRE(output == Has{"factor.h:1:2: warning"});
    CHECK(output.find("factor.h:1:2: warning") == output.rfind("factor.h:1:2: warning"));
  }
  write("first.h", "#define OFFSET undeclared\n");
  const Result result = gpubuild(first(2));
  CHECK(result.status == k_exit_failed);
  CHECK(result.all() == Has{"undeclared"});
  CHECK(result.all() == Has{"that was in the code for " + gpus[0]});
}

TEST_CASE_FIXTURE(Divided, "parts are jobs without a cache too, and link with whole objects") {
  if (!set_up_either(R"(get_target_property(source k SOURCES)
get_target_property(libraries k LINK_LIBRARIES)
set_target_properties(k PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_library(both SHARED other_${source})
target_link_libraries(both "$<$<BOOL:${libraries}>:${libraries}>" -Wl,--whole-archive k -Wl,--no-whole-archive))"))
    return;
  write("other_" + source(), replace_all(k_kernel, "launch", "other"));
  CHECK(compiled(first(2) + " --cache off --target k") == Words{gpus[0], gpus[1]});
  const std::string divided = stamp(object());
  CHECK(compiled(first(2) + " --cache off --no-per-gpu").empty());
  CHECK(stamp(object()) == divided);
  build("verify");
}

TEST_CASE_FIXTURE(Divided, "the host's code of a HIP file without kernels serves every list") {
  NEEDS("ccache hipcc");
  set_up(true);
  write("k.cpp", "#include \"host.h\"\nint answer() { return HOST; }");
  build(first(2));
  shell("ccache --zero-stats");
  build(first(1));
  CHECK(shell("ccache --print-stats").out == Has{"preprocessed_cache_hit\t4"});  // both parts
  const std::string before = section(object(), ".text");
  write("host.h", "#define HOST 7\n");
  build(first(1));
  CHECK(section(object(), ".text") != before);
}

TEST_CASE_FIXTURE(Divided, "the optimiser's warnings have their place, and heed a pragma") {
  NEEDS("ccache hipcc");
  set_up(true);
  const std::string loop = "#include <hip/hip_runtime.h>\n__global__ void k(volatile int* x) {\n"
                           "#pragma clang loop distribute(enable)\nwhile (*x) x[1] = 1;\n}\n";
  write("k.cpp", loop);
  CHECK(build(first(2)).out == Has{"k.cpp:2:17: warning: loop not distributed"});
  write("k.cpp", "#pragma clang diagnostic ignored \"-Wpass-failed\"\n" + loop);
  CHECK(build(first(2) + " -D CMAKE_CXX_FLAGS=-Werror").out != Has{"loop not"});
}

TEST_CASE_FIXTURE(Divided, "a header is found by a name that the host's compiler escapes") {
  NEEDS("ccache nvcc clang++-19");
  set_up(false);
  write("k.cu", "#include \"é/factor.h\"\n__global__ void k(int* x) { *x = FACTOR; }");
  const auto code_with = [&](int factor) {
    write("é/factor.h", format("#define FACTOR {}\n", factor));
    build(first(1) + " -D CMAKE_CUDA_HOST_COMPILER=clang++-19");
    return device_code(object());
  };
  const std::string before = code_with(1);
  CHECK(code_with(2) != before);
}

TEST_CASE_FIXTURE(Divided, "relocatable device code is compiled and cached whole") {
  if (!set_up_either(
          "target_compile_options(k PRIVATE $<IF:$<COMPILE_LANGUAGE:CUDA>,-rdc=true,-fgpu-rdc>)"))
    return;
  CHECK(compiled(first(2)).empty());
  CHECK(build(first(2) + " --fresh").out == Has{"cache: 1 hit"});
}

TEST_CASE_FIXTURE(Divided, "code that reads the list of GPUs is compiled for each list") {
  NEEDS("ccache nvcc");
  set_up(false);
  write("factor.h", "#define FACTOR (float)sizeof(List<__CUDA_ARCH_LIST__>)\n"
                    "template <int... N> struct List { char a[sizeof...(N)]; };\n");
  build(first(2));
  CHECK(compiled(first(3)) == gpus);
  check_against_plain_compile();
}

TEST_CASE_FIXTURE(Divided,
                  "after random edits, flags and lists, the object is that of a plain compile") {
  if (!set_up_either()) return;
  const auto seed =
      static_cast<unsigned>(parse_integer(lookup(os::environment(), "GPUBUILD_SEED")).value_or(1));
  std::mt19937 random(seed);
  // Few values, so that earlier states come back.
  const auto pick = [&](const Words& choices) { return choices[random() % choices.size()]; };
  std::string list = join(gpus, ",");
  std::string flags;
  for (int step = 0; step < 8; ++step) {
    const std::string change =
        pick({"HOST host.h", "FACTOR factor.h", "OFFSET first.h", "flags", "list", "list"});
    INFO("seed ", seed, ", step ", step, ": ", change);
    if (change == "flags") {
      flags = pick({"-DFLAG=1", "-DFLAG=2", is_hip ? "-ffast-math" : "--use_fast_math"});
    } else if (change == "list") {
      std::shuffle(gpus.begin(), gpus.end(), random);
      list =
          join(Words(gpus.begin(), gpus.begin() + static_cast<ptrdiff_t>(1 + random() % 3)), ",");
    } else {
      write(split(change)[1], format("{}#define {} {}\n", pick({"", "// moved\n"}),
                                     split(change)[0], pick({"5", "6"})));
    }
    build(format("--ninja -a {} -D CMAKE_{}_FLAGS={}", list, is_hip ? "CXX" : "CUDA", flags));
    check_against_plain_compile();
  }
}

}  // namespace gpubuild::test
