// Ways in which a cache can hand out a wrong object, with the host's own compiler.
#include "printing.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(Printing, "a file that the assembler embeds is never stale") {
  NEEDS("ccache");
  source(format(R"(__asm__(".section .rodata\nTEXT: .incbin \"{}\"\n.byte 0\n.text");
extern const char TEXT[];)",
                path("blob")));
  write("blob", "old");
  CHECK(cache()["bypass_reasons"] == Json{{"it embeds a file through the assembler", 1}});
  CHECK(build("--ninja").out == Has{"no work to do"});
  write("blob", "new");
  build("--ninja");
  CHECK(says() == "new");
}

TEST_CASE_FIXTURE(Printing, "a file that the assembler embeds is never stale without the cache") {
  NEEDS("ccache");
  write("embed.h",
        R"(#define EMBED(file) __asm__(".data\nTEXT: .incbin \"" file "\"\n.byte 0\n.text");)");
  source(format("#include \"embed.h\"\nEMBED(\"{}\") extern const char TEXT[];", path("blob")));
  std::string command = "gpubuild --ninja --cache off";
  bool settles = true;
  SUBCASE("it is off") {}
  SUBCASE("an option is unknown") {
    command = "gpubuild --ninja";
    env["CFLAGS"] = "-fdump-tree-original";
  }
  SUBCASE("under plain ninja") {
    write("blob", "");
    build("--ninja --cache off");
    // From 1.12 on, Ninja dates a command's start by a clock that is coarser than write()'s.
    command = "sleep 0.02; ninja -C build/release";
  }
  SUBCASE("a launcher may change the text") {
    env["CMAKE_C_COMPILER_LAUNCHER"] = tool("site", R"(exec "$@")").string();
    settles = false;
  }
  for (const char* text : {"first", "second"}) {
    write("blob", text);
    REQUIRE(shell(command).status == 0);
    CHECK(says() == text);
  }
  CHECK(has_text(shell(command).out, "no work to do") == settles);
}

TEST_CASE_FIXTURE(Printing, "only a directive that is compiled adds to the depfile") {
  write("blob", "");
  write("m.c", "// .incbin \"blob\"\n");
  write("k.s", ".incbin \"blob\"\n");
  build("launch cc -MD -c m.c");
  CHECK(read("m.d") != Has{"blob"});
  build("launch cc -MD -c k.s");
  CHECK(read("k.d") == Has{path("blob").string()});
}

