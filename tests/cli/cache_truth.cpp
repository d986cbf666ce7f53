// Ways in which a cache can hand out a wrong object, with the host's own compiler.
#include "gpubuild/os/system.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

struct Printing : Sandbox {
  Printing() {
    if (const Path ccache = os::find_program("ccache", os::environment()); !ccache.empty())
      std::filesystem::create_symlink(ccache, root / "bin/ccache");
    project("p C", "add_executable(p m.c)");
  }

  // The program prints TEXT, which `head` defines.
  void source(const std::string& head) const {
    write("m.c", "#include <stdio.h>\n" + head + "\nint main(void) { fputs(TEXT, stdout); }\n");
  }
  Json cache(const std::string& arguments = "") const {
    return Json::parse(build("--ninja --fresh --json " + arguments).out)["cache"];
  }
  std::string says() const { return run({path("build/release/p").string()}).out; }
  std::string freshly_says() const {
    cache();
    return says();
  }
};

}  // namespace

TEST_CASE_FIXTURE(Printing, "a file that the assembler embeds is never stale") {
  NEEDS("ccache");
  source(format(R"(__asm__(".section .rodata\nTEXT: .incbin \"{}\"\n.byte 0\n.text");
extern const char TEXT[];)",
                path("blob")));
  write("blob", "old");
  CHECK(cache()["bypass_reasons"] == Json{{"it embeds a file through the assembler", 1}});
  write("blob", "new");
  CHECK(freshly_says() == "new");
}

TEST_CASE_FIXTURE(Printing, "a generator's assembly is cached, unless it includes a file") {
  NEEDS("ccache");
  const auto assembled = [&] {
    build("launch ccache cc -x assembler -c -o k.o k.s");
    return read("k.o");
  };
  for (const char* text : {"first", "second", "first"}) {
    write("k.s", format(".ascii \"{}\"\n", text));
    CHECK(has_text(assembled(), text));
  }
  CHECK(shell("ccache --print-stats").out == Has{"preprocessed_cache_hit\t2"});  // index and result
  write("k.s", ".include\t\"part.s\"\n");
  for (const char* text : {"third", "fourth"}) {
    write("part.s", format(".ascii \"{}\"\n", text));
    CHECK(has_text(assembled(), text));
  }
}

TEST_CASE_FIXTURE(Printing, "a system header counts under -MMD too") {
  NEEDS("ccache");
  source("#include <text.h>");
  for (const char* text : {"old", "new", "old"}) {
    write("system/text.h", format("#define TEXT \"{}\"\n", text));
    build("launch ccache cc -isystem system -MMD -c m.c -o m.o");
    CHECK(shell("cc m.o -o m && ./m").out == text);
    CHECK(read("m.d").starts_with("m.o:"));
  }
  CHECK(shell("ccache --print-stats").out != Has{"preprocessed_cache_hit\t0"});
}

TEST_CASE_FIXTURE(Printing, "a header that has newly appeared is seen") {
  NEEDS("ccache");
  project("p C", "add_executable(p m.c)\ntarget_include_directories(p PRIVATE first second)");
  write("second/deep/text.h", "#define TEXT \"old\"\n");
  std::string name;
  SUBCASE("it hides another") {
    source("#include <deep/text.h>");
    name = "first/deep/text.h";
  }
  SUBCASE("it lies beside the source") {
    source("#include \"deep/text.h\"");
    name = "deep/text.h";
  }
  SUBCASE("__has_include asks for it, through a macro") {
    source("#define NAME <own.h>\n#if __has_include(NAME)\n#include NAME\n#else\n#include "
           "<deep/text.h>\n#endif");
    name = "second/own.h";
  }
  CHECK(freshly_says() == "old");
  write(name, "#define TEXT \"new\"\n");
  CHECK(freshly_says() == "new");
  remove_tree(path(name));
  CHECK(cache()["hits"] == 1);
  CHECK(says() == "old");
}

TEST_CASE_FIXTURE(Printing, "a header that is saved during the compile is not stored") {
  NEEDS("ccache");
  source("#include \"text.h\"");
  env["CC"] = tool("slow-cc", format(R"sh(cc "$@" || exit
case "$*" in *" -c {0}/m.c") [ ! -e {0}/saved ] || {{ cat {0}/saved >{0}/text.h; rm {0}/saved; }} ;; esac)sh",
                                     dir))
                  .string();
  write("text.h", "#define TEXT \"old\"\n");
  write("saved", "#define TEXT \"new\"\n");
  CHECK(freshly_says() == "old");
  CHECK(freshly_says() == "new");
}

TEST_CASE_FIXTURE(Printing, "a hit gives the compile's own names, warnings and side files") {
  NEEDS("ccache");
  env["CCACHE_BASEDIR"] = dir.string();
  source("#warning look\n#define TEXT __FILE__");
  for (const char* figures : {"0 hits", "1 hit"}) {
    const std::string output = build("--ninja --fresh").out;
    CHECK(output == Has{format("cache: {}", figures)});
    CHECK(output == Has{format("{}:2:2: warning: #warning look", path("m.c"))});
    CHECK(says() == path("m.c").string());
  }
  env["CFLAGS"] = format("--coverage -ffile-prefix-map={}=/mapped", dir);
  for (const int hits : {0, 1}) {
    CHECK(cache()["hits"] == hits);
    CHECK(says() == "/mapped/m.c");
    CHECK(exists("build/release/CMakeFiles/p.dir/m.c.gcno"));
  }
}

