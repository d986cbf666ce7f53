// The compiler is what it says it will run, and ccache's settings hold as they do for plain ccache.
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/compiler/compile.hpp"
#include "printing.hpp"

namespace gpubuild::test {
namespace {

bool ccache_is_at_least(const Sandbox& box, std::string_view version) {
  return compare_versions(find_version(box.shell("ccache --version").out), version) >= 0;
}

}  // namespace

TEST_CASE_FIXTURE(Printing,
                  "a compiler that is swapped behind a wrapper is noticed, also without --fresh") {
  NEEDS("ccache");
  source("");
  for (const char* text : {"old", "new"})
    tool(format("cc-{}", text), format(R"(exec gcc -DTEXT='"{}"' "$@")", text));
  write("../mpicc.c",
        "#include <stdlib.h>\n#include <unistd.h>\n"
        "int main(int, char** argv) { return execvp(argv[0] = getenv(\"BEHIND\"), argv); }");
  REQUIRE(shell("c++ ../mpicc.c -o ../bin/mpicc").status == 0);
  env["CC"] = (root / "bin/mpicc").string();
  for (const char* text : {"old", "new"}) {
    env["BEHIND"] = format("cc-{}", text);
    build("--ninja");
    CHECK(says() == text);
  }
  env["UNRELATED"] = "1";
  CHECK(build("--ninja").out == Has{"no work to do"});
  env["BEHIND"] = "cc-old";
  CHECK(cache()["hits"] == 1);
  CHECK(says() == "old");
}

TEST_CASE_FIXTURE(Printing,
                  "a script behind a launcher counts, and so does one that chooses by the source") {
  NEEDS("ccache");
  source("#ifndef TEXT\n#define TEXT \"\"\n#endif");
  env["CMAKE_C_COMPILER_LAUNCHER"] =
      tool("choose", R"(case "$*" in *"/project/m.c"*) exec inner "$@" ;; esac; exec "$@")")
          .string();
  for (const char* text : {"old", "new"}) {
    tool("inner", format(R"(exec "$@" -DTEXT='"{}"')", text));
    CHECK(freshly_says() == text);
  }
}

TEST_CASE_FIXTURE(Printing,
                  "a compiler that lists no jobs is only run, and its question does no harm") {
  NEEDS("ccache");
  source("#define TEXT \"a\"");
  env["CC"] =
      tool(
          "mute",
          R"(for word; do shift; case $word in -###) ;; *) set -- "$@" "$word" ;; esac; done; exec cc "$@")")
          .string();
  CHECK(cache()["bypass_reasons"] == Json{{"its compiler does not tell what it runs", 1}});
  CHECK(says() == "a");
}

TEST_CASE_FIXTURE(Printing, "a launch rule may begin by setting a variable") {
  NEEDS("ccache");
  tool("mine", R"(exec "$@" -DTEXT="\"$CHOICE\"")");
  source("");
  for (const char* text : {"old", "new"}) {
    project("p C", format("set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE \"CHOICE={} mine\")\n"
                          "set_property(GLOBAL PROPERTY RULE_LAUNCH_LINK \"CHOICE=a "
                          "mine\")\nadd_executable(p m.c)",
                          text));
    CHECK(freshly_says() == text);
  }
}

TEST_CASE_FIXTURE(Printing, "a check's compile has the key of any other") {
  NEEDS("ccache");
  env["CC"] =
      tool(
          "counting",
          format(
              R"(case "$*" in *-E*|*-###*) ;; *" -c "*src.c) echo >>{}/checks ;; esac; exec cc "$@")",
              root))
          .string();
  project("p C", R"cmake(include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_INCLUDES ${CMAKE_SOURCE_DIR}/first ${CMAKE_SOURCE_DIR}/second)
check_c_source_compiles("#include <feature.h>\nint a[FEATURE];\nint main(void) {}" HOLDS)
add_executable(p m.c)
target_compile_definitions(p PRIVATE TEXT="$<BOOL:${HOLDS}>"))cmake");
  source("");
  write("second/feature.h", "#define FEATURE 1\n");
  for (int round = 0; round < 2; ++round) CHECK(freshly_says() == "1");
  CHECK(read("../checks") == "\n");
  write("first/feature.h", "#define FEATURE -1\n");
  CHECK(freshly_says() == "0");
}

TEST_CASE_FIXTURE(Printing, "ccache's settings hold wherever they are given") {
  NEEDS("ccache");
  source("#define TEXT \"a\"");
  env["CCACHE_CONFIGPATH"] = (root / "ccache.conf").string();
  SUBCASE("a relative folder starts from the compile's") {
    env["CCACHE_DIR"] = ".ccache";
    cache();
    remove_tree(path("build/release/CMakeFiles/p.dir/m.c.o"));
    CHECK(build("--ninja").out == Has{"cache: 1 hit"});
    CHECK(exists("build/release/.ccache"));
  }
  SUBCASE("disable, in the project's own file where ccache reads one") {
    const bool reads_projects = ccache_is_at_least(*this, "4.13");
    if (reads_projects) env.erase("CCACHE_CONFIGPATH");
    write(reads_projects ? "ccache.conf" : "../ccache.conf", "disable = true\n");
    CHECK(cache()["bypass_reasons"] == Json{{"ccache is disabled", 1}});
  }
  SUBCASE("disable, in a source's comment") {
    source("/* ccache:disable */\n#define TEXT \"a\"");
    CHECK(cache()["bypassed"] == 1);
  }
  SUBCASE("prefix_command") {
    tool("prefix", R"(exec "$@" -DTEXT='"prefixed"')");
    write("../ccache.conf", "prefix_command = prefix\n");
    source("");
    CHECK(freshly_says() == "prefixed");
    CHECK(cache()["hits"] == 1);
  }
  SUBCASE("what tells results apart") {
    write("../extra", "");
    cache();
    for (const std::string& line :
         Words{"compiler_check = string:new", "namespace = new",
               format("extra_files_to_hash = {}/extra", root), "recache = true"}) {
      write("../ccache.conf", line + "\n");
      CHECK_MESSAGE(cache()["misses"] == 1, line);
    }
  }
  SUBCASE("a remote folder on localhost") {
    cache(format("--remote-cache file://localhost{}/shared", root));
    CHECK_FALSE(files_below(root / "shared").empty());
    CHECK_FALSE(exists("localhost"));
  }
}

TEST_CASE_FIXTURE(Printing,
                  "what a wrapper or a prefix does to an object is neither lost nor shared") {
  NEEDS("ccache");
  write("m.c", "int a;\n");
  std::string compiler = "cc";
  std::string before;  // the compiler, in the script
  std::string prefix = "stamp";
  std::string refusal_to_list;
  SUBCASE("a wrapper") {
    compiler = "stamp";
    before = "cc";
    prefix = "";
  }
  SUBCASE("a prefix") {}
  SUBCASE("the second program of a prefix") {
    prefix = "env stamp";
  }
  SUBCASE("a prefix before a launcher") {
    tool("distcc", R"(exec "$@")");
    compiler = "distcc cc";
  }
  SUBCASE("a prefix that gives no job list") {
    refusal_to_list = "*-###*) exit 1 ;;";
  }
  SUBCASE("a prefix while ccache is disabled") {
    env["CCACHE_DISABLE"] = "1";
  }
  const auto object_of = [&](const std::string& command, const std::string& ccache_prefix) {
    env["CCACHE_PREFIX"] = ccache_prefix;
    build(format("launch ccache {} -c m.c -o m.o", command));
    return take_file(path("m.o"));
  };
  for (const char* mark : {"first mark", "second mark", "first mark"}) {
    tool("stamp", format(R"({} "$@" || exit; case "$*" in {} *"-o m.o") printf '{}' >>m.o ;; esac)",
                         before, refusal_to_list, mark));
    CHECK(object_of(compiler, prefix).ends_with(mark));
    CHECK_FALSE(object_of("cc", "").ends_with("mark"));
  }
}

TEST_CASE_FIXTURE(Sandbox, "a wrapper in hipcc's place is known as one, in any language") {
  NEEDS("perl");
  tool("hipconfig", "");
  const Path wrapper = tool("hipcc", R"(cc "$@" && true)");
  const auto is_wrapper = [&] {
    using compiler::Ask;
    return !compiler::compilers_digest({wrapper.string()}, ".c", env, Ask::wrappers_only).empty();
  };
  CHECK(is_wrapper());
  write(wrapper.string(), format("#!{}\nexit system('cc', @ARGV) >> 8;\n",
                                 os::find_program("perl", os::environment())));
  CHECK(is_wrapper());
  write("wrapper.c", "#include <unistd.h>\n"
                     "int main(int n, char** argv) { argv[0] = \"cc\"; execvp(*argv, argv); }\n");
  REQUIRE(shell(format("cc wrapper.c -o {}", wrapper)).status == 0);
  CHECK(is_wrapper());
}

TEST_CASE_FIXTURE(Printing, "ccache's hash_dir and sloppiness have no effect") {
  NEEDS("ccache");
  env["CCACHE_NOHASHDIR"] = "1";
  env["CCACHE_SLOPPINESS"] = "time_macros,system_headers,file_stat_matches";
  for (const char* folder : {"one", "two"}) {
    dir = root / folder;
    write("m.c", "int a;\n");
    build("launch ccache cc -g -c m.c");
    CHECK(has_text(read("m.o"), dir.string()));
  }
  write("m.c", "#include <text.h>\nconst char* text = TEXT __TIME__;\n");
  for (const auto& step : std::vector<Words>{{"old", "1"}, {"new", "1"}, {"new", "2"}}) {
    if (step[1] == "1") write("system/text.h", format("#define TEXT \"{}\"\n", step[0]));
    env["SOURCE_DATE_EPOCH"] = step[1];
    build("launch ccache cc -isystem system -c m.c");
    CHECK(has_text(read("m.o"), format("{}00:00:0{}", step[0], step[1])));
  }
}

TEST_CASE_FIXTURE(Printing, "why tells a lost result and an unmapped path from a new file") {
  NEEDS("ccache");
  const auto cause = [&](const std::string& arguments) {
    cache(arguments);
    return Json::parse(build("why --json").out)["causes"].at(0)["kind"];
  };
  source("#define TEXT \"a\"");
  SUBCASE("the cache is cleared") {
    CHECK(cause("") == "never_seen");
    REQUIRE(shell("ccache -C").status == 0);
    CHECK(cause("") == "evicted");
    REQUIRE(shell("ccache -C").status == 0);
    source("#define TEXT \"b\"");
    CHECK(cause("") == "file");
  }
  SUBCASE("coverage notes hold a path") {
    env["CFLAGS"] = "--coverage";
    CHECK(cause("--portable-paths") == "never_seen");
    REQUIRE(shell("mkdir ../copy && cp *.* ../copy").status == 0);
    dir = root / "copy";
    CHECK(cause("--portable-paths") == "layout");
  }
}

TEST_CASE_FIXTURE(Sandbox, "a storage helper is found wherever ccache looks for it") {
  project("p NONE");
  tool("tools/bin/ccache", format(R"([ "$2" != libexec_dirs ] || echo {}/libexec)", root));
  std::filesystem::create_symlink(path("tools/bin/ccache"), root / "bin/ccache");
  const std::string arguments = "--remote-cache https://127.0.0.1/store";
  CHECK(refusal("--dry-run " + arguments) == Has{"ccache-storage-https"});
  for (const char* folder : {"../libexec", "tools/bin", "../bin"}) {
    const Path helper = tool(format("{}/ccache-storage-https", folder), "exit 1");
    CHECK(plan(arguments).step("build")["env"]["CCACHE_REMOTE_STORAGE"] ==
          "https://127.0.0.1/store|data-timeout=3s");
    remove_tree(helper);
  }
}

TEST_CASE_FIXTURE(Printing, "an audit passes right hits, and names the section of a wrong one") {
  NEEDS("ccache");
  source("#define TEXT \"right\"");
  // No key can know what this does, for it hides it from the job list and from the preprocessor.
  env["CC"] =
      tool("sly", R"(case "$*" in *-###*|*-E*) exec cc "$@" ;; esac; exec cc "$@" $SLY)").string();
  CHECK(cache("--audit-cache")["audited"] == 0);
  CHECK(build("--ninja --fresh --audit-cache").out ==
        Has{"audit: 1 object compared with a plain compile"});
  CHECK(says() == "right");

  env["CFLAGS"] = "--coverage";
  cache();
  const std::string notes = digest(read("build/release/CMakeFiles/p.dir/m.c.gcno"));
  CHECK(cache("--audit-cache")["audited"] == 1);
  CHECK(digest(read("build/release/CMakeFiles/p.dir/m.c.gcno")) == notes);
  env.erase("CFLAGS");

  env["SLY"] = "-O0";
  const Result result = gpubuild("--ninja --fresh --audit-cache");
  CHECK(result.status == k_exit_failed);
  CHECK(result.all() ==
        Has{format("{} differs from a plain compile in the section .text of the code for the host",
                   path("m.c"))});
  const std::vector<Path> kept = list_folder(path("build/release/.gpubuild/audit"));
  REQUIRE(kept.size() == 2);
  CHECK(read_file(kept[0]) != read_file(kept[1]));
  CHECK_FALSE(exists("build/release/CMakeFiles/p.dir/m.c.o"));
}

}  // namespace gpubuild::test
