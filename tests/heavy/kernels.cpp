// --resources and --asm, beside what the compilers themselves report.
#include "kernels.hpp"

#include <regex>

namespace gpubuild::test {
namespace {

constexpr std::string_view k_tuned_kernels = R"(#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#endif
#ifndef TILE
#define TILE 101
#endif
__global__ void tiled(float* p) {
  __shared__ float s[TILE];
  s[threadIdx.x] = *p;
  __syncthreads();
  *p = s[blockIdx.x];  // the tile is read
}
extern "C" __global__ void stacked(float* p) { volatile float a[150]; a[threadIdx.x] = *p; *p = a[blockIdx.x]; }
namespace {
template <class T, int N> __global__ void __launch_bounds__(1024, 2) spills(T* p, int n) {
  T a[N];
#pragma unroll
  for (int i = 0; i < N; ++i) a[i] = p[i * n + threadIdx.x];
  for (int j = 0; j < n; ++j) {
#pragma unroll
    for (int i = 0; i < N; ++i) a[i] = a[i] * a[(i + 7) % N] + p[j];
  }
#pragma unroll
  for (int i = 0; i < N; ++i) p[i * n + threadIdx.x] = a[i];
}
}
void* instances[] = {(void*)spills<double, 70>, (void*)spills<float, 4>};
)";

// By kernel, and by the key that --json has.
using Reported = std::map<std::string, std::map<std::string, int64_t>>;

// Each pattern has one number. A kernel's symbol follows `opening`.
Reported reported_in(const std::string& text, const char* opening, const TextMap& patterns) {
  Reported reported;
  for (std::string_view rest = text; !(rest = split_once(rest, opening).second).empty();) {
    const std::string part(split_once(rest, opening).first);
    auto& figures = reported[part.substr(0, part.find_first_of("' "))];
    for (const auto& [key, pattern] : patterns) {
      std::smatch match;
      figures[key] = std::regex_search(part, match, std::regex(pattern)) ? std::stoll(match[1]) : 0;
    }
  }
  return reported;
}

struct Tuning : RealCompilers {
  Tuning() {
    for (const char* name : {"k.cpp", "k.cu"}) write(name, k_tuned_kernels);
  }

  Json show(const std::string& arguments, const std::string& flags = "") const {
    return parse_json(build(format("--ninja --resources --json {} -- {}", arguments, flags)).out)
        .at("files")
        .at(0);
  }

  static const Json& kernel(const Json& gpu, const std::string& name) {
    const Json* found = find_where(gpu["kernels"], [&](const Json& one) {
      return has_text(one["name"].get<std::string>(), name);
    });
    REQUIRE_MESSAGE(found != nullptr, name);
    return *found;
  }

  // nvcc's names for an anonymous namespace differ from one compile to another.
  static void check_equal(const Json& gpu, const Reported& reported) {
    const auto ending = [](const std::string& symbol) {
      return has_text(symbol, "6spills") ? symbol.substr(symbol.find("6spills")) : symbol;
    };
    REQUIRE(gpu["kernels"].size() == reported.size());
    for (const auto& [symbol, figures] : reported) {
      const std::string wanted = ending(symbol);
      const Json* ours = find_where(
          gpu["kernels"], [&](const Json& one) { return ending(one["symbol"]) == wanted; });
      REQUIRE(ours != nullptr);
      for (const auto& figure : figures) {
        INFO(gpu["name"], " ", wanted, " ", figure.first);
        CHECK(ours->value(figure.first, int64_t{0}) == figure.second);
      }
    }
  }

  Reported by_ptxas(const std::string& gpu) const {
    return reported_in(
        shell(format("nvcc -O3 -arch={} -cubin -Xptxas -v k.cu -o ../plain", gpu)).err,
        "Compiling entry function '",
        {{"registers", R"(Used (\d+) registers)"},
         {"spill_store_bytes", R"((\d+) bytes spill stores)"},
         {"spill_load_bytes", R"((\d+) bytes spill loads)"},
         {"local_bytes", R"((\d+) bytes stack frame)"},
         {"shared_bytes", R"((\d+) bytes smem)"}});
  }

  Reported by_clang(const std::string& gpu) const {
    const Result result = shell(format("hipcc -O3 --offload-arch={} --cuda-device-only -c k.cpp "
                                       "-Rpass-analysis=kernel-resource-usage -o ../plain.o",
                                       gpu));
    return reported_in(result.err, "Function Name: ",
                       {{"scalar_registers", R"(SGPRs: (\d+))"},
                        {"vector_registers", R"(VGPRs: (\d+))"},
                        {"accumulator_registers", R"(AGPRs: (\d+))"},
                        {"scalar_spills", R"(SGPRs Spill: (\d+))"},
                        {"vector_spills", R"(VGPRs Spill: (\d+))"},
                        {"scratch_bytes", R"(lane\]: (\d+))"},
                        {"shared_bytes", R"(block\]: (\d+))"},
                        {"occupancy", R"(SIMD\]: (\d+))"}});
  }

