#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

struct Checkout : Sandbox {
  Checkout() {
    project("rocblas NONE");
    write("toolchain-linux.cmake", "");
  }
};

}  // namespace

TEST_CASE_FIXTURE(Checkout, "the test sets are those of the library's own rtest.xml") {
  const TextMap endings{{"smoke", R"("--yaml" "rocblas_smoke.yaml" "--gtest_filter=*"))"},
                        {"psdb", R"("--gtest_filter=*quick*:*pre_checkin*-*known_bug*"))"},
                        {"osdb", R"("--gtest_filter=*nightly*-*known_bug*"))"}};
  for (const auto& [set, ending] : endings) {
    const std::string test = plan("--test --test-set " + set).step("test")["before"][0][4];
    CHECK(test.ends_with(ending));
  }
}

TEST_CASE_FIXTURE(Checkout, "without flags") {
  TextMap variables = plan().variables();
  std::erase_if(variables, [](const auto& entry) { return entry.first.starts_with("GPUBUILD_"); });
  variables.erase("CMAKE_PROJECT_INCLUDE_BEFORE");
  variables.erase("CMAKE_EXPORT_COMPILE_COMMANDS");
  const TextMap expected{{"BUILD_FILE_REORG_BACKWARD_COMPATIBILITY", "OFF"},
                         {"BUILD_WITH_HIPBLASLT", "ON"},
                         {"CMAKE_BUILD_TYPE", "Release"},
                         {"CMAKE_INSTALL_PREFIX", path("build/release/rocblas-install").string()},
                         {"CMAKE_PREFIX_PATH", "/opt/rocm"},
                         {"CMAKE_TOOLCHAIN_FILE", path("toolchain-linux.cmake").string()},
                         {"CPACK_PACKAGING_INSTALL_PREFIX", "/opt/rocm"},
                         {"CPACK_SET_DESTDIR", "OFF"},
                         {"GPU_TARGETS", "all"},
                         {"ROCM_DIR", "/opt/rocm"},
                         {"ROCM_PATH", "/opt/rocm"},
                         {"Tensile_CODE_OBJECT_VERSION", "default"},
                         {"Tensile_CPU_THREADS", "8"},
                         {"Tensile_LAZY_LIBRARY_LOADING", "ON"},
                         {"Tensile_LIBRARY_FORMAT", "msgpack"},
                         {"Tensile_LOGIC", "asm_full"},
                         {"Tensile_SEPARATE_ARCHITECTURES", "ON"}};
  CHECK(Json(variables) == Json(expected));
}

TEST_CASE_FIXTURE(Checkout, "each flag sets its variable") {
  const std::array<std::string, 3> rows[] = {
      {"--address-sanitizer", "BUILD_ADDRESS_SANITIZER", "ON"},
      {"-b dev", "tensile_tag", "dev"},
      {"-c", "BUILD_CLIENTS_SAMPLES", "ON"},
      {"-c --build_dir out", "BUILD_DIR", path("out").string()},
      {"--clients_no_fortran", "BUILD_FORTRAN_CLIENTS", "(unset)"},
      {"--clients-only --clients_no_fortran", "BUILD_FORTRAN_CLIENTS", "OFF"},
      {"--clients-only", "ROCBLAS_LIBRARY_DIR", "/opt/rocm"},
      {"--clients-only --library-path lib", "ROCBLAS_LIBRARY_DIR", path("lib").string()},
      {"--ci_labels \"'gfx12;noTensile'\"", "BUILD_WITH_TENSILE", "OFF"},
      {"--ci_labels noTensile", "Tensile_LOGIC", "(unset)"},
      {"-k --codecoverage", "BUILD_CODE_COVERAGE", "ON"},
      {"-f me", "tensile_fork", "me"},
      {"-l ''", "Tensile_LOGIC", "(unset)"},
      {"--no-lazy-library-loading", "Tensile_LAZY_LIBRARY_LOADING", "OFF"},
      {"--no_hipblaslt", "BUILD_WITH_HIPBLASLT", "OFF"},
      {"--hipblaslt_path /lt", "hipblaslt_path", "/lt"},
      {"--merge-architectures", "Tensile_SEPARATE_ARCHITECTURES", "OFF"},
      {"--no-offload-compress", "BUILD_OFFLOAD_COMPRESS", "OFF"},
      {"-r", "CMAKE_SHARED_LINKER_FLAGS",
       "-Wl,--enable-new-dtags -Wl,--rpath,/opt/rocm/lib:/opt/rocm/lib64"},
      {"-r", "ROCM_DISABLE_LDCONFIG", "ON"},
      {"--legacy-include-dir", "BUILD_FILE_REORG_BACKWARD_COMPATIBILITY", "ON"},
      {"--run_header_testing", "RUN_HEADER_TESTING", "ON"},
      {"-s", "BUILD_SHARED_LIBS", "OFF"},
      {"-t /t", "Tensile_TEST_LOCAL_PATH", "/t"},
      {"--upgrade_tensile_venv_pip", "TENSILE_VENV_UPGRADE_PIP", "ON"},
      {"-u 4.40", "TENSILE_VERSION", "4.40"},
      {"-X", "CONFIG_NO_COMPILER_CHECKS", "ON"},
      {"--prefix /p", "CMAKE_INSTALL_PREFIX", "/p"},
  };
  for (const auto& row : rows) CHECK_MESSAGE(plan(row[0]).variable(row[1]) == row[2], row[0]);
}

