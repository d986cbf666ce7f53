#include "gpubuild/base/os/system.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

struct Cached : Sandbox {
  Cached() {
    if (const Path ccache = os::find_program("ccache", os::environment()); !ccache.empty()) {
      std::filesystem::create_symlink(ccache, root / "bin/ccache");
    }
    check_out("one way");
  }

  void check_out(const std::string& folder) {
    dir = root / folder;
    project("p C", "add_subdirectory(sub)");
    write("sub/CMakeLists.txt", "add_executable(tell tell.c where.c)");
    write("sub/word.h", "#define WORD \"old\"");
    write("sub/where.c", "const char* where = __FILE__;");
    write("sub/tell.c", "#include <stdio.h>\n#include \"word.h\"\nextern const char* where;\nint "
                        "main() { printf(WORD \" %s\", where); }");
  }

  std::string figures(const std::string& arguments) const {
    const Json cache = Json::parse(build("--json " + arguments).out)["cache"];
    return format("{} hits, {} misses, {} bypassed", cache["hits"].get<int>(),
                  cache["misses"].get<int>(), cache["bypassed"].get<int>());
  }
  std::string says() const { return run({path("build/release/sub/tell").string()}).out; }
};

}  // namespace

TEST_CASE_FIXTURE(Cached, "hits carry to another checkout, which then depends on its own files") {
  NEEDS("ccache");
  std::string generator;
  SUBCASE("Make") {}
  SUBCASE("Ninja") {
    generator = "--ninja";
  }
  CHECK(build(generator).out == Has{"cache: 0 hits, 2 misses"});
  CHECK(figures(generator + " --fresh") == "2 hits, 0 misses, 0 bypassed");
  CHECK(figures(generator + " --build_dir other") == "2 hits, 0 misses, 0 bypassed");

  check_out("or another");
  CHECK(figures(generator) == "1 hits, 1 misses, 0 bypassed");  // where.c holds its own path
  CHECK(says() == "old " + path("sub/where.c").string());
  write("sub/word.h", "#define WORD \"new\"");
  build(generator);
  CHECK(says() == Has{"new "});
}

TEST_CASE_FIXTURE(Cached, "changing -j or --cache recompiles nothing") {
  NEEDS("ccache");
  build("--ninja --cache off -j1");
  for (const char* arguments : {"--cache ccache", "-j3", "--no-scheduler"})
    CHECK(build(format("--ninja {}", arguments)).out == Has{"no work to do"});
}

TEST_CASE_FIXTURE(Cached,
                  "a broken cache does not fail the build, and a real error is shown once") {
  NEEDS("ccache");
  SUBCASE("its folder cannot be made") {
    env["CCACHE_DIR"] = path("CMakeLists.txt/cache").string();
  }
  SUBCASE("it crashes") {
    remove_tree(root / "bin/ccache");
    tool("ccache", "kill -ABRT $$");
  }
  CHECK(figures("--ninja") == "0 hits, 0 misses, 2 bypassed");
  CHECK(says() == Has{"old "});
  write("sub/word.h", "#error once");
  const std::string output = gpubuild("--ninja").out;
  CHECK(output == Has{"error: #error once"});
  CHECK(output.find("error: #error once") == output.rfind("error: #error once"));
}

TEST_CASE_FIXTURE(Cached,
                  "a transparent launcher runs on a miss, and counts as part of the compiler") {
  NEEDS("ccache");
  env["CMAKE_C_COMPILER_LAUNCHER"] =
      tool("distcc", R"(compiler=$1; shift; exec $compiler -O0 "$@")").string();
  build("--ninja");
  CHECK(figures("--ninja --fresh") == "2 hits, 0 misses, 0 bypassed");
  tool("distcc", R"(exec "$@")");
  CHECK(figures("--ninja --fresh") == "0 hits, 2 misses, 0 bypassed");
}

TEST_CASE_FIXTURE(Cached, "a cache that was asked for must be there") {
  CHECK(refusal("--cache sccache", k_exit_host) == Has{"sccache is not installed"});
}

}  // namespace gpubuild::test