  std::string assembly(const Json& file, const std::string& gpu) const {
    const Json* found =
        find_where(file["assembly"], [&](const Json& one) { return one["gpu"] == gpu; });
    REQUIRE_MESSAGE(found != nullptr, gpu);
    return read((*found)["path"]);
  }
};

// Seeded kernels whose occupancy each resource limits in turn.
std::string kernels_of_any_occupancy() {
  std::mt19937 random(1);
  const auto one_of = [&](std::vector<int> values) { return values[random() % values.size()]; };
  std::string text;
  for (int number = 0; number < 40; ++number) {
    const int block = one_of({32, 64, 96, 192, 256, 640, 1024});
    const int registers = block > 256 ? one_of({1, 24, 40, 63}) : one_of({1, 48, 84, 129, 254});
    const int shared = one_of({4, 4, 3000, 8192, 20000, 65536});
    text += format(R"(__global__ void __launch_bounds__({}) any{}(char* p, int n) {{
  __shared__ volatile char s[{}]; s[n] = *p; *p = s[n / 2]; asm volatile("" ::: "v{}", "s{}");
}}
)",
                   block, number, shared, registers, one_of({0, 78, 95}));
  }
  return text + R"(__global__ void __attribute__((amdgpu_waves_per_eu(1, 3))) limited(_Float16*) {}
__global__ void accumulates() {
#ifdef __gfx90a__
  asm volatile("" ::: "v35", "a15");
#endif
}
)";
}

}  // namespace

TEST_CASE_FIXTURE(Tuning, "a CUDA kernel's figures are those of ptxas -v") {
  NEEDS("nvcc nvdisasm ccache");
  cuda_project();
  const std::string file = "-a sm_75,sm_90,sm_120 --file k.cu";
  const Json built = show(file);
  REQUIRE(built["gpus"].size() == 3);
  for (const Json& gpu : built["gpus"]) {
    check_equal(gpu, by_ptxas(gpu["name"]));
    CHECK(gpu["kernels"][0]["name"] ==
          "void (anonymous namespace)::spills<double, 70>(double*, int)");
    CHECK(gpu["kernels"][0]["spill_store_bytes"] > 0);
  }

  // A hit, and then zstd and LZ4.
  build("clean");
  const Json again = show(file + " --asm");
  CHECK(again["compared_with"] == "last_shown");
  for (const char* mode : {"size", "speed"}) {
    const Json packed = show(file, format("-Xfatbin -compress-all -compress-mode={}", mode));
    CHECK(read(packed["object"]).size() < read(built["object"]).size() / 2);
    CHECK(packed["gpus"] == again["gpus"]);
  }
  const std::string symbol = built["gpus"][1]["kernels"][0]["symbol"];
  CHECK(assembly(again, "compute_90") == Has{".entry " + symbol});
  CHECK(assembly(again, "sm_90") == Has{symbol});
  CHECK(assembly(again, "sm_90") == Has{"STL"});

  // Portable paths start from the sources, wherever gpubuild runs.
  write("below/k.cu", "");
  dir /= "below";
  const Json wider = show("-a sm_90 --file ../k.cu --asm --portable-paths", "-DTILE=201 -lineinfo");
  CHECK(kernel(wider["gpus"][0], "tiled")["change"]["shared_bytes"] == 400);
  CHECK(assembly(wider, "sm_90") == Has{"// the tile is read"});
}

TEST_CASE_FIXTURE(Tuning, "CUDA code that is not final says so") {
  NEEDS("nvcc");
  write("k.cu", k_kernel);
  cuda_project();
  const std::string file = "--ninja -a sm_90,compute_100 --file k.cu --resources";
  const std::string out = build(file + " -- -rdc=true").out;
  CHECK(out == Has{"sm_90 is relocatable, so its figures are settled only at the link"});
  CHECK(out == Has{"compute_100 is PTX"});
  write("k.cu", "template <class T> __global__ void unused(T*) {}");
  CHECK(build(file).out == Has{"it has no kernel"});
}

TEST_CASE_FIXTURE(Tuning, "a HIP kernel's figures are those of clang's remarks") {
  NEEDS("hipcc ccache");
  write("k.cpp", std::string(k_tuned_kernels) + kernels_of_any_occupancy());
  quick_hip_project();
  const std::string file = "-a gfx906,gfx90a,gfx1030 --file k.cpp";
  const Json built = show(file);
  REQUIRE(built["gpus"].size() == 3);
  for (const Json& gpu : built["gpus"]) {
    check_equal(gpu, by_clang(gpu["name"]));
    CHECK(gpu["kernels"][0]["name"] ==
          "void (anonymous namespace)::spills<double, 70>(double*, int)");
    CHECK(gpu["kernels"][0]["vector_spills"] > 0);
    CHECK(kernel(gpu, "limited")["name"] == "limited(_Float16*)");
  }

  // ROCm compresses from 6.1 on.
  const bool can_compress = has_text(shell("hipcc --help").out, "--offload-compress");
  const Json wider = show(file + " --asm", format("-DTILE=201 -gline-tables-only {}",
                                                  can_compress ? "--offload-compress" : ""));
  CHECK(has_text(read(wider["object"]), "CCOB") == can_compress);
  for (const Json& gpu : wider["gpus"]) {
    CHECK(kernel(gpu, "tiled")["change"]["shared_bytes"] == 400);
    CHECK(kernel(gpu, "stacked")["change"]["scratch_bytes"] == 0);
    for (const char* part : {"<tiled(float*)>:", "// the tile is read", "s_barrier"})
      CHECK(assembly(wider, gpu["name"]) == Has{part});
  }
}

TEST_CASE_FIXTURE(Tuning, "relocatable HIP code has figures once it is compiled by itself") {
  NEEDS("hipcc");
  write("k.cpp", k_kernel);
  quick_hip_project("add_compile_options(-fgpu-rdc)");
  const std::string file = "--ninja -a gfx90a --file k.cpp --resources --asm";
  CHECK(build(file).out == Has{"gfx90a becomes machine code only at the link"});
  CHECK(build(file + " -- -fno-gpu-rdc").out == Has{"gfx90a: 1 kernel"});
}

}  // namespace gpubuild::test
