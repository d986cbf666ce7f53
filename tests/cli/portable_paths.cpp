// --portable-paths, ccache's base_dir and `gpubuild why`, with the host's compilers.
#include "gpubuild/base/shell_words.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

// Two checkouts of a program that prints the names of a source, a header and a generated source.
struct Checkouts : Sandbox {
  Path first = dir;
  Path second = root / "further down" / "second";

  Checkouts() {
    use_real_tools();
    project("p CXX", R"(configure_file(made.in made.cpp COPYONLY)
configure_file(version.in version.h)
add_executable(p src/m.cpp ${CMAKE_BINARY_DIR}/made.cpp)
target_include_directories(p PRIVATE include ${CMAKE_BINARY_DIR}))");
    write("made.in", "const char* made() { return __FILE__; }\n");
    write("version.in", "#define BUILT_IN \"@CMAKE_BINARY_DIR@\"\n");
    write("include/h.hpp",
          "#warning look\ninline const char* header() { return __builtin_FILE(); }\n");
    write("src/m.cpp", R"(#include "h.hpp"
#include "version.h"
extern "C" int printf(const char*, ...);
const char* made();
template <class T> const char* name_of(T) { return __PRETTY_FUNCTION__; }
const char* lambda = name_of([] {});
int main() { printf("%s %s %s", __FILE__, header(), made()); }
)");
    make_folder(second);
    std::filesystem::copy(first, second, std::filesystem::copy_options::recursive);
  }

