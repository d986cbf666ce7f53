#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

// Arguments, and what they give: "NAME=value", "NAME=(unset)" or "env NAME=value", separated by
// '|'.
using Rows = std::vector<std::pair<const char*, const char*>>;

void check_preset(const std::string& project, const Rows& rows) {
  Sandbox box;
  box.project(project + " NONE");
  box.write("toolchain-linux.cmake", "");
  for (const auto& row : rows) {
    const Plan plan = box.plan(row.first);
    REQUIRE(plan.text("preset") == lower(project));
    for (const std::string& expectation : split(row.second, "|")) {
      const std::string name(split_once(expectation, "=").first);
      const std::string value =
          name.starts_with("env ") ? plan.env(name.substr(4)) : plan.variable(name);
      CHECK_MESSAGE(
          format("{}={}", name, replace_all(value, box.dir.string(), "$PWD")) == expectation,
          format("{} {}", project, row.first));
    }
  }

  // What every one of them gains.
  box.tool_printing("rocminfo", "rocminfo/two_dgpus.txt");
  const Plan gained = box.plan("-a auto --ci_gfx gfx1100 --ci_labels other -j 3 -g");
  CHECK(gained.architectures() == Words{"gfx1100"});
  CHECK(gained.jobs() == 3);
  CHECK(gained.variable("CMAKE_BUILD_TYPE") == "Debug");
  CHECK(gained.variable("ROCM_PATH") == "/opt/rocm");
}

}  // namespace

TEST_CASE("hipblas") {
  check_preset(
      "hipblas",
      {{"", "CUSTOM_TARGET=host|BUILD_WITH_SOLVER=ON|GPU_TARGETS=(unset)|env HIP_PLATFORM=amd|"
            "CMAKE_INSTALL_PREFIX=$PWD/build/release/hipblas-install"},
       {"-c -n -s",
        "BUILD_CLIENTS_TESTS=ON|LINK_BLIS=ON|BUILD_WITH_SOLVER=OFF|BUILD_SHARED_LIBS=OFF"},
       {"--clients-only --library-path /l",
        "SKIP_LIBRARY=ON|HIPBLAS_LIBRARY_DIR=/l|BUILD_DIR=$PWD/build"},
       {"--cuda --cudapath /c", "env HIP_PLATFORM=nvidia|env CUDA_BIN_PATH=/c|ROCM_PATH=/opt/rocm"},
       {"-a sm_80", "env HIP_PLATFORM=nvidia"},
       {"--no-hip-clang --rocblas-path /b", "CMAKE_CXX_COMPILER=g++|CUSTOM_ROCBLAS=/b"},
       {"--skip_ld_conf_entry", "ROCM_DISABLE_LDCONFIG=ON"}});
}

TEST_CASE("hipblaslt") {
  check_preset(
      "hipblaslt",
      {{"", "GPU_TARGETS=all|HIPBLASLT_ENABLE_CLIENT=OFF|TENSILELITE_BUILD_PARALLEL_LEVEL=8|"
            "CMAKE_INSTALL_PREFIX=$PWD/hipblaslt-install|TENSILELITE_ASM_DEBUG=(unset)"},
       {"-c --cpu-ref-lib lapack -k",
        "HIPBLASLT_ENABLE_CLIENT=(unset)|HIPBLASLT_ENABLE_BLIS=OFF|TENSILELITE_ASM_DEBUG=ON"},
       {"-n -l logic", "HIPBLASLT_ENABLE_DEVICE=OFF|HIPBLASLT_LIBLOGIC_PATH=$PWD/logic"},
       {"--static --gprof",
        "HIPBLASLT_BUILD_SHARED_LIBS=OFF|BUILD_SHARED_LIBS=(unset)|CMAKE_CXX_FLAGS=-pg"},
       {"--no-msgpack --skip-rocroller --relocatable",
        "HIPBLASLT_ENABLE_YAML=ON|HIPBLASLT_ENABLE_ROCROLLER=OFF|CMAKE_INSTALL_PREFIX=/opt/rocm"}});
}

TEST_CASE("rocsolver") {
  check_preset(
      "rocsolver",
      {{"-a all", "AMDGPU_TARGETS=(unset)"},
       {"-a 'gfx90a;gfx942' -n", "AMDGPU_TARGETS=gfx90a;gfx942|OPTIMAL=OFF"},
       {"--clients-only", "BUILD_LIBRARY=OFF|BUILD_TESTING=ON|BUILD_CLIENTS_EXTRA_TESTS=ON"},
       {"--rocblas_dir /b --rocsparse-path s",
        "rocblas_DIR=/b|env rocblas_DIR=/b|rocsparse_DIR=$PWD/s/lib/cmake/rocsparse"},
       {"--no-sparse --libfmt --ci_labels --ci_gfx", "BUILD_WITH_SPARSE=OFF|USE_FMT_LIB=ON"},
       {"--lib_dir /l --install_dir /i",
        "CMAKE_INSTALL_PREFIX=/l|CPACK_PACKAGING_INSTALL_PREFIX=/i"}});
}

