// The ROCm presets on checkouts that look like those of particular releases.
#include "gpubuild/base/os/system.hpp"
#include "stand_ins.hpp"

namespace gpubuild::test {
namespace {

const Words k_libraries =
    split("rocblas hipblas hipblaslt rocsolver hipsolver rocsparse hipsparse rocfft hipfft rocrand "
          "hiprand rocprim hipcub rocthrust rocalution");
constexpr const char* k_classic_hipblaslt = "option( BUILD_WITH_TENSILE \"Kernels\" ON )";

struct Release : Sandbox {
  void checkout(const std::string& library, const std::string& version = "",
                const std::string& body = "") const {
    project(library + " NONE",
            version.empty() ? body : format("set ( VERSION_STRING \"{}\" )\n{}", version, body));
    write("toolchain-linux.cmake", "");
  }

  // `expected` holds "NAME=value" or "NAME=(unset)", separated by '|'.
  void check(const std::string& arguments, const std::string& expected) const {
    const Plan made = plan(arguments);
    Words found;
    for (const std::string& expectation : split(expected, "|")) {
      const std::string name(split_once(expectation, "=").first);
      found.push_back(
          format("{}={}", name, replace_all(made.variable(name), dir.string(), "$PWD")));
    }
    CHECK_MESSAGE(join(found, "|") == expected, format("{} {}", made.text("preset"), arguments));
  }

