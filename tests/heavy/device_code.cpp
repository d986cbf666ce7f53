#include "gpubuild/gpu/device_code.hpp"

#include "kernels.hpp"

namespace gpubuild::test {
namespace {

struct Binaries : RealCompilers {
  // Runs the commands, which make the file `out`.
  std::string targets_made_by(const std::string& commands) const {
    const Result result = shell(commands);
    REQUIRE_MESSAGE(result.status == 0, result.all());
    const std::string bytes = read("out");
    survives_damage(bytes);
    Words names = gpu::target_names(gpu::read_device_code(bytes).targets);
    std::sort(names.begin(), names.end());
    return join(names, " ");
  }

  static void survives_damage(const std::string& bytes) {
    std::mt19937 random(1);
    CHECK(error_of([&] { gpu::read_device_code(bytes.substr(0, bytes.size() / 2)); }) ==
          Has{"truncated"});
    for (int round = 0; round < 200; ++round) {
      std::string damaged = bytes;
      for (int left = 50; left > 0; --left)
        damaged[random() % damaged.size()] = static_cast<char>(random());
      error_of([&] { gpu::read_device_code(damaged); });
    }
  }
};

}  // namespace

TEST_CASE_FIXTURE(Binaries, "CUDA fat binaries") {
  NEEDS("nvcc");
  CHECK(targets_made_by(
            "nvcc -c k.cu -o out -Xfatbin -compress-all -gencode arch=compute_90a,code=sm_90a "
            "-gencode arch=compute_80,code=[sm_80,compute_80]") == "compute_80 sm_80 sm_90a");
  CHECK(
      targets_made_by(
          "nvcc -dc k.cu -o k.o -gencode arch=compute_86,code=sm_86 && rm out && ar rcs out k.o") ==
      "sm_86");
}

TEST_CASE_FIXTURE(Binaries, "HIP bundles") {
  NEEDS("hipcc");
  CHECK(targets_made_by(
            "hipcc -fgpu-rdc -c k.cpp -o out --offload-arch=gfx90a:xnack+ --offload-arch=gfx906") ==
        "gfx906 gfx90a:xnack+");
}

TEST_CASE_FIXTURE(Binaries, "compressed HIP bundles, one behind the other") {
  NEEDS("clang++-19");
  write(
      "bare.hip",
      R"(extern "C" int hipLaunchKernel(...), __hipPushCallConfiguration(...), __hipPopCallConfiguration(...);
__attribute__((device)) int NAME;)");
  const std::string compile =
      "clang++-19 -c bare.hip -fPIC -nogpuinc -nogpulib --offload-compress ";
  CHECK(targets_made_by(compile + "-DNAME=a -o a.o --offload-arch=gfx942:xnack- && " + compile +
                        "-DNAME=b -o b.o --offload-arch=gfx1201 --offload-arch=gfx11-generic "
                        "-mcode-object-version=6 && "
                        "c++ -shared a.o b.o -o out") == "gfx11-generic gfx1201 gfx942:xnack-");
}

}  // namespace gpubuild::test