TEST_CASE("hipsolver") {
  check_preset(
      "hipsolver",
      {{"", "USE_CUDA=OFF"},
       {"--use-cuda", "USE_CUDA=ON"},
       {"-p /x --hipblas-path /h", "CMAKE_PREFIX_PATH=/x;/opt/rocm|BUILD_HIPBLAS_TESTS=ON"},
       {"--sparse --no-sparse -s rocsolver6",
        "BUILD_WITH_SPARSE=ON|BUILD_HIPSPARSE_TESTS=OFF|BUILD_SHARED_LIBS=(unset)"}});
}

TEST_CASE("rocsparse and hipsparse") {
  check_preset("rocsparse",
               {{"", "GPU_TARGETS=(unset)|BUILD_WITH_ROCBLAS=ON|BUILD_WITH_OFFLOAD_COMPRESS=ON"},
                {"-n -m --memstat",
                 "BUILD_WITH_ROCBLAS=OFF|BUILD_WITH_OFFLOAD_COMPRESS=OFF|BUILD_MEMSTAT=ON"},
                {"--clients-only --matrices-dir m",
                 "BUILD_CLIENTS_ONLY=ON|BUILD_CLIENTS_SAMPLES=ON|CMAKE_MATRICES_DIR=$PWD/m"}});
  check_preset("hipsparse", {{"", "USE_CUDA=OFF|BUILD_TESTING=OFF|ROCSPARSE_PATH=(unset)"},
                             {"--cuda -o", "USE_CUDA=ON|BUILD_CLIENTS_ONLY=ON"},
                             {"--static --rocsparse-path /s",
                              "CMAKE_EXE_LINKER_FLAGS=-no-pie|CUSTOM_ROCSPARSE=/s"}});
}

TEST_CASE("rocfft and hipfft") {
  check_preset(
      "rocfft",
      {{"-c", "BUILD_CLIENTS=ON|BUILD_CLIENTS_TESTS=(unset)|GPU_TARGETS=(unset)"},
       {"-a gfx90a --gen_pattern pow2 pow3", "GPU_TARGETS=gfx90a|GENERATOR_PATTERN=pow2,pow3"},
       {"-a sm_80", "USE_CUDA=ON|CUDA_ARCH=sm_80"}});
  check_preset(
      "hipfft",
      {{"-a gfx90a", "GPU_TARGETS=gfx90a|CMAKE_INSTALL_PREFIX=$PWD/build/release/hipfft-install"},
       {"--backend cuda", "BUILD_WITH_LIB=CUDA"}});
}

TEST_CASE("the RAND and PRIM group") {
  check_preset("rocRAND", {{"-c", "AMDGPU_TARGETS=all|BUILD_TEST=ON|BUILD_BENCHMARK=ON|rocrand_"
                                  "EXPORTS=1|CMAKE_INSTALL_PREFIX=(unset)"},
                           {"-g --codecoverage", "CODE_COVERAGE=ON|BUILD_CODE_COVERAGE=(unset)"}});
  check_preset("hipRAND", {{"--rocrand-path /r", "ROCRAND_PATH=/r"},
                           {"--backend cuda", "BUILD_WITH_LIB=CUDA|AMDGPU_TARGETS=(unset)"}});
  check_preset("rocprim",
               {{"-t", "BUILD_TEST=ON|BUILD_BENCHMARK=(unset)"},
                {"-c --no-offload-compress", "BUILD_EXAMPLE=ON|BUILD_OFFLOAD_COMPRESS=OFF"}});
  check_preset(
      "hipcub",
      {{"-b -r", "BUILD_BENCHMARK=ON|CMAKE_SKIP_INSTALL_RPATH=ON|CMAKE_INSTALL_PREFIX=/opt/rocm"},
       {"-a 80", "CMAKE_CUDA_ARCHITECTURES=80"}});
  check_preset("rocthrust",
               {{"-a gfx90a -t",
                 "AMDGPU_TARGETS=gfx90a|BUILD_TEST=ON|CPACK_INCLUDE_TOPLEVEL_DIRECTORY=OFF"}});
}

TEST_CASE("rocalution") {
  check_preset(
      "rocalution",
      {{"", "SUPPORT_HIP=ON|SUPPORT_MPI=(unset)|GPU_TARGETS=(unset)"},
       {"--host --no-openmp --mpi on",
        "SUPPORT_HIP=OFF|SUPPORT_OMP=OFF|SUPPORT_MPI=ON|ROCALUTION_MPI_DIR=(unset)"},
       {"-k --codecoverage --mpi /m",
        "CMAKE_BUILD_TYPE=RelWithDebInfo|BUILD_SUPPORT_COMPLEX=OFF|ROCALUTION_MPI_DIR=/m"}});
}

TEST_CASE("what a library cannot do is refused") {
  Sandbox box;
  box.project("p NONE");
  CHECK(box.refusal("--preset hipblas --cuda -s") == Has{"static library with CUDA"});
  CHECK(box.refusal("--preset rocthrust --backend cuda") == Has{"no cuda backend"});
  CHECK(box.refusal("--preset hipblaslt --gprof") == Has{"add --static"});
  CHECK(box.refusal("--preset rocfft -a sm_80,sm_90") == Has{"one CUDA architecture"});
}

}  // namespace gpubuild::test
