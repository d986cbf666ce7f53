// Work that people keep in a build directory survives whatever gpubuild does there.
#include "gpubuild/base/os/system.hpp"
#include "programs.hpp"

namespace gpubuild::test {
namespace {

struct WithRemote : Sandbox {
  WithRemote() {
    env["PATH"] += ":" + lookup(os::environment(), "PATH");
    write("../remote/a.txt", "theirs");
    write("../remote/CMakeLists.txt", "");
    REQUIRE(shell("cd ../remote; cmake -E tar cf ../remote.tar a.txt; git init -q; " + k_commit +
                  "; git tag v1")
                .status == 0);
  }

  // The one file with that text.
  Path place_of(const std::string& text) const {
    std::vector<Path> files = files_below(root);
    std::erase_if(files,
                  [&](const Path& file) { return is_link(file) || read_file(file, 99) != text; });
    REQUIRE(files.size() == 1);
    return files[0];
  }

  void move() {
    std::filesystem::rename(dir, root / "moved");
    dir = root / "moved";
  }

  inline static const std::string k_commit =
      "git add -A; git -c user.name=a -c user.email=a@example.org commit -qm change";
};

}  // namespace

TEST_CASE("an edit in a download survives another generator, a move, and being taken over") {
  NEEDS("git");
  const std::string external =
      "include(ExternalProject)\nExternalProject_Add(dep {} UPDATE_COMMAND \"\" "
      "CONFIGURE_COMMAND \"\" BUILD_COMMAND \"\" INSTALL_COMMAND \"\")";
  const std::string fetched =
      "include(FetchContent)\nFetchContent_Declare(dep {})\nFetchContent_MakeAvailable(dep)";
  for (const std::string& way : {external, fetched}) {
    for (const char* from : {"GIT_REPOSITORY ROOT/remote GIT_TAG v1", "URL ROOT/remote.tar"}) {
      WithRemote box;
      const std::string rules =
          replace_all(replace_all(way, "{}", from), "ROOT", box.root.string());
      CAPTURE(rules);
      box.project("p NONE", rules);
      const std::string file = way == external ? "build/release/dep-prefix/src/dep/a.txt"
                                               : "build/release/_deps/dep-src/a.txt";
      REQUIRE(box.shell("cmake -G Ninja -B build/release && ninja -C build/release").status == 0);
      box.write(file, "first fix");
      box.build("--ninja");
      box.build("clean");
      CHECK(read_file(box.place_of("first fix")) == "first fix");
      box.write(file, "second fix");
      CHECK(box.build("--no-ninja").err == Has{"moved out of the build's way"});
      CHECK(box.read(file) == "theirs");
      box.write(file, "third fix");
      box.move();
      box.build("--no-ninja");
      CHECK(box.place_of("second fix") != box.place_of("third fix"));
      CHECK(path_exists(box.place_of("third fix").parent_path() / ".git") == has_text(from, "GIT"));
    }
  }
}

TEST_CASE("a download among the sources, which cannot be set aside, stops a new layout") {
  NEEDS("git");
  const WithRemote box;
  box.project("p NONE",
              format("include(FetchContent)\nFetchContent_Declare(dep URL {}/remote.tar "
                     "SOURCE_DIR ${{CMAKE_SOURCE_DIR}}/dep)\nFetchContent_MakeAvailable(dep)",
                     box.root));
  box.build("--ninja");
  box.write("dep/a.txt", "my fix");
  CHECK(box.refusal("--no-ninja", k_exit_failed) == Has{"and wipe what is there"});
  CHECK(box.read("dep/a.txt") == "my fix");
}

TEST_CASE("a script that has made a clone is not run again, and clean leaves the clone") {
  NEEDS("git");
  WithRemote box;
  box.tool("fetch", format("rm -rf dep; git clone -q {}/remote dep; touch fetched", box.root));
  box.project(
      "p NONE",
      "add_custom_command(OUTPUT fetched COMMAND fetch)\nadd_custom_target(t ALL DEPENDS fetched)");
  box.build("--ninja");
  box.write("build/release/dep/a.txt", "my fix");
  box.build("clean");
  box.env["CPATH"] = "/opt/module/include";
  box.build("--ninja");
  CHECK(box.read("build/release/dep/a.txt") == "my fix");
  box.build("--no-ninja");
  CHECK(is_folder(box.place_of("my fix").parent_path() / ".git"));
}

TEST_CASE("a file that is saved while a generator runs, or after a kill, is never deleted") {
  for (const std::string& generator : k_generator_flags) {
    CAPTURE(generator);
    const PrintsV box;
    box.tool("generate", R"sh(mkdir -p kernels; echo "$1" >kernels/k-$1; echo "$1" >table
if [ -e ../../../saves ]; then rm ../../../saves; echo saved >kernels/tuned; fi
if [ -e ../../../dies ]; then rm ../../../dies; kill -9 "$(cat ../../../pid)"; sleep 30; fi)sh");
    box.project("p NONE",
                "add_custom_command(OUTPUT kernels table DEPENDS m.c COMMAND generate ${GPU})\n"
                "add_custom_target(t ALL DEPENDS kernels)");
    box.write("../saves", "");
    box.build(generator + " -DGPU=a");
    CHECK(box.build(generator + " -DGPU=b").err == Has{"kernels/tuned"});
    box.write("../dies", "");
    box.shell(format("echo $$ >../pid; exec gpubuild {} -DGPU=c", generator));
    box.write("build/release/kernels/notes", "made");
    box.write("build/release/table", "edited");
    box.build(generator + " -DGPU=d");
    CHECK(box.listing("build/release/kernels") == "k-d=d");
    box.build("clean");
    const std::string aside = box.listing("build/release/.gpubuild/aside");
    for (const char* file : {"tuned=saved", "notes=made", "table=edited"})
      CHECK(aside == Has{file});
  }
}

TEST_CASE("a project's own manifest and results keep their names, or are set aside") {
  const Sandbox box;
  box.project("p NONE", R"(file(WRITE ${CMAKE_BINARY_DIR}/manifest.json "{}")
install(FILES ${CMAKE_BINARY_DIR}/manifest.json DESTINATION share)
enable_testing()
add_test(NAME t COMMAND true))");
  CHECK(box.build("--ninja --package=tgz").out == Has{"gpubuild writes gpubuild-manifest.json"});
  CHECK(box.read("build/release/manifest.json") == "{}");
  CHECK(box.read("build/release/gpubuild-manifest.json") == Has{".tar.gz"});
  box.write("build/release/test-results.xml", "mine");
  CHECK(box.build("--ninja --test").err == Has{"not deleted: test-results.xml"});
  CHECK(box.read("build/release/.gpubuild/aside/test-results.xml") == "mine");
  CHECK(box.build("--ninja --test").err != Has{"not deleted"});
}

TEST_CASE("a folder that a workspace was pointed at does not become gpubuild's") {
  const Sandbox box;
  box.project("p NONE");
  box.write("../ws/a/CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(a NONE)");
  box.write("../ws/gpubuild.toml", "format = 1\n[workspace]\nmembers = ['a']\n");
  box.write("../scratch/release/results.txt", "mine");
  box.build("--ninja --src_path ../ws --build_dir ../scratch/release");
  CHECK(box.refusal("--fresh --build_dir ../scratch") == Has{"refusing to build"});
  CHECK(box.read("../scratch/release/results.txt") == "mine");
}

TEST_CASE("a path that was given to plain CMake is named as lost") {
  const Sandbox box;
  box.project("p NONE");
  REQUIRE(
      box.shell("cmake -G Ninja -B build/release -DCMAKE_PREFIX_PATH:PATH=/deps -DOWN:PATH=/data")
          .status == 0);
  CHECK(box.build("--ninja").err == Has{"not kept: CMAKE_PREFIX_PATH=/deps, OWN=/data\n"});
}

}  // namespace gpubuild::test