TEST_CASE_FIXTURE(Checkout, "the steps follow the flags") {
  CHECK(plan().steps() == Words{"configure", "build", "install"});
  CHECK(plan("-i").steps() == Words{"configure", "build", "install", "package"});
  CHECK(plan("-i -d --cleanup --install_invoked").steps() ==
        Words{"configure", "build", "install"});
  CHECK(plan("--clients-only").steps() == Words{"configure", "build"});
  CHECK(plan("--target one").steps() == Words{"configure", "build"});
  CHECK(plan("-k").text("build_dir") == path("build/release-debug").string());
  CHECK(plan("-v").argv("build").back() == "VERBOSE=1");
}

TEST_CASE_FIXTURE(Checkout, "the sanitizer warns of targets without xnack+") {
  CHECK(plan("--address-sanitizer -a 'gfx90a:xnack+;gfx942'").err ==
        Has{"device code for gfx942 goes uninstrumented"});
  CHECK(plan("--address-sanitizer -a gfx90a:xnack+").err != Has{"uninstrumented"});
}

TEST_CASE_FIXTURE(Checkout, "a Windows host") {
  write("../host.json", R"({"os": {"family": "windows"}, "cores": 96, "memory_bytes": 549755813888,
                            "gpus": [{"vendor": "amd", "architecture": "gfx1100"}]})");
  env["HIP_PATH"] = R"(C:\Program Files\AMD\ROCm)";
  const Plan windows = plan("--host-file ../host.json -a auto");
  CHECK(windows.argv("build") == Words{"ninja", "-j61"});
  CHECK(windows.architectures() == Words{"gfx1100"});
  CHECK(windows.variable("ROCM_PATH") == "C:/Program Files/AMD/ROCm");
  CHECK(windows.variable("CMAKE_INSTALL_PREFIX") == "C:/hipSDK");
  CHECK(windows.variable("CPACK_PACKAGING_INSTALL_PREFIX").empty());
  CHECK(windows.variable("CMAKE_TOOLCHAIN_FILE") == Has{"/toolchain-windows.cmake"});
  CHECK(refusal("--host-file ../host.json") == Has{"add --dry-run"});
}

TEST_CASE_FIXTURE(Checkout, "--test_ abbreviates --test_local_path, and --test runs the tests") {
  make_folder(root / "tensile");
  const Plan planned = plan(format("--test --test_ {}/tensile", root));
  CHECK(planned.variable("Tensile_TEST_LOCAL_PATH") == (root / "tensile").string());
  CHECK(contains(planned.steps(), "test"));
}

}  // namespace gpubuild::test