TEST_CASE_FIXTURE(Printing, "a file that included assembly embeds is never stale") {
  NEEDS("ccache");
  source(format(R"(__asm__(".include \"{}\""); extern const char TEXT[];)", path("part.s")));
  std::string name = path("blob").string();
  std::string generator = "--ninja";
  SUBCASE("by its path") {}
  SUBCASE("through the search path") {
    name = "blob";
  }
  SUBCASE("through the search path, under Make") {
    name = "blob";
    generator = "";
  }
  env["CFLAGS"] = format("-I{}", dir);
  write("part.s", format(".section .rodata\nTEXT: .incbin \"{}\"\n.byte 0\n.text\n", name));
  for (const char* text : {"old", "new"}) {
    write("blob", text);
    build(generator);
    CHECK(says() == text);
  }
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
  records_fetched();
  CHECK(has_text(assembled(), "first"));
  CHECK(records_fetched() == 1);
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
  records_fetched();
  build("launch ccache cc -isystem system -MMD -c m.c -o m.o");
  CHECK(records_fetched() == 1);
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
  SUBCASE("__has_include asks for it, through a library's own macro") {
    source("#define HAS(name) __has_include(name)\n#if HAS(<own.h>)\n#define TEXT "
           "\"new\"\n#else\n#include <deep/text.h>\n#endif");
    name = "second/own.h";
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
  env["CCACHE_BASEDIR"] = (root / "elsewhere").string();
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

TEST_CASE_FIXTURE(Printing,
                  "a launcher with arguments runs every time, and its compile is cached") {
  NEEDS("ccache");
  source("#include <text.h>");
  for (const char* text : {"one", "two"})
    write(format("{}/text.h", text), format("#define TEXT \"{}\"\n", text));
  tool("site",
       format(R"(echo ran >>{0}/runs; export CPATH={0}/$(cat "$1"); shift; exec "$@")", dir));
  project("p C",
          "set(CMAKE_C_COMPILER_LAUNCHER site ${CMAKE_SOURCE_DIR}/choice)\nadd_executable(p m.c)");
  for (const auto& step :
       std::vector<std::pair<std::string, int>>{{"one", 0}, {"two", 0}, {"one", 1}}) {
    write("choice", step.first);
    CHECK(cache("-j1")["hits"] == step.second);
    CHECK(says() == step.first);
  }
  CHECK(lines(read("runs")).size() == 3);
  write("one/text.h", "#define TEXT \"edited\"\n");
  build("--ninja");
  CHECK(says() == "edited");
  write("one/text.h", "#error wrong\n");
  CHECK(gpubuild("--ninja").all() == Has{"#error wrong"});
}

TEST_CASE_FIXTURE(Printing, "a launcher of one word does its own work after a hit too") {
  NEEDS("ccache");
  source("#define TEXT \"a\"");
  tool("stamp", format(R"("$@" && cat {}/version >>CMakeFiles/p.dir/m.c.o)", dir));
  project("p C", "set(CMAKE_C_COMPILER_LAUNCHER stamp)\nadd_executable(p m.c)");
  for (const int hits : {0, 1}) {
    write("version", format("version {}", hits));
    CHECK(cache()["hits"] == hits);
    CHECK(read("build/release/CMakeFiles/p.dir/m.c.o").ends_with(read("version")));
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
  SUBCASE("an option") {
    env["CFLAGS"] = "-fdump-tree-original";
    reason = "it has -fdump-tree-original";
  }
  SUBCASE("an option that only the driver knows") {
    env["CFLAGS"] = "-save-temps";
    reason = "it has -fpch-preprocess";
  }
  SUBCASE("a launcher with a compiler of its own") {
    env["CMAKE_C_COMPILER_LAUNCHER"] = format("{};x", tool("choose", R"(shift 2; exec gcc "$@")"));
    reason = "its launcher starts a compiler of its own";
  }
  SUBCASE("a launcher that reads the command") {
    env["CMAKE_C_COMPILER_LAUNCHER"] = format("{};--", tool("check", R"(shift; exec "$@")"));
    reason = "its launcher has to see the real compiler";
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
  CHECK(shell("ccache --print-stats").out == Has{"\nfiles_in_cache\t0\n"});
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

TEST_CASE_FIXTURE(Printing, "another checkout gets its own path, however the compiler stores it") {
  NEEDS("ccache");
  std::string body = "char name[999]; __builtin_strcpy(name, NAME); fputs(name, stdout);";
  std::string name = "__FILE__";
  SUBCASE("as numbers in the code") {}
  SUBCASE("from a macro of the command line") {
    name = "DATA";
  }
  SUBCASE("from a builtin") {
    name = "__builtin_FILE()";
  }
  SUBCASE("backwards") {
    body = "for (int at = sizeof NAME - 1; at > 0; --at) putchar(NAME[sizeof NAME - 1 - at]);";
  }
  for (const char* checkout : {"one", "two"}) {
    dir = root / checkout;
    project(
        "p C",
        format("add_executable(p m.c)\n{}",
               name == "DATA" ? R"(add_compile_definitions(DATA="${CMAKE_SOURCE_DIR}/m.c"))" : ""));
    write("m.c",
          format("#include <stdio.h>\n#define NAME {}\nint main(void) {{ {} }}\n", name, body));
    CHECK(freshly_says() == path("m.c").string());
  }
}

TEST_CASE_FIXTURE(Printing,
                  "a copy of a checkout that still includes from the first follows that header") {
  NEEDS("ccache");
  const Path header = path("text.h");
  write("text.h", "#define TEXT \"old\"\n");
  source(format("#include \"{}\"", header));
  CHECK(freshly_says() == "old");
  REQUIRE(shell("mkdir ../copy && cp *.* ../copy").status == 0);
  write("text.h", "#define TEXT \"new\"\n");
  dir = root / "copy";
  CHECK(freshly_says() == "new");
}

TEST_CASE_FIXTURE(Printing, "the preprocessed text decides when the files differ") {
  NEEDS("ccache");
  source("#include \"text.h\"");
  const auto hits_with = [&](const std::string& header) {
    write("text.h", header + "\n");
    return cache()["hits"] == 1;
  };
  CHECK_FALSE(hits_with("#define TEXT \"a\" // first"));
  CHECK(hits_with("#define TEXT \"a\" // second"));
  CHECK(hits_with("#define TEXT \"a\"\n#define NEVER_USED __TIME__"));
  env["SOURCE_DATE_EPOCH"] = "0";
  CHECK_FALSE(hits_with("#define TEXT __TIME__"));
  CHECK(hits_with("#define TEXT __TIME__"));
  env["SOURCE_DATE_EPOCH"] = "61";
  CHECK(freshly_says() == "00:01:01");
}

TEST_CASE_FIXTURE(Printing, "a comment that gcc reads counts") {
  NEEDS("ccache gcc");
  const auto status_with = [&](const char* comment) {
    write("m.c", format("int f(int a) {{\nswitch (a) {{\ncase 1: ++a;\n// {}\ncase 2: "
                        "++a;\n}}\nreturn a;\n}}\n",
                        comment));
    return gpubuild("launch ccache gcc -Wextra -Werror -c m.c").status;
  };
  CHECK(status_with("Falls through.") == 0);
  CHECK(status_with("Goes on.") == 1);
}

TEST_CASE_FIXTURE(Printing, "a hit never passes where a warning would fail the compile") {
  NEEDS("ccache gcc");
  std::string flags = "-Wall -Werror";
  std::string head = "#define EQ(a,b) a==b\n";
  const auto status_with = [&](const std::string& body) {
    write("m.c", format("{}int f(int x) {{\n{}\n}}\n", head, body));
    return gpubuild("launch ccache gcc -c m.c " + flags).status;
  };
  SUBCASE("a macro is written out") {
    CHECK(status_with("return EQ(x,x);") == 0);
    CHECK(status_with("return x==x;") == 1);
  }
  SUBCASE("a pragma makes the error") {
    flags = "";
    head += "#pragma GCC diagnostic error \"-Wtautological-compare\"\n";
    CHECK(status_with("return EQ(x,x);") == 0);
    CHECK(status_with("return x==x;") == 1);
  }
  SUBCASE("a macro that is reached by pasting changes") {
    const std::string macros = "#define RUN(n) STEP_##n\n#define TWICE ++x; ++x\n";
    head = macros + "#define STEP_1 if (x) ++x; ++x\n";
    CHECK(status_with("RUN(1); return x;") == 0);
    head = macros + "#define STEP_1 if (x) TWICE\n";
    CHECK(status_with("RUN(1); return x;") == 1);
  }
  SUBCASE("only a macro's definition changes") {
    head = "#define TWICE ++x; ++x\n#define STEP if (x) ++x; ++x\n";
    CHECK(status_with("STEP; return x;") == 0);
    head = "#define TWICE ++x; ++x\n#define STEP if (x) TWICE\n";
    CHECK(status_with("STEP; return x;") == 1);
  }
}

TEST_CASE_FIXTURE(Printing, "a hit never passes where clang has an error by default") {
  NEEDS("ccache clang++-19");
  std::filesystem::create_symlink(os::find_program("clang++-19", os::environment()),
                                  root / "bin/clang++");
  write("system/old.h", "#define FAST register\n");
  const auto status_with = [&](const char* word) {
    write("m.cpp", format("#include <old.h>\nvoid f() {{ {} int a; }}\n", word));
    return gpubuild("launch ccache clang++ -std=c++17 -isystem system -c m.cpp").status;
  };
  CHECK(status_with("FAST") == 0);
  CHECK(status_with("register") == 1);
}

TEST_CASE_FIXTURE(Printing, "a comment and an unused macro still hit under -Werror") {
  NEEDS("ccache");
  env["CFLAGS"] = "-Wall -Werror";
  source("#include \"version.h\"");
  for (const int hits : {0, 1}) {
    write("version.h",
          format("// {0}\n#define TEXT \"a\"\n#define COMMIT \"{0}\"\nint a;\n", hits));
    CHECK(cache()["hits"] == hits);
  }
}

TEST_CASE_FIXTURE(Printing, "the time is never an earlier compile's, wherever it is expanded") {
  NEEDS("ccache");
  write("../include/built.h", "#define JOIN(a, b) a##b\n#define TEXT JOIN(__TI, ME__)\n");
  source("#include <built.h>");
  const auto says_now = [&] {
    build("launch ccache cc -isystem ../include -c m.c");
    return shell("cc m.o -o m && ./m").out;
  };
  const std::string first = says_now();
  os::sleep(std::chrono::seconds(1));
  CHECK(says_now() != first);
}

TEST_CASE_FIXTURE(Printing, "a precompiled header counts, whatever its source says by now") {
  NEEDS("ccache");
  write("m.c", "#include \"text.h\"\nconst char* text = TEXT;\n");
  for (const char* text : {"earlier", "later"}) {
    write("text.h", format("#define TEXT \"{}\"\n", text));
    REQUIRE(shell("cc -c text.h").status == 0);
    write("text.h", "#define TEXT \"source\"\n");
    build("launch ccache cc -c m.c");
    CHECK(has_text(read("m.o"), text));
  }
}

TEST_CASE_FIXTURE(Printing,
                  "a compile that names no object is cached, and a device is never replaced") {
  NEEDS("ccache");
  source("#define TEXT \"a\"");
  build("launch ccache cc -c m.c");
  const std::string object = take_file(path("m.o"));
  records_fetched();
  build("launch ccache cc -c m.c");
  CHECK(records_fetched() == 1);
  CHECK(read("m.o") == object);
  std::filesystem::create_symlink("/dev/null", path("sink"));
  build("launch ccache cc -c m.c -o sink");
  CHECK(records_fetched() == 0);
}

TEST_CASE_FIXTURE(Printing, "a large object goes through the cache in pieces") {
  NEEDS("ccache");
  write("m.c", "char first[5 << 20] = {1}, second[9 << 20] = {2};\n");
  build("launch ccache cc -c m.c");
  const std::string object = digest(take_file(path("m.o")));
  records_fetched();
  build("launch ccache cc -c m.c");
  CHECK(records_fetched() == 5);  // the result, and four pieces
  CHECK(digest(read("m.o")) == object);
}

TEST_CASE_FIXTURE(Printing, "a hit neither lists an include folder nor grows with it") {
  NEEDS("ccache");
  source("#include <text.h>");
  write("include/text.h", "#define TEXT \"a\"\n");
  const auto remembered = [&] {
    build("launch ccache cc -Iinclude -c m.c");
    const std::vector<Path> files = list_folder(root / "home/.cache/gpubuild/manifests");
    REQUIRE(files.size() == 1);
    return read_file(files[0]).value();
  };
  const size_t size = remembered().size();
  for (int number = 0; number < 500; ++number) write(format("include/unrelated-{}.h", number), "");
  records_fetched();
  const std::string entry = remembered();
  CHECK(records_fetched() == 1);
  CHECK(entry != Has{"unrelated"});
  CHECK(entry.size() < size + 500);
}

}  // namespace gpubuild::test
