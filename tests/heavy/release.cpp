#include "gpubuild/base/shell_words.hpp"
#include "servers.hpp"
#include "stacks.hpp"

namespace gpubuild::test {
namespace {

void copy_stack(const Sandbox& box) {
  REQUIRE(
      box.shell(format("tar -C '{}' --exclude=build -c . | tar -x", source_file("examples/stack")))
          .status == 0);
}

std::string field_of(const Sandbox& box, const std::string& packages, const char* field) {
  return std::string(trim(box.shell(format("dpkg-deb -f {} {}", packages, field)).out));
}

}  // namespace

TEST_CASE_FIXTURE(
    Sandbox, "a pipeline: a job for each GPU, the fat job from their parts, and tests elsewhere") {
  NEEDS("ccache redis-server redis-cli hipcc dpkg");
  use_real_tools();
  const Redis redis(*this);
  env["GPUBUILD_REMOTE_CACHE"] = redis.url();
  // Each on a machine of its own.
  const auto run_job = [&](const Json& job) {
    make_folder(dir = root / job["name"].get<std::string>());
    copy_example();
    env["CCACHE_DIR"] = (dir / ".ccache").string();
    return Json::parse(build(shell_join(job["args"]) + " --json").out);
  };
  copy_example();
  const Json matrix = Json::parse(
      build("matrix -c --ninja --package=deb --fat --json -a gfx906,gfx90a,gfx1030").out);
  REQUIRE(matrix["include"].size() == 3);
  for (const Json& job : matrix["include"]) {
    run_job(job);
    const std::string name = job["name"];
    CHECK(exists(format("build/release/tinyblas-1.0.0-Linux-{}.deb", name)));
    CHECK(field_of(*this, "build/release/*.deb", "Package") == "tinyblas-" + name);
    CHECK(field_of(*this, "build/release/*.deb", "Conflicts") == "tinyblas");
  }
  const Json fat = run_job(matrix["fat"]);
  CHECK(fat["built_architectures"].size() == 3);
  CHECK(fat["gpus"].size() == 3);
  for (const Json& gpu : fat["gpus"]) CHECK(gpu["compiled"] == 0);
  CHECK(field_of(*this, "build/release/*.deb", "Package") == "tinyblas");
  for (const Json verdict = Json::parse(build("verify --json").out);
       const Json& bytes : verdict["files"][0]["bytes"])
    CHECK(bytes > 1000);

  for (const char* name : {"nvcc", "hipcc", "c++", "cmake", "ninja", "rocminfo"})
    tool(name, "exit 1");
  remove_tree(root / "home/.cache");
  tool("nvidia-smi", "echo 7.5");
  const std::string warned = shell("gpubuild test 2>&1").out;
  CHECK(warned.starts_with("gpubuild: warning: the build holds code for "));
  CHECK(warned == Has{"this machine has sm_75"});
  tool("amdgpu-arch", "echo gfx1103; echo gfx90a; echo gfx90a");
  CHECK(build("test --tests-per-gpu 1").err != Has{"warning"});
  CHECK(read("build/release/test-results.xml") == Has{"tinyblas-test"});
  CHECK(build("test --tests-per-gpu 1 --dry-run").out == Has{"_VISIBLE_DEVICES=1,2 "});
}

TEST_CASE_FIXTURE(Sandbox,
                  "the example stack builds for each vendor, and its packages name their needs") {
  NEEDS("hipcc nvcc dpkg rpmbuild");
  use_real_tools();
  copy_stack(*this);
  for (const std::string target : {"sm_80", "gfx90a"}) {
    const Json result =
        Json::parse(build("-c --ninja --test --package=deb,rpm --json -a " + target).out);
    for (const Json& member : result["members"])
      CHECK(member["built_architectures"] == Json{target});
    build("verify");
  }
  const std::string depends = field_of(*this, "build/tinysolver/release/*.deb", "Depends");
  const std::string needs = shell("rpm -qpR build/tinysolver/release/*.rpm").out;
  for (const char* member : {"tinyprim", "tinysparse"}) {
    CHECK(depends == Has{format("{} (>= 1.0.0)", member)});
    CHECK(needs == Has{format("{} >= 1.0.0", member)});
  }
  for (const char* library : {"libamdhip64", "libstdc++"}) {
    CHECK(depends == Has{library});
    CHECK(needs == Has{library});
  }
  CHECK(shell("rpm -qp --provides build/tinysparse/release/*.rpm").out ==
        Has{"libtinysparse.so.1"});
}

TEST_CASE_FIXTURE(Stacks, "a package has no member's stage in its RPATH, and needs that member") {
  NEEDS("dpkg objdump");
  use_real_tools();
  three("[cmake]\nCMAKE_INSTALL_RPATH_USE_LINK_PATH = true\n"
        "CMAKE_INSTALL_RPATH = '$ORIGIN/../lib;{binary_dir};/opt/vendor/lib'");
  write("top/CMakeLists.txt",
        read("top/CMakeLists.txt") + "set(CPACK_DEBIAN_PACKAGE_DEPENDS mine)\ninclude(CPack)\n");
  build("--ninja --package=deb,tgz --package-suffix X_1");
  CHECK(field_of(*this, "build/mid/release/mid-1.0-Linux-X_1.deb", "Depends") ==
        Has{"base-x-1 (>= 1.0)"});
  CHECK(field_of(*this, "build/top/release/*.deb", "Depends") == "mine, mid-x-1 (>= 1.0)");
  for (const char* unpack :
       {"dpkg -x build/mid/release/*.deb ../x", "tar xf build/mid/release/*-X_1.tar.gz -C ../x"}) {
    const Result headers =
        shell(format("rm -rf ../x; mkdir ../x; {}; objdump -p ../x/*/lib/libmid.so", unpack));
    CHECK(headers.out ==
          Has{format(" $ORIGIN/../lib:{}:/opt/vendor/lib\n", path("build/mid/release"))});
  }
  build("--ninja --package=deb");
  CHECK(field_of(*this, "build/mid/release/mid-1.0-Linux.deb", "Depends") == Has{"base (>= 1.0)"});
  CHECK(refusal("--package --package-suffix a/b") == Has{"cannot be part of a package's name"});
}

TEST_CASE_FIXTURE(Sandbox, "a library that uses rocm-cmake depends on the member that it links") {
  NEEDS("dpkg rpmbuild /usr/share/rocm/cmake");
  use_real_tools();
  for (const std::string name : {"low", "high"}) {
    write(name + "/LICENSE", "None");
    write(name + "/k.c", name == "low" ? "int low(void) { return 1; }"
                                       : "int low(void);\nint high(void) { return low(); }");
    write(name + "/CMakeLists.txt",
          format(R"(cmake_minimum_required(VERSION 3.21)
project({0} C)
find_package(ROCM REQUIRED CONFIG)
include(ROCMSetupVersion)
include(ROCMCreatePackage)
include(ROCMInstallTargets)
rocm_setup_version(VERSION 2.3.0)
add_library({0} SHARED k.c)
rocm_set_soversion({0} 1.0)
{1}
rocm_install_targets(TARGETS {0})
install(FILES k.c DESTINATION include COMPONENT devel)
rocm_export_targets(TARGETS {0})
rocm_package_add_dependencies(DEPENDS "platform >= 1")
rocm_create_package(NAME {0} DESCRIPTION "A stand-in" MAINTAINER "Nobody <nobody@localhost>"))",
                 name,
                 name == "low"
                     ? ""
                     : "find_package(low REQUIRED)\ntarget_link_libraries(high PRIVATE low)"));
  }
  write("gpubuild.toml", "format = 1\n[workspace]\nmembers = ['low', 'high']");
  build("--ninja --package=deb,rpm --backend cpu -D BUILD_SHARED_LIBS=ON");
  CHECK(field_of(*this, "build/high/release/high_*.deb", "Depends") ==
        "platform (>= 1), rocm-core, low (>= 2.3.0)");
  CHECK(shell("rpm -qpR build/high/release/high-2*.rpm").out ==
        Has{"low >= 2.3.0\nplatform >= 1\n"});
}

