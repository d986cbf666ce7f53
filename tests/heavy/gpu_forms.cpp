// Each form of GPU compile, through the launcher alone. The same changes are made around each, and
// every object that is split or taken from the cache is audited against the plain command.
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/compiler/context.hpp"
#include "gpubuild/compiler/log.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

// It needs no header, so that any clang can compile it.
constexpr std::string_view k_form_source = R"(#include "factor.h"
#include "version.h"
#define DEVICE __attribute__((device))
template <class T> DEVICE const char* name_of(T) { return __PRETTY_FUNCTION__; }
namespace { DEVICE int local[FACTOR]; }
DEVICE __attribute__((used)) const char* work(const char** names, int** numbers) {
  int unused;
  *numbers = local;
  names[0] = __FILE__;
  names[1] = __builtin_FILE();
  return name_of([] {});
}
const char* on_host() { return __FILE__; }
)";

struct Forms : Sandbox {
  std::string command;  // up to the GPUs
  compiler::Context context{.cache = "ccache", .is_per_gpu = true};

  Forms() { use_real_tools(); }

  bool is_cuda() const { return has_text(command, "nvcc"); }

  void check_out(const std::string& name, int factor) {
    context.source_dir = root / name;
    context.build_dir = dir = root / name / "build";
    context.audit_folder = root / "audit";
    context.log_file = root / "log";
    write("../k.cu", k_form_source);
    write("../factor.h", format("#define FACTOR {}\n", factor));
    // Bitcode has offsets into the files, so every byte of them counts.
    write("version.h",
          format("#define COMMIT \"{}\"\n", has_text(command, "-fgpu-rdc") ? "" : name));
    write("context", context_text(context));
    env[compiler::k_context_variable] = path("context").string();
  }

  int64_t records() const {
    const Result statistics = shell("ccache --print-stats");
    return parse_integer(split(split_once(statistics.out, "files_in_cache").second).at(0)).value();
  }

  // The cause of the miss, or "hit".
  std::string compile(size_t count) {
    std::string gpus;
    for (size_t at = 0; at < count; ++at) {
      gpus += is_cuda() ? format(" -gencode arch=compute_{0},code=sm_{0}", at == 0 ? 80 : 90)
                        : format(" --offload-arch={}", at == 0 ? "gfx90a:xnack-" : "gfx906");
    }
    const std::string source = path("../k.cu").string();
    const std::string messages =
        build(format("launch {}{} -I{} -MD -MF k.d -c {} -o k.o", command, gpus, dir, source))
            .all();
    CHECK(messages == Has{source + (is_cuda() ? "(7): warning" : ":7:7: warning")});
    CHECK(read("k.d") == Has{path("../factor.h").string()});
    const compiler::Cause cause = compiler::parse_log(take_file(context.log_file)).at(0).cause.kind;
    return name_in(names_for(cause), cause);
  }

  void check_changes() {
    check_out("first", 2);
    CHECK(compile(1) == "never_seen");
    const int64_t for_one = records();
    CHECK(compile(2) == "flag");
    // Each is the first run's, less what the two lists share.
    CHECK(records() - for_one <= for_one);
    check_out("further/second", 2);
    CHECK(compile(2) == std::string(context.has_portable_paths ? "hit" : "path"));
    if (context.has_portable_paths) CHECK_FALSE(has_text(read("k.o"), (root / "first").string()));
    check_out("further/second", 3);
    CHECK(compile(2) == "file");
  }
};

const std::string k_clang_options = " -x hip -nogpuinc -nogpulib -Wunused-variable -O2";

}  // namespace

TEST_CASE_FIXTURE(Forms, "each form of CUDA compile gives the plain command's object") {
  NEEDS("ccache nvcc");
  context.has_portable_paths = true;
  SUBCASE("portable, with debug and line information") {
    command = "nvcc --no-compress -g -lineinfo";
  }
  SUBCASE("portable and relocatable, as a slice, with the device's debug information") {
    command = "nvcc --no-compress -rdc=true -G";
    context.slice_of = {"800", "860", "900"};
  }
  SUBCASE("behind a launcher that swaps the compiler") {
    tool("through-nvcc",
         R"([ "$1" = "$2" ] || exit 1; host=$1; shift 2; exec nvcc -ccbin "$host" "$@")");
    tool("swap", R"(exec through-nvcc "$@")");
    command = "swap g++ g++ -DFOR=nvcc";
    context.has_portable_paths = false;
  }
  SUBCASE("portable, behind a wrapper that sets a variable") {
    write_file(root / "site/site.h", "");
    tool("nvcc_site", format(R"(CPATH={}/site exec nvcc -include site.h "$@")", root));
    command = "nvcc_site";
  }
  check_changes();
}

TEST_CASE_FIXTURE(Forms, "portable paths do not reach the local symbols of a whole CUDA compile") {
  NEEDS("ccache nvcc");
  context.has_portable_paths = true;
  tool("icecc", R"(exec "$@")");
  for (const char* checkout : {"first", "second"}) {
    check_out(checkout, 2);
    write("../k.cu", "namespace { __global__ void k() {} }\nvoid f() { k<<<1, 1>>>(); }\n");
    build(format("launch icecc nvcc -c {} -o k.o", path("../k.cu")));
    CHECK(take_file(context.log_file) != Has{R"("kind":"hit")"});
  }
}

TEST_CASE_FIXTURE(Forms, "each form of HIP compile gives the plain command's object") {
  NEEDS("ccache hipcc");
  context.has_portable_paths = true;
  SUBCASE("portable, with debug information") {
    command = "hipcc -g";
  }
  SUBCASE("portable and relocatable") {
    command = "hipcc -fgpu-rdc";
  }
  SUBCASE("behind a launcher that takes arguments") {
    command = "cmake -E time hipcc";
    context.has_portable_paths = false;
  }
  command += k_clang_options;
  check_changes();
}

TEST_CASE_FIXTURE(Forms, "the new offload driver gives the plain command's object") {
  SUBCASE("with the old one's jobs") {
    command = "clang++-19";
  }
  SUBCASE("with a linker wrapper") {
    command = "clang-22 --offload-compress";
    context.has_portable_paths = true;
  }
  SUBCASE("relocatable") {
    command = "clang-22 -fgpu-rdc";
  }
  NEEDS("ccache " + split(command)[0]);
  command += " --offload-new-driver" + k_clang_options;
  check_changes();
}

}  // namespace gpubuild::test
