#include "described_code.hpp"
#include "kernels.hpp"

namespace gpubuild::test {
namespace {

struct Binaries : RealCompilers {
  Binaries() {
    // Device code that needs none of a toolkit's headers.
    for (const char* name : {"bare.hip", "bare.cu"}) {
      write(name, R"(extern "C" int hipLaunchKernel(...), cudaLaunchKernel(...);
__attribute__((device)) int NAME;)");
    }
  }

  // Runs the commands, which make the file `out`.
  std::string targets_made_by(const std::string& commands) const {
    const Result result = shell("rm -f out && " + commands);
    REQUIRE_MESSAGE(result.status == 0, result.all());
    const std::string bytes = read("out");
    survives_damage(bytes);
    return described_code(bytes);
  }

  static void survives_damage(const std::string& bytes) {
    std::mt19937 random(1);
    const bool records_its_size =
        !bytes.starts_with("BC") && !bytes.starts_with("//") && !bytes.starts_with("!<thin>");
    if (records_its_size) {
      CHECK(error_of([&] { gpu::read_device_code(bytes.substr(0, bytes.size() / 2)); }) ==
            Has{"truncated"});
    }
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
  CHECK(targets_made_by(
            "nvcc -dc k.cu -o k.o -gencode arch=compute_86,code=sm_86 && ar rcs out k.o") ==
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
  const std::string compile =
      "clang++-19 -c bare.hip -fPIC -nogpuinc -nogpulib --offload-compress ";
  CHECK(targets_made_by(compile + "-DNAME=a -o a.o --offload-arch=gfx942:xnack- && " + compile +
                        "-DNAME=b -o b.o --offload-arch=gfx1201 --offload-arch=gfx11-generic "
                        "-mcode-object-version=6 && "
                        "c++ -shared a.o b.o -o out") == "gfx11-generic gfx1201 gfx942:xnack-");
}

TEST_CASE_FIXTURE(Binaries, "separable compilation keeps its PTX, without the device runtime's") {
  NEEDS("nvcc");
  write("nested.cu", "__global__ void a() {}\n__global__ void b() { a<<<1, 1>>>(); }\n");
  const auto linked = [&](const std::string& options) {
    return targets_made_by("nvcc -rdc=true -shared -Xcompiler -fPIC nested.cu -o out " + options);
  };
  CHECK(linked("-arch=sm_80") == "compute_80 sm_80");
  CHECK(linked("-gencode arch=compute_90,code=compute_90") == "compute_90");
  CHECK(linked("-gencode arch=compute_90a,code=sm_90a -gencode arch=compute_75,code=compute_75") ==
        "compute_75 sm_90a");
}

TEST_CASE_FIXTURE(Binaries, "what nvcc leaves for link-time optimisation is not called runnable") {
  NEEDS("nvcc");
  CHECK(targets_made_by("nvcc -dc k.cu -o out -gencode arch=compute_80,code=lto_80") ==
        "lto:sm_80");
  CHECK(targets_made_by("nvcc -dc k.cu -o out -gencode arch=compute_80,code=[lto_80,sm_80]") ==
        "sm_80");
  CHECK(targets_made_by("nvcc -c k.cu -o a_long_name_for_a_member.o -Xcompiler -flto && "
                        "ar rcS out a_long*.o") ==
        "the member a_long_name_for_a_member.o, which is GCC's LTO bytecode");
}

TEST_CASE_FIXTURE(Binaries, "NVIDIA kernels in files of their own") {
  NEEDS("nvcc");
  for (const std::string target : {"sm_80", "sm_90a", "sm_100f", "sm_120"})
    CHECK(targets_made_by("nvcc -cubin k.cu -o out -arch=" + target) == target);
  CHECK(targets_made_by("nvcc -ptx -G k.cu -o out -arch=sm_90a") == "compute_90a");
  CHECK(targets_made_by("nvcc -fatbin k.cu -o out -arch=sm_86") == "compute_86 sm_86");
}

TEST_CASE_FIXTURE(Binaries, "AMD kernels in files of their own") {
  NEEDS("clang++-19 hipcc");
  write("empty.c", "");
  const std::string compile =
      "clang++-19 -x c -c empty.c -o out --target=amdgcn-amd-amdhsa -nogpulib "
      "-mcode-object-version=6 -mcpu=";
  for (const std::string target : {"gfx90a", "gfx942:sramecc+:xnack-", "gfx9-generic:xnack+"})
    CHECK(targets_made_by(compile + target) == target);
  CHECK(targets_made_by("hipcc --genco k.cpp -o out --offload-arch=gfx906 --offload-arch=gfx90a") ==
        "gfx906 gfx90a");

  const std::string listed = shell("clang++-19 --target=amdgcn -print-supported-cpus").all();
  for (const gpu::Processor& processor : gpu::table().processors) {
    if (processor.elf_number == 0 || !contains(split(listed), processor.name)) continue;
    REQUIRE(shell(compile + processor.name).status == 0);
    CHECK(described_code(read("out")) == processor.name);
  }
}

TEST_CASE_FIXTURE(Binaries, "clang's new offload driver, and its link-time optimisation") {
  NEEDS("clang++-19");
  const std::string compile = "clang++-19 -c bare.hip -o k.o -nogpuinc -nogpulib "
                              "--offload-arch=gfx942:xnack- --offload-arch=gfx1100 ";
  for (const char* options :
       {"-fgpu-rdc --offload-new-driver", "-fgpu-rdc --offload-new-driver -flto", "-fgpu-rdc -flto",
        "-fgpu-rdc -flto --offload-compress", "-flto", "-flto=thin --offload-compress"}) {
    CAPTURE(options);
    CHECK(targets_made_by(compile + options + " && ar rcS out k.o") == "gfx1100 gfx942:xnack-");
  }
  CHECK(targets_made_by("clang++-19 -c bare.hip -o k.o -nogpuinc -nogpulib -fgpu-rdc "
                        "--offload-arch=gfx942 --offload-device-only && ar rcS out k.o") ==
        "the member k.o, which is LLVM bitcode");
  write("host.cpp", "int f() { return 1; }");
  CHECK(targets_made_by("clang++-19 -c -flto host.cpp && ar rcS out host.o").empty());
  CHECK(targets_made_by("ar rcST out host.o") == Has{"the file, which is a thin archive"});
}

TEST_CASE_FIXTURE(Binaries, "CUDA that clang compiled") {
  NEEDS("clang++-19 nvcc");
  // The nvcc on PATH may be a script outside its toolkit, so it is asked where that is.
  CHECK(targets_made_by("clang++-19 -c bare.cu -o out -nogpuinc -nogpulib -fgpu-rdc "
                        "--offload-new-driver --offload-arch=sm_80 --offload-arch=sm_90a "
                        "--cuda-path=$(nvcc --dryrun bare.cu 2>&1 | sed -n 's/.* TOP=//p')") ==
        "sm_80 sm_90a");
}

}  // namespace gpubuild::test