TEST_CASE_FIXTURE(Sandbox, "components depend on each other, and on what they alone link") {
  NEEDS("dpkg rpmbuild /usr/include/zlib.h");
  use_real_tools();
  write("k.c", "#include <zlib.h>\nconst char* k(void) { return zlibVersion(); }\n");
  write("m.c", "const char* k(void);\nint main(void) { return !k(); }\n");
  project("p VERSION 2.0 LANGUAGES C", R"(add_library(k SHARED k.c)
target_link_libraries(k PRIVATE z)
add_executable(m m.c)
target_link_libraries(m k)
install(TARGETS k COMPONENT runtime)
install(TARGETS m COMPONENT clients)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_RPM_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME libk)
include(CPack))");
  build("--ninja --package=deb,rpm --package-suffix a");
  CHECK(field_of(*this, "build/release/libk-a_2.0_*.deb", "Depends") == Has{"zlib1g (>= "});
  const std::string depends = field_of(*this, "build/release/p-clients-a_2.0_*.deb", "Depends");
  CHECK(depends == Has{"libk-a (>= 2.0)"});
  CHECK(depends != Has{"zlib"});
  CHECK(shell("rpm -qpR build/release/*clients*.rpm").out == Has{"p-runtime-a >= 2.0"});
}

}  // namespace gpubuild::test
