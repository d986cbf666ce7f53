#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/compiler/context.hpp"
#include "gpubuild/compiler/key.hpp"
#include "kernels.hpp"

namespace gpubuild::test {
namespace {

const std::string k_split = R"(#ifdef __HIPCC__
#include <hip/hip_runtime_api.h>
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

struct Split : RealCompilers {
  bool is_hip = false;
  Words gpus;

  void set_up(bool hip, const std::string& more = "") {
    is_hip = hip;
    gpus = hip ? Words{"gfx906", "gfx90a", "gfx1030"} : Words{"sm_80", "sm_86", "sm_90"};
    hip ? quick_hip_project(k_without_device_headers, more) : cuda_project("", more);
    write(source(), k_split);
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

  void use_device_headers() const {
    write("CMakeLists.txt", replace_all(read("CMakeLists.txt"), k_without_device_headers, ""));
    write("k.cpp", replace_all(k_split, "hip_runtime_api.h", "hip_runtime.h"));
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
    const std::string commands = shell("ninja -C build/release -t commands").out;
    const std::string line(split_once(lines(commands).at(0), " launch ").second);
    const Result plain =
        shell("cd build/release && " + replace_all(line, "-o CMakeFiles/k.dir/", "-o ../../") +
              same_id(line));
    REQUIRE_MESSAGE(plain.status == 0, plain.all());
    CHECK(device_code(object()) == device_code(source() + ".o"));
    CHECK(section(object(), ".text") == section(source() + ".o", ".text"));
  }

  std::string same_id(const std::string& line) const {
    const Path build_dir = path("build/release");
    return is_hip ? " -cuid=" + unit_id(compiler::read_command(shell_split(line), {}),
                                        compiler::Roots({dir, build_dir}), build_dir, "k")
                  : "";
  }
};

}  // namespace

TEST_CASE_FIXTURE(Split,
                  "only the GPU that is added is compiled, and an edit only where it shows") {
  if (!set_up_either()) return;
  if (is_hip) use_device_headers();
  CHECK(compiled(first(1)) == Words{gpus[0]});
  CHECK(compiled(first(2)) == Words{gpus[1]});
  CHECK(compiled(first(3)) == Words{gpus[2]});
  check_against_plain_compile();
  CHECK(read("../home/.cache/gpubuild/history/k-" + std::string(is_hip ? "hip" : "cuda") +
             "-release.tsv") == Has{format(".o [{}]\n", gpus[2])});
  write("first.h", "#define OFFSET 4\n");
  CHECK(build(first(3)).out == Has{format("{}: 0 compiled and 1 hit", gpus[1])});
  check_against_plain_compile();
  CHECK(build(format("--ninja -a {}", gpus[1])).out ==
        Has{format("{}: 0 compiled and 1 hit", gpus[1])});
  build("report --output page.html");
  CHECK(read("page.html") == Has{format("<tr><td>{}</td>", gpus[1])});
}

TEST_CASE_FIXTURE(Split, "under -Werror a GPU's part serves another list, also after a commit") {
  NEEDS("ccache hipcc");
  set_up(true, "target_compile_options(k PRIVATE -Werror=vla -DFLAG=1)");
  use_device_headers();
  write("host.h", "#define HOST 1\n#define VERSION_TWEAK 1a\n");
  build(first(1));
  write("host.h", "#define HOST 1\n#define VERSION_TWEAK 2b\n");
  CHECK(compiled(first(2)) == Words{gpus[1]});
}

TEST_CASE_FIXTURE(Split, "an edit of host code generates no GPU's code again") {
  if (!set_up_either()) return;
  build(first(2));
  // The record of a step that generates code is the only one that differs between the two edits.
  const auto records_added_by = [&](const char* file, const char* text) {
    const auto stored = [&] {
      return parse_integer(
                 split(split_once(shell("ccache --print-stats").out, "files_in_cache").second)
                     .at(0))
          .value();
    };
    const int64_t before = stored();
    write(file, text);
    build(first(2));
    return stored() - before;
  };
  const int64_t for_host = records_added_by("host.h", "// edited\n#define HOST 5\n");
  check_against_plain_compile();
  CHECK(records_added_by("factor.h", "#define FACTOR 7\n") == for_host + 2);
}

TEST_CASE_FIXTURE(Split, "one job for each GPU feeds the fat build of another machine") {
  if (!set_up_either()) return;
  const auto on_new_machine = [&](const std::string& name) {
    // nvcc names local symbols by the source's path, so its machines have the checkout in one
    // place.
    if (is_hip) {
      REQUIRE(shell(format("mkdir ../{0} && cp *.* ../{0}", name)).status == 0);
      dir = root / name;
    }
    remove_tree(path("build"));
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

TEST_CASE_FIXTURE(Split,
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

TEST_CASE_FIXTURE(Split, "parts are jobs without a cache too, and link with whole objects") {
  if (!set_up_either(R"(get_target_property(source k SOURCES)
get_target_property(libraries k LINK_LIBRARIES)
set_target_properties(k PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_library(both SHARED other_${source})
target_link_libraries(both "$<$<BOOL:${libraries}>:${libraries}>" -Wl,--whole-archive k -Wl,--no-whole-archive))"))
    return;
  write("other_" + source(), replace_all(k_kernel, "launch", "other"));
  CHECK(compiled(first(2) + " --cache off --target k") == Words{gpus[0], gpus[1]});
  const std::string from_parts = stamp(object());
  CHECK(compiled(first(2) + " --cache off --no-per-gpu").empty());
  CHECK(stamp(object()) == from_parts);
  build("verify");
}

TEST_CASE_FIXTURE(Split,
                  "under every floating-point option, a GPU's code is that of the whole compile") {
  NEEDS("ccache clang++-19");
  env["CXX"] = "clang++-19";
  write("k.cpp", R"(__attribute__((device, used)) void mix(double* p, float* q) {
#pragma clang fp contract(off) reassociate(off)
  p[0] = p[1] * p[2] + p[3];
  q[0] = q[1] / q[2] - q[3] * 0 + (q[4] != q[4]) + __builtin_sqrtf(q[5]);
})");
  const Words options = split("-O3 -O0 -g -ffast-math -Ofast -ffp-contract=fast -ffp-contract=off "
                              "-ffp-model=strict -ffinite-math-only "
                              "-funsafe-math-optimizations -fno-signed-zeros -freciprocal-math "
                              "-fapprox-func -fgpu-flush-denormals-to-zero "
                              "-munsafe-fp-atomics -fno-hip-fp32-correctly-rounded-divide-sqrt");
  project("p CXX", format(R"(add_compile_options(-xhip --offload-arch=gfx90a -nogpulib -nogpuinc)
foreach(option {})
  string(MAKE_C_IDENTIFIER ${{option}} name)
  add_library(${{name}} OBJECT k.cpp)
  target_compile_options(${{name}} PRIVATE ${{option}})
endforeach())",
                          join(options, " ")));
  const Json cache = Json::parse(build("--ninja --backend cpu --audit-cache --json").out)["cache"];
  CHECK(cache["audited"] == options.size());
}

TEST_CASE_FIXTURE(
    Split,
    "another checkout has its own names for local symbols, and debug information passes an audit") {
  if (!set_up_either()) return;
  write(
      source(),
      k_split + "namespace { __global__ void local() {} }\nvoid other() { local<<<1, 1>>>(); }\n");
  REQUIRE(shell("mkdir ../other && cp *.* ../other").status == 0);
  build(first(1));
  dir = root / "other";
  CHECK(build(first(1) + " --audit-cache").out == Has{"audit: 1 object"});
  check_against_plain_compile();
  CHECK(build(first(1) + " -k --audit-cache").out == Has{"audit: 1 object"});
}

TEST_CASE_FIXTURE(Split, "an audit names the GPU whose code differs") {
  if (!set_up_either()) return;
  // Only the plain command goes through this.
  const std::string name = is_hip ? "hipcc" : "nvcc";
  const Path real = real_path(os::find_program(name, env));
  const std::string script = format(
      R"(case "$*" in *-###*|*--dryrun*) ;; *) set -- "$@" $SLY ;; esac; exec {} "$@")", real);
  const std::string command =
      format("launch ccache {} {} -c {} -o k.o", tool("sly/" + name, script),
             is_hip ? "--offload-arch=gfx906,gfx90a"
                    : "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_86,code=sm_86",
             source());
  write("first.h", "#ifndef OFFSET\n#define OFFSET 3\n#endif\n");
  env[compiler::k_context_variable] = path("context").string();
  write("context", context_text(compiler::Context{.audit_folder = path("audit")}));
  build(command);
  env["SLY"] = "-DOFFSET=5";
  const std::string error = refusal(command, k_exit_failed);
  CHECK(error == Has{"of the code for " + gpus[0]});
  CHECK(error == Has{"in the section .text"});
}

TEST_CASE_FIXTURE(Split, "the headers that only nvcc's generated code reads are known") {
  NEEDS("ccache nvcc");
  set_up(false);
  CHECK(build(first(1)).out == Has{"cache: 0 hits, 1 miss\n"});
  const std::string known = shell("ninja -C build/release -t deps").out;
  const Result all = shell("mkdir kept && nvcc -arch=sm_80 --keep --keep-dir kept "
                           "-Xcompiler=-MD,-MF,last.d -c k.cu && cat last.d");
  int headers = 0;
  for (const std::string& name : split(all.out)) {
    if (!name.ends_with(".h") && !name.ends_with(".hpp")) continue;
    ++headers;
    CHECK_MESSAGE(has_text(known, "/" + Path(name).filename().string() + "\n"), name);
  }
  CHECK(headers > 2);
}

TEST_CASE_FIXTURE(Split, "the optimiser's warnings have their place, and heed a pragma") {
  NEEDS("ccache hipcc");
  set_up(true);
  use_device_headers();
  const std::string loop = "#include <hip/hip_runtime.h>\n__global__ void k(volatile int* x) {\n"
                           "#pragma clang loop distribute(enable)\nwhile (*x) x[1] = 1;\n}\n";
  write("k.cpp", loop);
  CHECK(build(first(2)).out == Has{"k.cpp:2:17: warning: loop not distributed"});
  write("k.cpp", "#pragma clang diagnostic ignored \"-Wpass-failed\"\n" + loop);
  CHECK(build(first(2) + " -D CMAKE_CXX_FLAGS=-Werror").out != Has{"loop not"});
}

TEST_CASE_FIXTURE(Split, "a header is found by a name that the host's compiler escapes") {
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

TEST_CASE_FIXTURE(Split, "relocatable device code is split too, also behind a launcher") {
  if (!set_up_either(
          "target_compile_options(k PRIVATE $<IF:$<COMPILE_LANGUAGE:CUDA>,-rdc=true,-fgpu-rdc>)\n"
          "set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE \"${CMAKE_COMMAND} -E time\")"))
    return;
  CHECK(build(first(1) + " -j1").out == Has{"Elapsed time"});
  CHECK(compiled(first(2) + " --audit-cache") == Words{gpus[1]});
}

TEST_CASE_FIXTURE(Split,
                  "code that reads the list of GPUs is compiled for each list, or in slices") {
  NEEDS("ccache nvcc");
  set_up(false);
  write("factor.h", "#define FACTOR (float)sizeof(List<__CUDA_ARCH_LIST__>)\n"
                    "template <int... N> struct List { char a[sizeof...(N)]; };\n");
  build(first(1));
  const std::string alone = device_code(object());
  const std::string slice = format(" --slice-of {},{} --audit-cache", gpus[0], gpus[1]);
  CHECK(compiled(first(1) + slice) == Words{gpus[0]});
  CHECK(device_code(object()) != alone);
  build(first(1));
  CHECK(device_code(object()) == alone);
  CHECK(compiled(first(2)) == Words{gpus[1]});
  check_against_plain_compile();
}

TEST_CASE_FIXTURE(
    Split, "after random edits, flags, lists and moves, the object is that of a plain compile") {
  if (!set_up_either()) return;
  const auto seed =
      static_cast<unsigned>(parse_integer(lookup(os::environment(), "GPUBUILD_SEED")).value_or(1));
  std::mt19937 random(seed);
  // Few values, so that earlier states come back.
  const auto pick = [&](const Words& choices) { return choices[random() % choices.size()]; };
  std::string list = join(gpus, ",");
  std::string flags;
  for (int step = 0; step < 5; ++step) {
    const std::string change = pick({"HOST host.h", "FACTOR factor.h", "OFFSET first.h", "flags",
                                     "list", "list", "checkout", "variable"});
    INFO("seed ", seed, ", step ", step, ": ", change);
    if (change == "flags") {
      flags = pick({"-DFLAG=1", "-DFLAG=2", is_hip ? "-ffast-math" : "--use_fast_math",
                    is_hip ? "-ffp-contract=fast" : "--fmad=false"});
    } else if (change == "checkout") {
      const Path next = root / pick({"a", "a-longer-name"});
      if (next != dir)
        REQUIRE(shell(format("rm -rf {0} && mkdir {0} && cp *.h *.txt k.c* {0}", next)).status ==
                0);
      dir = next;
    } else if (change == "variable") {
      env[is_hip ? "HIPCC_COMPILE_FLAGS_APPEND" : "NVCC_APPEND_FLAGS"] =
          pick({"-DUNUSED", is_hip ? "-fno-signed-zeros" : "--ftz=true"});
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
