#include "sandbox.hpp"
#include "stand_ins.hpp"

namespace gpubuild::test {
namespace {

struct Machine : Sandbox {
  Machine() {
    project("both NONE", "if(FALSE)\nfind_package(hip)\nenable_language(CUDA)\nendif()");
  }

  std::string rocm_root() const { return plan("-a gfx90a").variable("GPUBUILD_ROCM_ROOT"); }
  std::string nvcc() const { return plan("-a 80").variable("GPUBUILD_CUDA_COMPILER"); }
};

}  // namespace

TEST_CASE_FIXTURE(Machine, "ROCm is found in each usual place, the more deliberate first") {
  make_folder(root / "sysroot/opt/rocm/lib");  // a leftover, without a compiler
  fake_rocm(*this, "sysroot/opt/rocm-6.9.0");
  fake_rocm(*this, "sysroot/opt/rocm-6.10.0");
  CHECK(rocm_root() == Has{"/rocm-6.10.0"});
  env["CONDA_PREFIX"] = fake_rocm(*this, "conda").string();
  CHECK(rocm_root() == env["CONDA_PREFIX"]);
  env["PATH"] += format(":{}/bin", fake_rocm(*this, "module"));
  CHECK(rocm_root() == Has{"/module"});
  tool("rocm-sdk", format("echo {}", fake_rocm(*this, "wheel")));
  CHECK(rocm_root() == Has{"/wheel"});
  env["HIP_PATH"] = fake_rocm(*this, "hip sdk").string();
  CHECK(rocm_root() == env["HIP_PATH"]);
  env["ROCM_PATH"] = fake_rocm(*this, "my rocm").string();
  CHECK(rocm_root() == env["ROCM_PATH"]);
}

TEST_CASE_FIXTURE(Machine, "CUDA is found in each usual place, the more deliberate first") {
  fake_cuda(*this, "sysroot/opt/cuda");
  CHECK(nvcc() == Has{"opt/cuda/bin/nvcc"});
  fake_cuda(*this, "sysroot/usr/local/cuda-12.4");
  CHECK(nvcc() == Has{"cuda-12.4/bin/nvcc"});
  env["PATH"] += format(":{}/bin", fake_cuda(*this, "module"));
  CHECK(nvcc() == Has{"module/bin/nvcc"});
  for (const std::string variable : {"CUDA_HOME", "CUDA_PATH", "CUDACXX"}) {
    env[variable] =
        fake_cuda(*this, variable).string() + (variable == "CUDACXX" ? "/bin/nvcc" : "");
    CHECK(nvcc() == Has{variable + "/bin/nvcc"});
  }
}

TEST_CASE_FIXTURE(Machine, "a toolchain that the user names is never replaced") {
  fake_rocm(*this, "sysroot/opt/rocm");
  fake_cuda(*this, "sysroot/usr/local/cuda");
  env["ROCM_PATH"] = env["CUDA_PATH"] = root.string();
  CHECK(refusal("-a gfx90a", k_exit_host) == Has{"ROCM_PATH is"});
  CHECK(refusal("-a 80", k_exit_host) == Has{"CUDA_PATH is"});
  CHECK(plan("-a 80").err == Has{"warning: CUDA_PATH is"});
  env["CXX"] = "g++-99";
  CHECK(refusal("--backend cpu", k_exit_host) == Has{"CXX is g++-99"});
}

TEST_CASE_FIXTURE(Machine, "the first thing that decides chooses the backend") {
  CHECK(plan().text("backend") == "cpu");
  env["CUDA_PATH"] = fake_cuda(*this, "cuda").string();
  CHECK(plan("-a all").text("backend") == "cuda");
  env["ROCM_PATH"] = fake_rocm(*this, "rocm").string();
  CHECK(plan("-a all").text("backend") == "hip");
  CHECK(plan("-a all").err == Has{"the preset's first"});
  tool("nvidia-smi", "echo 8.0");
  CHECK(plan("-a all").text("backend") == "cuda");
  CHECK(plan("-a mi250").text("backend") == "hip");
  CHECK(refusal("-a mi250 --backend cuda") == Has{"not a target of the cuda backend"});
  project("one HIP");
  CHECK(plan("-a all").text("backend") == "hip");
  CHECK(plan("-a auto").text("backend") == "cuda");
  project("none CXX");
  CHECK(plan("-a auto").text("backend") == "cuda");
  CHECK(plan().text("backend") == "cpu");
  tool("nvidia-smi", "exit 1");
  CHECK(build("-a auto").out == Has{"built for: no GPU"});
  project("hidden CXX", "option(USE_CUDA \"\" OFF)");
  CHECK(refusal("-a auto", k_exit_host) == Has{"cannot detect a GPU"});
}

TEST_CASE_FIXTURE(Machine, "the compiler with its device libraries is the judge") {
  env["ROCM_PATH"] =
      fake_rocm(*this, "rocm", "gfx906 gfx90a gfx1100 gfx1399", "906 90a 1399").string();
  CHECK(refusal("-a gfx1100", k_exit_host) == Has{"HIP 6.1"});
  CHECK(refusal("-a gfx909", k_exit_host) ==
        Has{"cannot build gfx909\n  it builds: gfx906 gfx90a gfx1399"});
  CHECK(build("-a gfx1399").out == Has{"for gfx1399"});
  CHECK(plan("-a all").architectures() == Words{"gfx906", "gfx90a"});
  write("gpubuild.toml", "[defaults]\narchitecture = ['gfx90a:xnack-', 'gfx1100']");
  CHECK(plan().architectures() == Words{"gfx90a:xnack-"});
  CHECK(plan().err == Has{"note: leaving out gfx1100"});
  CHECK(plan().env("HCC_AMDGPU_TARGET") == "gfx90a:xnack-");
}

TEST_CASE_FIXTURE(Machine, "a CUDA target is refused with both versions and the way out") {
  env["CUDA_PATH"] = fake_cuda(*this, "new").string();
  CHECK(refusal("-a sm_70", k_exit_host) == Has{"CUDA 13.0"});
  CHECK(refusal("-a sm_70", k_exit_host) == Has{"CUDA 12.9 is the last"});
  CHECK(plan("-a all").variable("CMAKE_CUDA_ARCHITECTURES") ==
        "75-real;80-real;90-real;100-real;120");
  CHECK(plan("-a sm_90a").err.empty());

  env["CUDA_PATH"] = fake_cuda(*this, "old", "12.4", "sm_50 sm_90").string();
  tool("nvidia-smi", "echo 12.0");
  CHECK(refusal("-a auto", k_exit_host) ==
        Has{"install CUDA 12.8 or later and set CUDA_PATH to it, or use -a compute_90"});
}

TEST_CASE_FIXTURE(Machine, "without -a the project's own list is used, else auto") {
  env["CUDA_PATH"] = fake_cuda(*this, "cuda").string();
  tool("nvidia-smi", "echo 9.0");
  project("p CUDA");
  CHECK(plan().architectures() == Words{"sm_90"});
  project("p CUDA", "set(CMAKE_CUDA_ARCHITECTURES 50 80 CACHE STRING \"\")");
  CHECK(plan().variable("CMAKE_CUDA_ARCHITECTURES") == "(unset)");
  env["CUDAARCHS"] = "75";
  CHECK(plan().variable("CMAKE_CUDA_ARCHITECTURES") == "75");
  for (const std::string word : {"all-major", "all-major-mine", "RAPIDS", "OFF"}) {
    env["CUDAARCHS"] = word;
    CHECK(plan().variable("CMAKE_CUDA_ARCHITECTURES") == word);
  }
  CHECK(plan("-a all-major").architectures() == Words{"all-major"});
  CHECK(refusal("-a RAPIDS") == Has{"unknown architecture"});
}

TEST_CASE_FIXTURE(Machine, "doctor lists every problem with its fix") {
  CHECK(build("doctor --backend cpu").out == Has{"Ready to build"});

  write("CMakeLists.txt", "cmake_minimum_required(VERSION 99.1)\nproject(p CUDA)");
  write(".gitmodules", "[submodule \"a\"]\n\tpath = third/party\n");
  write("build/release/thesis.tex", "");
  remove_tree(root / "basics/ninja");
  const Result result = gpubuild("doctor --ninja");
  CHECK(result.status == k_exit_host);
  for (const char* part : {"the project needs 99.1", "fix: sudo apt install ninja-build",
                           "no nvcc found", "cannot detect a GPU", "third/party",
                           "fix: git submodule update --init", "thesis.tex", "5 problems"}) {
    CHECK(result.out == Has{part});
  }
  CHECK(Json::parse(gpubuild("doctor --json").out)["ready"] == false);
  CHECK(refusal("--ninja --build_dir other", k_exit_host) == Has{"ninja is not installed"});
}

TEST_CASE_FIXTURE(Machine, "doctor knows what stops a build of any kind, and what only may") {
  write(".gitmodules", "[submodule \"a\"]\n\tpath = unused\n");
  CHECK(build("doctor --backend cpu").out == Has{"warn  submodules"});
  CHECK(gpubuild("doctor --backend cpu --cmake-darg CMAKE_CXX_FLAGS=-fno-such").out ==
        Has{"-fno-such"});
  std::filesystem::last_write_time(
      path("CMakeLists.txt"),
      std::filesystem::file_time_type::clock::now() + std::chrono::hours(1));
  env["TMPDIR"] = (root / "gone").string();
  const Result result = gpubuild("doctor --backend cpu");
  CHECK(result.status == k_exit_host);
  CHECK(result.out == Has{"CMakeLists.txt is dated in the future"});
  CHECK(result.out == Has{"gone, which does not exist"});
}

TEST_CASE_FIXTURE(Machine, "without a GPU, a list that other tools read is taken") {
  env["CUDA_PATH"] = fake_cuda(*this, "cuda").string();
  env["ROCM_PATH"] = fake_rocm(*this, "rocm").string();
  env["TORCH_CUDA_ARCH_LIST"] = "5.0 8.0 9.0+PTX";
  CHECK(plan().architectures() == Words{"sm_80", "sm_90", "compute_90"});
  CHECK(plan().err == Has{"those of TORCH_CUDA_ARCH_LIST"});
  CHECK(plan("-a sm_75").env("TORCH_CUDA_ARCH_LIST") == "7.5");
  env.erase("TORCH_CUDA_ARCH_LIST");
  for (const char* name : {"AMDGPU_TARGETS", "GPU_TARGETS", "PYTORCH_ROCM_ARCH"}) {
    env[name] = "gfx906;gfx90a";
    CHECK(plan().architectures() == Words{"gfx906", "gfx90a"});
    CHECK(build("explain").out == Has{format("  {}\n", name)});
  }
  tool_printing("rocminfo", "rocminfo/mi250.txt");
  CHECK(plan().architectures() == Words{"gfx90a:xnack-"});
}

TEST_CASE_FIXTURE(Machine, "a slow rocm-sdk is waited for, and its failure is not remembered") {
  fake_rocm(*this, "sysroot/opt/rocm");
  const Path wheel = fake_rocm(*this, "wheel");
  tool("rocm-sdk", format("cat {}/answer && sleep 1.3", root));
  env["GPUBUILD_PROBE_TIMEOUT"] = "1";
  CHECK(build("-a gfx90a").err == Has{"`rocm-sdk path --root` failed"});
  write("../answer", wheel.string());
  CHECK(build("-a gfx90a").err == Has{"waiting for"});
  CHECK(rocm_root() == wheel.string());
}

TEST_CASE_FIXTURE(Machine,
                  "ROCm is made known only where that is needed, and after the user's prefixes") {
  const Path rocm = fake_rocm(*this, "sysroot/opt/rocm-6.1");
  CHECK(plan("-a gfx90a").env("ROCM_PATH") == rocm.string());
  // As in a distribution's clang, which ROCM_PATH would keep from finding them.
  tool(
      format("{}/bin/hipcc", rocm),
      format(R"(echo ' "{0}/llvm/bin/clang" "-cc1" "{0}/llvm/amdgcn/bitcode/ocml.bc"' >&2)", rocm));
  CHECK(plan("-a gfx90a").env("ROCM_PATH") == "(unset)");

  env["ROCM_PATH"] = rocm.string();
  tool("hipcc", "exit 1");
  CHECK(plan("-a gfx90a").env("PATH").starts_with(format("{}/bin:", rocm)));

  write(format("{}/lib/cmake/sibling/sibling-config.cmake", rocm), "");
  write("../mine/lib/cmake/sibling/sibling-config.cmake", "");
  for (const std::string name : {"p", "rocsparse"}) {
    project(name + " NONE", "find_package(sibling REQUIRED)");
    const std::string arguments = "-a gfx90a --target help --build_dir " + name;
    env.erase("CMAKE_PREFIX_PATH");
    CHECK(build(arguments).out == Has{format("Package sibling: {}/lib", rocm)});
    env["CMAKE_PREFIX_PATH"] = (root / "mine").string();
    CHECK(build(arguments).out == Has{format("Package sibling: {}/mine/lib", root)});
  }
}

TEST_CASE_FIXTURE(Machine, "a target's suffix needs a CMake that knows it") {
  env["CUDA_PATH"] = fake_cuda(*this, "cuda").string();
  const auto with_cmake = [&](const char* version, const char* target) {
    tool("cmake", format("echo cmake version {}", version));
    return plan(format("-a {}", target)).err;
  };
  CHECK(with_cmake("3.24.4", "sm_90a") == Has{"sm_90a needs 3.25"});
  CHECK(with_cmake("4.0.1", "sm_100f") == Has{"sm_100f needs 4.0.2"});
  CHECK(with_cmake("3.31.8", "sm_100f") == "");
}

TEST_CASE_FIXTURE(Sandbox, "under CMake 4, HIP's toolchain file defaults the oldest policies") {
  write("show.cmake", format(R"(cmake_minimum_required(VERSION 3.21)
set(CMAKE_VERSION ${{AS}})
include("{}")
message("[${{CMAKE_POLICY_VERSION_MINIMUM}}]"))",
                             source_file("toolchains/hip.cmake")));
  CHECK(shell("cmake -DAS=4.0.0 -P show.cmake").err == "[3.5]\n");
  CHECK(shell("cmake -DAS=3.31.0 -P show.cmake").err == "[]\n");
  CHECK(shell("cmake -DAS=4.0.0 -DCMAKE_POLICY_VERSION_MINIMUM=3.10 -P show.cmake").err ==
        "[3.10]\n");
}

}  // namespace gpubuild::test