  // A project's own file can read what the preset needs.
  std::string needs(const std::string& arguments = "") const {
    write("gpubuild.toml", "format = 1\n[cmake]\nNEEDS = \"{join(build.needs, ' ')}\"\n");
    return plan(arguments).variable("NEEDS");
  }
};

}  // namespace

TEST_CASE_FIXTURE(Release, "named targets reach both variables of every library") {
  for (const std::string& library : k_libraries) {
    checkout(library);
    check("-a gfx90a,gfx1030", "AMDGPU_TARGETS=gfx90a;gfx1030|GPU_TARGETS=gfx90a;gfx1030");
  }
}

TEST_CASE_FIXTURE(Release, "`all` goes only to a variable that knows it") {
  for (const char* library : {"rocsparse", "rocthrust", "hiprand", "rocfft", "rocsolver"}) {
    checkout(library);
    check("", "AMDGPU_TARGETS=(unset)|GPU_TARGETS=(unset)");
  }
  for (const char* library : {"rocrand", "rocprim", "hipcub"}) {
    checkout(library);
    check("", "AMDGPU_TARGETS=all|GPU_TARGETS=(unset)");
  }
  checkout("rocblas", "4.3.0");
  check("", "AMDGPU_TARGETS=all|GPU_TARGETS=(unset)");
  checkout("rocblas", "4.4.0");
  check("", "AMDGPU_TARGETS=(unset)|GPU_TARGETS=all");
}

TEST_CASE_FIXTURE(Release, "the flags of older scripts") {
  for (const std::string& library : k_libraries) {
    checkout(library);
    check("--rm-legacy-include-dir --skip_ld_conf_entry True",
          "BUILD_FILE_REORG_BACKWARD_COMPATIBILITY=OFF|ROCM_DISABLE_LDCONFIG=ON");
  }
  check("--skip_ld_conf_entry=false",
        "ROCM_DISABLE_LDCONFIG=(unset)|BUILD_FILE_REORG_BACKWARD_COMPATIBILITY=(unset)");
  const std::array<const char*, 3> rows[] = {
      {"rocblas", "-o V2 --no-merge-files",
       "Tensile_CODE_OBJECT_VERSION=V2|Tensile_MERGE_FILES=OFF"},
      {"hipblas", "-p /x -c --cpu_ref_lib lapack", "CMAKE_PREFIX_PATH=/x;/opt/rocm|LINK_BLIS=OFF"},
      {"hipblas", "--address-sanitizer True", "BUILD_ADDRESS_SANITIZER=ON"},
      {"hipblas", "--address-sanitizer -g", "BUILD_ADDRESS_SANITIZER=ON"},
      {"rocsparse", "--without-rocblas --rocprim_dir /p", "BUILD_WITH_ROCBLAS=OFF|rocprim_DIR=/p"},
      {"rocfft", "-t --gen-group-num 9", "ROCFFT_BUILD_OFFLINE_TUNER=ON|GENERATOR_GROUP_NUM=9"},
      {"rocfft", "--solmap-folder m --system-sqlite",
       "ROCFFT_SOLUTION_MAP_DIR=$PWD/m|SQLITE_USE_SYSTEM_PACKAGE=ON"},
      {"rocrand", "--no-hiprand", "BUILD_HIPRAND=OFF"},
  };
  for (const auto& [library, arguments, expected] : rows) {
    checkout(library);
    check(arguments, expected);
  }
}

TEST_CASE_FIXTURE(Release, "a flag that means nothing changes nothing") {
  const std::pair<const char*, const char*> rows[] = {
      {"rocblas", "--rmake_invoked --rocm_dev 5.3.0"},
      {"hipblas", "--hip-clang --rmake_invoked"},
      {"hipblaslt", "--hip-clang -f me -b next --merge-files --msgpack"},
      {"hipsolver", "-n --no-hip-clang"},
      {"hipsparse", "-b 2.3 --rocm_dev 5.3.0 --cpu_ref_lib blis"},
      {"rocalution", "--rocprim_dir /p"},
      {"rocthrust", "--hip-clang --deps_dir deps"},
  };
  for (const auto& [library, arguments] : rows) {
    checkout(library);
    CHECK(plan(arguments).argv("configure") == plan().argv("configure"));
  }
}

TEST_CASE_FIXTURE(Release, "a flag that would download is refused, with the way out") {
  checkout("p");
  CHECK(refusal("--preset rocsolver --docs") == Has{"./install.sh --docs"});
  CHECK(refusal("--preset hipsolver --docs") == Has{"./install.sh --docs"});
  CHECK(refusal("--preset hipblas --installcuda") == Has{"install it yourself"});
  CHECK(refusal("--preset hipblas --installcudaversion 12.4") == Has{"install it yourself"});
  CHECK(refusal("--preset rocblas --use-cuda") == Has{"build hipBLAS with --cuda"});
}

TEST_CASE_FIXTURE(Release, "rocBLAS's variables follow its version") {
  checkout("rocblas", "2.45.0");
  check("", "Tensile_CODE_OBJECT_VERSION=V3|BUILD_WITH_HIPBLASLT=(unset)");
  checkout("rocblas", "2.47.0");
  check("", "Tensile_CODE_OBJECT_VERSION=default");
  check("--project-version 4.3", "BUILD_WITH_HIPBLASLT=ON");
}

TEST_CASE_FIXTURE(Release, "the clients link BLIS only if it is there") {
  checkout("rocblas", "2.45.0");
  check("-c", "LINK_BLIS=OFF");
  check("-c --cpu_ref_lib blis", "LINK_BLIS=ON");
  checkout("hipblas", "0.52.0");
  check("-c", "LINK_BLIS=OFF");
  write("build/deps/blis/lib/libblis.a", "");
  check("-c", "LINK_BLIS=ON");
  checkout("rocblas", "4.4.0");
  check("-c", "LINK_BLIS=ON");
  check("-c --cpu_ref_lib lapack", "LINK_BLIS=OFF");
}

TEST_CASE_FIXTURE(Release, "-d installs ROCm SMI for the clients of rocBLAS") {
  checkout("rocblas", "4.2.1");
  write("clients/cmake/FindROCmSMI.cmake", "");
  env["ROCM_PATH"] = fake_rocm(*this, "rocm").string();
  tool("apt-get", "");
  tool("dpkg-query", "exit 1");
  CHECK(plan("-d -c").json.dump() == Has{"rocm-smi-lib"});
  CHECK(plan("-d").json.dump() != Has{"rocm-smi-lib"});
  write("../rocm/include/rocm_smi/rocm_smi.h", "");
  CHECK(plan("-d -c").json.dump() != Has{"rocm-smi-lib"});
}

TEST_CASE_FIXTURE(Release, "hipBLASLt before its CMake was rewritten") {
  checkout("hipblaslt", "0.10.0", k_classic_hipblaslt);
  check("", "GPU_TARGETS=(unset)|HIPBLASLT_ENABLE_CLIENT=(unset)|Tensile_CPU_THREADS=8|"
            "Tensile_CODE_OBJECT_VERSION=default|Tensile_LIBRARY_FORMAT=msgpack|"
            "CMAKE_INSTALL_PREFIX=$PWD/build/release/hipblaslt-install");
  check("-n", "BUILD_WITH_TENSILE=OFF|HIPBLASLT_ENABLE_DEVICE=(unset)|Tensile_CPU_THREADS=(unset)");
  check("-c --cpu_ref_lib lapack --static",
        "BUILD_CLIENTS_TESTS=ON|LINK_BLIS=OFF|BUILD_SHARED_LIBS=OFF");
  check("-l asm_lite -o V5 -t t -u 4.33.0 --no-msgpack --no-merge-files",
        "Tensile_LOGIC=asm_lite|Tensile_CODE_OBJECT_VERSION=V5|Tensile_TEST_LOCAL_PATH=$PWD/t|"
        "TENSILE_VERSION=4.33.0|Tensile_LIBRARY_FORMAT=yaml|Tensile_MERGE_FILES=OFF");
  check("-k --keep-build-tmp --logic-yaml-filter 'a/*' --enable-tensile-marker",
        "Tensile_ASM_DEBUG=ON|Tensile_KEEP_BUILD_TMP=ON|Tensile_LOGIC_FILTER=a/*|"
        "Tensile_ENABLE_MARKER=ON");
  check("--legacy_hipblas_direct --disable-hipblaslt-marker",
        "LEGACY_HIPBLAS_DIRECT=ON|HIPBLASLT_ENABLE_MARKER=OFF");
  write("library/src/amd_detail/rocblaslt/src/Tensile/Logic/asm_full/navi/a.yaml", "");
  check("-l asm_full/navi", "Tensile_LOGIC=asm_full/navi");
  checkout("hipblaslt", "0.6.0", k_classic_hipblaslt);
  check("", "Tensile_CODE_OBJECT_VERSION=V3");
}

TEST_CASE_FIXTURE(Release, "a variable that was renamed is passed by the name in the checkout") {
  checkout("rocthrust", "", "option(BUILD_BENCHMARKS \"Benchmarks\" OFF)");
  check("-c", "BUILD_BENCHMARKS=ON|BUILD_BENCHMARK=(unset)");
  checkout("rocthrust", "", "option(BUILD_BENCHMARK \"Benchmarks\" OFF)");
  check("-c", "BUILD_BENCHMARKS=(unset)|BUILD_BENCHMARK=ON");
  checkout("hipcub", "", "option(DEPENDENCIES_FORCE_DOWNLOAD \"Download\" OFF)");
  check("-d --install_invoked",
        "DEPENDENCIES_FORCE_DOWNLOAD=ON|EXTERNAL_DEPS_FORCE_DOWNLOAD=(unset)");
  checkout("hipblas", "2.0.0");
  check("--cuda", "USE_CUDA=ON");
  checkout("hipblas", "2.1.0");
  check("--cuda", "USE_CUDA=(unset)");
  checkout("rocsolver", "3.19.0");
  check("", "ROCSOLVER_EMBED_FMT=ON");
}

TEST_CASE_FIXTURE(Release, "the RAND libraries and hipCUB take CUDA targets as plain numbers") {
  for (const char* library : {"rocrand", "hiprand", "hipcub"}) {
    checkout(library);
    check("-a sm_80,8.6+PTX", "NVGPU_TARGETS=80;86|AMDGPU_TARGETS=(unset)");
    CHECK(plan("-a sm_80").env("CXX") == "g++");
  }
}

TEST_CASE_FIXTURE(Release, "the libraries are shown a distribution's FindHIP.cmake") {
  env["ROCM_PATH"] = fake_rocm(*this, "rocm").string();
  write("../rocm/lib/x86_64-linux-gnu/cmake/hip/FindHIP.cmake", "");
  for (const char* library : {"hipfft", "rocalution"}) {
    checkout(library);
    check("", format("CMAKE_MODULE_PATH={}/rocm/lib/x86_64-linux-gnu/cmake/hip", root));
    check("", format("HIP_ROOT_DIR={}/rocm", root));
  }
  check("--host", "CMAKE_MODULE_PATH=(unset)");
}

TEST_CASE_FIXTURE(Release, "an old checkout lacks nothing that a bare run insists on") {
  project("hipblas NONE");
  CHECK(plan().err != Has{"toolchain file"});
  checkout("rocrand");
  check("", "BUILD_HIPRAND=(unset)");
  make_folder(path("hipRAND"));
  check("", "BUILD_HIPRAND=OFF");
  CHECK(plan().err == Has{"git submodule update --init"});
  write("hipRAND/CMakeLists.txt", "");
  check("", "BUILD_HIPRAND=(unset)");
}

TEST_CASE_FIXTURE(Release, "each library needs what its release and the options require") {
  write("clients/cmake/FindROCmSMI.cmake", "");
  const std::array<const char*, 4> rows[] = {
      {"rocblas", "2.45.0", "-c", "GTest cblas"},
      {"rocblas", "4.3.0", "-c", "hipblaslt GTest rocm_smi"},
      {"rocblas", "4.3.0", "-n", ""},
      {"hipblas", "0.52.0", "-n", "rocblas"},
      {"hipblas", "2.3.0", "", "rocblas rocsolver hipblas-common"},
      {"hipblas", "2.2.0", "--cuda", ""},
      {"hipblaslt", "0.8.0", "", "hipblas"},
      {"hipblaslt", "0.10.0", "", "hipblas-common"},
      {"rocsolver", "3.19.0", "", "rocblas fmt"},
      {"rocsolver", "3.26.0", "", "rocblas fmt rocprim rocsparse"},
      {"rocsolver", "3.27.0", "--rocblas-path /b", "fmt rocprim"},
      {"hipsolver", "2.3.0", "--sparse", "rocblas rocsolver rocsparse"},
      {"rocsparse", "", "-c", "rocprim GTest"},
      {"hipsparse", "", "", "rocsparse"},
      {"hipsparse", "", "--cuda", ""},
      {"rocfft", "1.0.18", "-c", ""},
      {"rocfft", "1.0.31", "-c", "hiprand"},
      {"hipfft", "", "", "rocfft"},
      {"hiprand", "", "", "rocrand"},
      {"rocthrust", "", "-c", ""},
      {"rocalution", "", "", "rocblas rocsparse rocprim rocrand"},
      {"rocalution", "", "--host", ""},
  };
  for (const auto& row : rows) {
    checkout(row[0], row[1]);
    CHECK_MESSAGE(needs(row[2]) == row[3], format("{} {} {}", row[0], row[1], row[2]));
  }
}

}  // namespace gpubuild::test