  std::string says(const std::string& folder = "release") const {
    return run({path("build/" + folder + "/p").string()}).out;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Checkouts,
                  "with portable paths a second checkout hits, and nothing names either") {
  std::string options = "-k --portable-paths --ninja";
  SUBCASE("gcc") {}
  SUBCASE("clang") {
    env["CXX"] = "clang++-19";
  }
  SUBCASE("clang under Make, asked for by a preset") {
    env["CXX"] = "clang++-19";
    options = "-k";
    for (const Path& checkout : {first, second})
      write_file(checkout / "gpubuild.toml", "format = 1\n[defaults]\nportable-paths = true\n");
  }
  NEEDS("ccache gdb " + lookup(env, "CXX"));
  build(options);
  dir = second;
  const std::string output = build(options + " --audit-cache").out;
  CHECK(output == Has{"cache: 2 hits, 0 misses"});
  CHECK(output == Has{format("{}:1:2: warning", path("include/h.hpp"))});
  CHECK(replace_all(says("release-debug"), "./", "") == "src/m.cpp include/h.hpp made.cpp");
  CHECK(read("build/release-debug/p") != Has{root.string()});

  const Result listing = shell(
      "cd / && gdb -batch -ex " +
      shell_quote(format(R"(directory "{0}" "{0}/build/release-debug")", dir)) +
      " -ex 'list main' -ex 'list made' " + shell_quote(path("build/release-debug/p").string()));
  CHECK(listing.out == Has{"int main() { printf"});
  CHECK(listing.out == Has{"const char* made() { return"});

  write("include/h.hpp", "inline const char* header() { return \"edited\"; }\n");
  CHECK(build(options).out == Has{"cache: 0 hits, 1 miss"});
  CHECK(says("release-debug") == Has{" edited "});
  CHECK(build(options).out != Has{"cache:"});
}

TEST_CASE_FIXTURE(
    Checkouts,
    "portable paths hold without a cache and under plain Ninja, until they are taken back") {
  const std::string portable = "./src/m.cpp ./include/h.hpp ./made.cpp";
  CHECK(build("--ninja --cache off --portable-paths").out == Has{"configure (first run)"});
  CHECK(says() == portable);
  REQUIRE(shell("touch src/m.cpp && ninja -C build/release").status == 0);
  CHECK(says() == portable);
  CHECK(build("--ninja --cache off").all() == Has{"--portable-paths changed"});
  CHECK(says().starts_with(path("src/m.cpp").string()));
  write("include/h.hpp", "inline const char* header() { return \"\"; }\n");
  build("--ninja --cache off");
  CHECK(build("why").out == Has{"older than include/h.hpp; ccache was not in use"});
  CHECK(refusal("--portable-paths --build_dir a=b") == Has{"cannot map the name of"});
}

TEST_CASE_FIXTURE(Checkouts,
                  "where portable paths do not reach, the checkout's place still counts") {
  NEEDS("ccache");
  const auto flags_in = [&](const Path& checkout, const std::string& flags) {
    dir = checkout;
    env["CXXFLAGS"] = flags;
    return build("--ninja --fresh --portable-paths --audit-cache").out;
  };
  for (const std::string& flags :
       {std::string("-fsanitize=undefined"), format("-g -fdebug-prefix-map={}=/x", root)}) {
    flags_in(first, flags);
    const std::string output = flags_in(second, flags);
    CHECK_MESSAGE(output == Has{"cache: 0 hits, 2 misses"}, flags);
    CHECK(output != Has{"--portable-paths makes"});
  }
}

TEST_CASE_FIXTURE(Checkouts, "a unity build under clang never gets another checkout's lambda") {
  NEEDS("ccache clang++-19");
  env["CXX"] = "clang++-19";
  build("--ninja --portable-paths -D CMAKE_UNITY_BUILD=ON");
  dir = second;
  CHECK(build("--ninja --portable-paths -D CMAKE_UNITY_BUILD=ON").out == Has{"0 hits, 1 miss"});
}

TEST_CASE_FIXTURE(Checkouts,
                  "a miss for the path alone names the flag, and a base_dir asks for it") {
  NEEDS("ccache");
  CHECK(build("--ninja").out != Has{"--portable-paths"});
  dir = second;
  CHECK(build("--ninja").out == Has{"2 missed only for the checkout's path; --portable-paths"});
  CHECK(build("why").out == Has{"the checkout's path is in the object"});
  env["CCACHE_BASEDIR"] = root.string();
  build("--ninja --fresh");
  dir = first;
  CHECK(build("--ninja --fresh").out == Has{"cache: 2 hits, 0 misses"});
  CHECK(says() == "./src/m.cpp ./include/h.hpp ./made.cpp");
}

TEST_CASE_FIXTURE(Checkouts, "a base_dir that comes or goes compiles everything again") {
  NEEDS("ccache");
  const auto is_portable = [&](const std::string& arguments = "") {
    build("--ninja " + arguments);
    return says().starts_with("./");
  };
  env["CCACHE_CONFIGPATH"] = (root / "ccache.conf").string();
  env["CCACHE_BASEDIR"] = root.string();
  CHECK(is_portable());
  env.erase("CCACHE_BASEDIR");
  CHECK_FALSE(is_portable());
  write_file(root / "ccache.conf", format("base_dir = {}\n", root));
  CHECK(is_portable());
  CHECK_FALSE(is_portable("--cache off"));
  write_file(root / "ccache.conf", "base_dir = /elsewhere\n");
  CHECK_FALSE(is_portable());
}

TEST_CASE_FIXTURE(Checkouts, "`why` names what was newer, and what differed") {
  NEEDS("ccache");
  CHECK(refusal("why", k_exit_failed) == Has{"no compile has been recorded"});
  build("--ninja -k");
  CHECK(build("why").out.starts_with("2 files, "));
  CHECK(build("why m.cpp").out == Has{"built because: there was no object\n  cache: never seen"});

  write("include/h.hpp", "inline const char* header() { return \"\"; }\n");
  build("--ninja -k");
  build("--ninja -k");
  CHECK(build("why src/m.cpp").out ==
        Has{"older than include/h.hpp\n  cache: include/h.hpp changed\n"});
  CHECK(refusal("why made.cpp", k_exit_failed) == Has{"did not compile made.cpp"});

  build("--ninja -k -D CMAKE_CXX_FLAGS=-fno-rtti");
  const Json cause = Json::parse(build("why --json made.cpp").out)["causes"].at(0);
  CHECK(cause["kind"] == "flag");
  CHECK(cause["names"] == Json{"-fno-rtti"});
  CHECK(cause["files"].at(0)["built_because"]["kind"] == "command");
}

}  // namespace gpubuild::test