TEST_CASE_FIXTURE(Printing, "a module's importer is compiled again") {
  NEEDS("ccache");
  write("use.cpp", "import m;\nint main() { return answer; }");
  for (const int answer : {3, 4}) {
    write("m.cpp", format("export module m;\nexport inline constexpr int answer = {};", answer));
    for (const char* name : {"m", "use"})
      build(format("launch ccache c++ -std=c++20 -fmodules-ts -c {0}.cpp -o {0}.o", name));
    CHECK(shell("c++ m.o use.o -o use && ./use").status == answer);
  }
}

TEST_CASE_FIXTURE(Printing, "the user's settings of ccache are honoured") {
  NEEDS("ccache");
  source("");
  const auto compiler_says = [&](const char* text) {
    env["CC"] = tool("own-cc", format(R"(exec cc -DTEXT='"{}"' "$@")", text)).string();
    REQUIRE(shell("touch -d 2020-01-01 " + env["CC"]).status == 0);
  };
  write("../ccache.conf", "compiler_check = content\ndirect_mode = false\n");
  env["CCACHE_CONFIGPATH"] = (root / "ccache.conf").string();
  compiler_says("old");
  cache();
  REQUIRE(shell("touch " + env["CC"]).status == 0);
  CHECK(cache()["hits"] == 1);
  compiler_says("old");
  cache();
  compiler_says("new");
  CHECK(freshly_says() == "new");
}

TEST_CASE_FIXTURE(Printing, "what is not understood is compiled, and counted with its reason") {
  NEEDS("ccache");
  source("#define TEXT \"a\"");
  std::string reason;
  SUBCASE("the time") {
    source("#define TEXT __TIME__");
    reason = "it uses __TIME__";
  }
  SUBCASE("an option") {
    env["CFLAGS"] = "-save-temps";
    reason = "it has -save-temps";
  }
  SUBCASE("a launcher with a compiler of its own") {
    env["CMAKE_C_COMPILER_LAUNCHER"] = format("{};gcc", tool("choose", R"(shift; exec "$@")"));
    reason = "its launcher takes arguments or a second compiler";
  }
  SUBCASE("a custom command") {
    project("p C", R"(add_custom_command(OUTPUT m.o COMMAND cc -c ${CMAKE_SOURCE_DIR}/m.c)
add_executable(p m.o)
set_target_properties(p PROPERTIES LINKER_LANGUAGE C))");
    reason = "a custom command compiles it";
  }
  const std::string output = build("--ninja").out;
  CHECK(output == Has{"0 hits, 0 misses, 1 compiled without it"});
  CHECK(output == Has{"1 because " + reason});
  CHECK_FALSE(says().empty());
}

TEST_CASE_FIXTURE(Printing, "--cache off holds inside another build") {
  NEEDS("ccache");
  project("outer NONE", format("add_custom_target(inner ALL COMMAND {} --ninja --cache off "
                               "WORKING_DIRECTORY ${{CMAKE_SOURCE_DIR}}/inner)",
                               GPUBUILD_BINARY));
  write("inner/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(i C)\nadd_library(i i.c)");
  write("inner/i.c", "int i;");
  cache();
  CHECK(exists("inner/build/release/libi.a"));
  CHECK(shell("ccache --print-stats").out == Has{"files_in_cache\t0\n"});
}

TEST_CASE_FIXTURE(Printing, "a read-only remote cache is never written, however it is named") {
  NEEDS("ccache");
  source("#define TEXT \"a\"");
  const Path store = root / "store";
  make_folder(store);
  std::string arguments;
  SUBCASE("by ccache's own variable") {
    env["CCACHE_REMOTE_STORAGE"] = format("file:{}", store);
    arguments = "--remote-cache-read-only";
  }
  SUBCASE("with the attribute after a space") {
    arguments = format("--remote-cache '{} read-only'", store);
  }
  const Json figures = cache(arguments);
  CHECK(figures["misses"] == 1);
  CHECK(figures["remote_failed"] == false);
  CHECK(list_folder(store).empty());
  CHECK_FALSE(path_exists(root / "store read-only"));
}

TEST_CASE_FIXTURE(Printing, "https is taken where ccache has a helper for it") {
  NEEDS("ccache");
  const std::string arguments = "--remote-cache https://127.0.0.1/store";
  CHECK(refusal("--dry-run " + arguments) == Has{"ccache-storage-https"});
  tool("ccache-storage-https", "exit 1");
  CHECK(plan(arguments).step("build")["env"]["CCACHE_REMOTE_STORAGE"].get<std::string>() ==
        Has{"https://127.0.0.1/store"});
}

}  // namespace gpubuild::test
