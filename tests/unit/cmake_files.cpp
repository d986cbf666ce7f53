#include "gpubuild/base/os/file.hpp"
#include "gpubuild/model/cmake/build_graph.hpp"
#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/cmake/listfile.hpp"
#include "gpubuild/model/cmake/presets.hpp"
#include "gpubuild/model/cmake/project.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {

TEST_CASE("--cmake-arg is split only before a further CMake option") {
  const std::pair<const char*, Words> rows[] = {
      {"-DFOO=1 -DBAR=2", {"-DFOO=1", "-DBAR=2"}},
      {"-DCMAKE_CXX_FLAGS=-O2 -g", {"-DCMAKE_CXX_FLAGS=-O2 -g"}},
      {"-DCMAKE_CXX_FLAGS=-O2  -DNDEBUG -U_X -Wall -G",
       {"-DCMAKE_CXX_FLAGS=-O2  -DNDEBUG -U_X -Wall -G"}},
      {"-DCMAKE_CXX_FLAGS=-O2 -Wuninitialized -Wno-error=author",
       {"-DCMAKE_CXX_FLAGS=-O2 -Wuninitialized", "-Wno-error=author"}},
      {"-DA=1 -Wuninitialized", {"-DA=1", "-Wuninitialized"}},
      {"-DCMAKE_CXX_FLAGS='-O2 -DX=1' -Wno-dev", {"-DCMAKE_CXX_FLAGS=-O2 -DX=1", "-Wno-dev"}},
      {"-G Unix Makefiles -D A=1 -U B", {"-GUnix Makefiles", "-DA=1", "-UB"}},
      {"--log-level DEBUG", {"--log-level", "DEBUG"}},
      {"-DWHO=O'Brien", {"-DWHO=O'Brien"}},
      {"-DP=/a b/c -DL=x;y", {"-DP=/a b/c", "-DL=x;y"}},
      {"", {}},
  };
  for (const auto& [typed, split] : rows)
    CHECK(cmake::split_arguments(typed, Quoting::posix) == split);
  CHECK(cmake::split_arguments(R"(-DA=C:\it's\ -DB="C:\a b")", Quoting::windows) ==
        Words{R"(-DA=C:\it's\)", R"(-DB=C:\a b)"});
}

TEST_CASE("a listfile is read through comments, brackets and quotes") {
  const auto calls = cmake::parse_listfile(R"cmake(# project(no)
#[[ project(no)
]] PROJECT ( "yes" # comment (
  [=[a ]] b]=] (c))
if(X)
  message("endif() \" )")
endif()
unfinished(a)cmake");
  REQUIRE(names_of(calls) == Words{"project", "if", "message", "endif", "unfinished"});
  CHECK(calls[0].arguments == Words{"yes", "a ]] b", "c"});
  CHECK(calls[2].conditional);
  CHECK_FALSE(calls[4].conditional);
}

TEST_CASE("the graph that is read for one source has none of the links that name its object") {
  Sandbox box;
  box.write("build.ninja", R"(build a.c.o: C_COMPILER__p_Release /src/a.c || order
build b.c.o: C_COMPILER__p_Release /src/b.c || order
build p: C_EXECUTABLE_LINKER__p_Release a.c.o b.c.o
build objects: phony a.c.o b.c.o
)");
  CHECK(cmake::read_build_graph(box.dir).size() == 3);
  const cmake::BuildGraph graph = cmake::read_build_graph(box.dir, {}, {"a.c"});
  REQUIRE(graph.size() == 1);
  CHECK(graph[0].outputs[0] == box.path("a.c.o"));
}

TEST_CASE("paths in build.ninja are read through Ninja's escapes") {
  const os::PrivateFolder scratch;
  const Path& folder = scratch.path();
  write_file(folder / "build.ninja",
             "build a$ b$$.h | ${cmake_ninja_workdir}a$ b$$.h: CUSTOM_COMMAND x$ y | z || w\n"
             "build sub$ dir/all: phony sub$ dir/lib$ a.so\n"
             "build all: phony sub$ dir/all\n");
  const cmake::BuildGraph graph = cmake::read_build_graph(folder);
  REQUIRE(graph.size() == 1);
  CHECK(graph[0].outputs == std::vector{folder / "a b$.h"});
  CHECK(graph[0].inputs == std::vector{folder / "x y"});
  CHECK(cmake::default_targets(folder) == Words{"all", "lib a.so"});
}

TEST_CASE("a project's GPU code is found in its subdirectories and includes") {
  Sandbox box;
  box.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.18...3.30)
set(name lib)
project(${name} VERSION 2.1 LANGUAGES CXX)
if(GPU)
  add_subdirectory(gpu)
endif()
include(cmake/more.cmake))");
  box.write("gpu/CMakeLists.txt",
            "enable_language(CUDA)\nset(CMAKE_CUDA_ARCHITECTURES 70 80 CACHE STRING \"\")");
  box.write("cmake/more.cmake", "find_package(hip REQUIRED)\ninclude(cmake/more.cmake)");
  const cmake::Project project = cmake::read_project(box.dir, cmake::Depth::whole_tree);
  CHECK(project.name == "lib");
  CHECK(project.version == "2.1");
  CHECK(project.minimum_cmake == "3.18");
  CHECK(project.cuda.language == cmake::Use::sometimes);
  CHECK(project.cuda.has_own_list);
  REQUIRE(project.cuda.sites.size() == 1);
  CHECK(project.cuda.sites[0].place == "gpu/CMakeLists.txt:1");
  CHECK(project.cuda.sites[0].guards == Words{"GPU", "gpu"});
  CHECK(project.hip.package == cmake::Use::always);
}

TEST_CASE("each diagnostic of a configure preset is passed on, after the one above it") {
  const Sandbox box;
  box.write("CMakePresets.json", R"({"version": 12, "configurePresets": [{"name": "x",
"warnings": {"policy": false, "experimental": true, "uninitialized": false, "unusedCli": true},
"errors": {"unusedCli": true, "installAbsoluteDestination": false, "author": true}}]})");
  CHECK(cmake::read_configure_preset(box.dir, "x", {}).arguments ==
        split("-Werror=dev -Wexperimental -Wno-error=install-absolute-destination -Wno-policy "
              "-Wno-uninitialized -Wunused-cli -Werror=unused-cli"));
}

}  // namespace gpubuild::test
