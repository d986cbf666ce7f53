#include "sandbox.hpp"
#include "stand_ins.hpp"

namespace gpubuild::test {

TEST_CASE("an awkward path builds, and its neighbours are left alone") {
  for (const char* generator : {"--ninja", ""}) {
    Sandbox box("rocm work (it's \xc3\xa9)");
    box.write("../rocm/keep", "");
    box.project("p C", "add_library(p p.c)\ninstall(TARGETS p)");
    box.write("p.c", "int p;");
    box.build(format("{} --fresh -i --prefix 'out dir'", generator));
    CHECK(box.exists("out dir/lib/libp.a"));
    CHECK(box.exists("../rocm/keep"));
  }
}

TEST_CASE("a directory that no build made is refused, and nothing in it is deleted") {
  Sandbox box;
  box.project("p NONE");
  const auto refused = [&](const std::string& arguments) {
    return box.refusal("--fresh " + arguments);
  };

  box.write("release/notes/v1.txt", "mine");
  CHECK(refused("--build_dir .") == Has{"files that no build made, such as notes/v1.txt"});
  CHECK(box.read("release/notes/v1.txt") == "mine");

  make_folder(box.path("link"));
  std::filesystem::create_directory_symlink(box.dir, box.path("link/release"));
  CHECK(refused("--build_dir link") == Has{"links to the sources"});

  box.write("../other/release/CMakeCache.txt", "CMAKE_HOME_DIRECTORY:INTERNAL=/elsewhere\n");
  CHECK(refused("--build_dir ../other") == Has{"build directory of /elsewhere"});

  box.write("file", "");
  CHECK(refused("--build_dir file") == Has{"is a file"});

  box.write("../outer/release/CMakeLists.txt", "project(p NONE)");
  box.write("../outer/release/inner/CMakeLists.txt", "project(p NONE)");
  CHECK(refused("--build_dir ../outer --src_path ../outer/release") ==
        Has{"it is the source folder"});
  CHECK(refused("--build_dir ../outer --src_path ../outer/release/inner") ==
        Has{"it holds the sources"});
  CHECK(box.refusal("action prepare all . .") == Has{"refusing"});
  CHECK(box.exists("CMakeLists.txt"));
}

TEST_CASE("--fresh empties the build directory without following links") {
  Sandbox box;
  box.project("p NONE");
  box.build();
  box.write("data/keep", "");
  std::filesystem::create_directory_symlink(box.path("data"), box.path("build/release/data"));
  box.build("--fresh");
  CHECK_FALSE(box.exists("build/release/data"));
  CHECK(box.exists("data/keep"));
}

TEST_CASE("a directory that plain CMake made is taken over") {
  Sandbox box;
  box.project("p NONE", "file(WRITE ${CMAKE_BINARY_DIR}/seen \"${OLD}\")");
  REQUIRE(box.shell("cmake -B build/release -DOLD=1").status == 0);
  box.build("--ninja");
  CHECK(box.read("build/release/seen").empty());
}

TEST_CASE("values reach CMake, the linker and the launcher chain as typed") {
  for (const char* generator : {"--ninja", ""}) {
    Sandbox box;
    box.project("rocblas CXX", R"(add_library(p SHARED p.cpp)
install(TARGETS p)
file(WRITE ${CMAKE_BINARY_DIR}/seen "${L}|${ROCM_PATH}"))");
    box.write("p.cpp", "int p;");
    box.write("toolchain-linux.cmake", "set(CMAKE_CXX_COMPILER c++)");
    box.tool("first", format("echo \"first $1\" >>{}/chain; exec \"$@\"", box.root));
    box.tool("second", format("echo second >>{}/chain; exec \"$@\"", box.root));
    box.env["ROCM_PATH"] = fake_rocm(box, "rocm 6").string();
    box.env["ROCM_RPATH"] = "$ORIGIN/../lib";
    box.env["CMAKE_CXX_COMPILER_LAUNCHER"] = "first;second";
    const std::string arguments = format("{} -r --cmake-darg 'L=aa;bb'", generator);
    box.build(arguments);
    remove_tree(box.root / "chain");  // CMake's own checks use the chain too
    box.write("p.cpp", "int q;");
    box.build(arguments);
    CHECK(box.read("build/release/seen") == "aa;bb|" + box.env["ROCM_PATH"]);
    CHECK(box.read("../chain") == "first second\nsecond\n");
    CHECK(box.shell("readelf -d build/release/rocblas-install/lib/libp.so").out ==
          Has{"runpath: [$ORIGIN/../lib]"});
    CHECK(box.exists("build/release/clients"));
  }
}

TEST_CASE("a dry run changes nothing, and its commands can be pasted") {
  Sandbox box("it's here");
  box.project("p C", "add_library(p p.c)\nfile(WRITE ${CMAKE_BINARY_DIR}/seen \"${A}\")");
  box.write("p.c", "int p;");
  const std::string script = box.build("--dry-run --cmake-darg 'A=$x `y` \"z\";w'").out;
  CHECK_FALSE(box.exists("build"));
  CHECK(list_folder(box.root / "home").empty());
  REQUIRE(box.shell("set -e\n" + script).status == 0);
  CHECK(box.exists("build/release/libp.a"));
  CHECK(box.read("build/release/seen") == "$x `y` \"z\";w");
}

TEST_CASE_FIXTURE(Sandbox, "a binary that an upgrade has replaced records the new one's place") {
  project("p NONE");
  const Result result = shell(format("cp '{0}' ../own; exec 3<../own; rm ../own; cp '{0}' ../own\n"
                                     "/proc/self/fd/3 --ninja",
                                     GPUBUILD_BINARY));
  REQUIRE_MESSAGE(result.status == 0, result.all());
  CHECK(real_path(path("build/release/.gpubuild/cmake/gpubuild")) == root / "own");
}

}  // namespace gpubuild::test
