#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/compiler/cache.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

using compiler::Driver;
using compiler::Roots;

const Roots k_here({"/a/src", "/a/src/build"});
const Roots k_there({"/b", "/elsewhere"});

std::string described_text(std::string_view text, Driver driver = Driver::gcc) {
  const compiler::Preprocessed facts = read_preprocessed(text, k_here, driver);
  return format("{}{}{}{}{}", facts.names_root ? "root" : "", facts.names_time ? "time" : "",
                facts.asks_for_location ? "location" : "",
                facts.embedded_files.empty() ? "" : "embeds", facts.changes_macros ? "macros" : "");
}

// "FOLDER/NAME" for each, or "unknown". The text is that of /s/a.h, and /i is the search path.
std::string searched_for(const std::string& text) {
  const auto search = compiler::header_search(
      {{""}, {"/s/m.c"}, {"/s/a.h", compiler::directives_in(text)}}, {"/i/"});
  Words paths;
  for (const auto& [folder, names] : search.names) {
    const std::vector<std::string_view> all = search.names_in(folder);
    for (const std::string_view name : std::set(all.begin(), all.end()))
      paths.push_back(format("{}/{}", folder, name));
  }
  return search.is_complete ? join(paths, " ") : "unknown";
}

}  // namespace

TEST_CASE("the cache knows a checkout's folders only by marks") {
  CHECK(k_there.unmarked(k_here.marked("-I/a/src/x -I/a/src/build/y /a/src2/z")) ==
        "-I/b/x -I/elsewhere/y /a/src2/z");
  CHECK(Roots({"/caf\xc3\xa9/src"}).may_be_in(R"("/caf\303\251/src/a.c")"));
}

TEST_CASE("a record reads back, and one of the last release does not") {
  const Words record{"", std::string("1\n\0", 3)};
  CHECK(compiler::unpack(compiler::pack(record)) == record);
  CHECK_FALSE(compiler::unpack(compiler::pack(record) + "5\nab"));
  CHECK_FALSE(compiler::unpack("gpubuild record 1\n1\na"));
}

TEST_CASE("every part of a key counts, and none can pass for another") {
  using Parts = compiler::KeyParts;
  std::set<std::string> keys;
  const std::vector<Parts> all{{},
                               {.jobs = {{"x"}}},
                               {.jobs = {{"x", "y"}}},
                               {.jobs = {{"x"}, {"y"}}},
                               {.tools = {"x"}},
                               {.variables = {"x"}},
                               {.setting = "x"},
                               {.wrapper_environment = "x"},
                               {.text = "x"},
                               {.intermediates = {"x"}},
                               {.files = {"x"}},
                               {.place = "x"}};
  for (const Parts& parts : all) keys.insert({manifest_key(parts), result_key(parts)});
  CHECK(keys.size() == 2 * all.size());
}

TEST_CASE("a key has a checkout's path wherever that is more than the way to a file") {
  const auto is_the_same = [](const std::string& job) {
    const auto words = [&](const Roots& roots, const char* root, const char* folder) {
      const std::string line = replace_all(replace_all(job, "ROOT", root), "TEMP", folder);
      return jobs_for_key({shell_split(line)}, roots, Path(folder).parent_path(),
                          format("{}/o.o", root));
    };
    return words(k_here, "/a/src", "/t/1/x") == words(k_there, "/b", "/t/22/yy");
  };
  for (const std::string job : {"ROOT/cc1 -IROOT/i -isystem ROOT ROOT/m.c -o ROOT/o.o",
                                "fatbinary --image3=kind=elf,file=TEMP.cubin,sm=80"})
    CHECK_MESSAGE(is_the_same(job), job);
  for (const std::string job :
       {"cc1 -DA=ROOT/data", "cc1 -D A=ROOT", "cc1 -ffile-prefix-map=ROOT=.",
        "cicc --orig_src_path_name ROOT/k.cu"})
    CHECK_MESSAGE(!is_the_same(job), job);
  CHECK(jobs_for_key({{"x", "/t/a", "/t/b"}}, k_here, "/t", "") !=
        jobs_for_key({{"x", "/t/a", "/t/a"}}, k_here, "/t", ""));
}

TEST_CASE("the text stands for the preprocessor's options, and other options may name files") {
  const Words job = shell_split("clang -cc1 -D A -DB -I i -include x.h -O2 -mlink-builtin-bitcode "
                                "lib.bc -fsanitize-ignorelist=list "
                                "@rsp -main-file-name m.c -input=/t/a -o m.o s/m.c");
  CHECK(join(compiler::without_preprocessor_options({job})[0], " ")
            .starts_with("clang -cc1 -O2 -mlink"));
  CHECK(compiler::named_files({job}, "s/m.c", "/t") == Words{"lib.bc", "list", "rsp"});
}

TEST_CASE("a key has the variables that compilers' passes read") {
  using enum compiler::Preprocessing;
  const auto counts = [](const std::string& name, compiler::Preprocessing preprocessing) {
    return !variables_for_key({{name, "1"}}, k_here, preprocessing).empty();
  };
  for (const std::string name : {"OFFLOAD_BUNDLER_COMPRESS", "OFFLOAD_BUNDLER_COMPRESSION_LEVEL",
                                 "COMPRESSED_BUNDLE_FORMAT_VERSION", "NV_NVVM_VERSION",
                                 "CLANG_NO_DEFAULT_CONFIG", "LLD_VERSION", "LC_ALL"}) {
    CHECK_MESSAGE((counts(name, included) && counts(name, left_out)), name);
  }
  for (const std::string name : {"SOURCE_DATE_EPOCH", "CPATH"})
    CHECK_MESSAGE((counts(name, included) && !counts(name, left_out)), name);
  for (const std::string name : {"CI_JOB_ID", "CUDA_VISIBLE_DEVICES", "HOME"})
    CHECK_FALSE(counts(name, included));
  CHECK(variables_for_key({{"CPATH", "/a/src:/x"}}, k_here, included) ==
        variables_for_key({{"CPATH", "/b:/x"}}, k_there, included));
  CHECK(whole_environment({{"ANY", "1"}}, k_here) != whole_environment({{"ANY", "2"}}, k_here));
  CHECK(whole_environment({{"TMPDIR", "1"}}, k_here) ==
        whole_environment({{"TMPDIR", "2"}}, k_here));
}

TEST_CASE(
    "a unit's ID differs wherever clang's own would, but for the GPUs and the checkout's place") {
  const auto id = [](const std::string& arguments, const char* project = "p") {
    return unit_id(compiler::read_command(shell_split("hipcc -c " + arguments), {}), k_here,
                   "/a/src/build", project);
  };
  const std::string usual = id("/a/src/k.cpp -o k.o --offload-arch=gfx90a");
  CHECK(id("/a/src/k.cpp -o k.o --offload-arch=gfx906 --offload-arch=gfx90a -MD -MF k.d") == usual);
  CHECK(unit_id(compiler::read_command(split("hipcc -c /b/k.cpp -o k.o"), {}), k_there,
                "/elsewhere", "p") == usual);
  for (const std::string other : {"/a/src/l.cpp -o k.o", "/a/src/k.cpp -o l.o",
                                  "/a/src/k.cpp -o k.o -DA", "/a/src/k.cpp -o k.o -g"})
    CHECK_MESSAGE(id(other) != usual, other);
  CHECK(id("/a/src/k.cpp -o k.o", "q") != usual);
}

TEST_CASE("a preprocessed text tells what else its result depends on") {
  for (const auto& row : TextMap{{"# 1 \"/a/src/m.c\" 1\nint a;\n", ""},
                                 {"char* f = \"/a/src/m.c\";", "root"},
                                 {"auto s = R\"x(\n# 1 \"/a/src/m.c\"\n)x\";\n", "root"},
                                 {"char* t = \"built \" \"23:59:01\";", "time"},
                                 {"char* d = \"\\\"Jan  1 2027\\\"\";", "time"},
                                 {"char* s = \"Fri Jan  1 00:00:00 2027\";", "time"},
                                 {"auto f = __builtin_FILE();", "location"},
                                 {"#pragma omp target\n", "location"},
                                 {"puts(__PRETTY_FUNCTION__);", ""},
                                 {"asm(\".IncBin \\\"k.co\\\"\");", "embeds"},
                                 {"asm(\".include\\t\\\"a.s\\\"\");", "embeds"},
                                 {"list.include(a);", ""},
                                 {"#pragma GCC target(\"avx2\")\n", "macros"}}) {
    CHECK_MESSAGE(described_text(row.first) == row.second, row.first);
  }
  CHECK(described_text("puts(__PRETTY_FUNCTION__);", Driver::clang) == "location");
  CHECK(described_text("operator T() { puts(__func__); }", Driver::clang) == "location");
  CHECK(described_text("void f() { puts(__func__); }", Driver::clang).empty());
  CHECK(read_preprocessed("int a;\n#pragma unroll N\n", k_here, Driver::clang)
            .words_in_pragmas.contains("N"));
}

TEST_CASE("comments count once a pragma turns on a warning that reads them") {
  for (const std::string level : {"ignored", "warning", "error"}) {
    const auto facts = read_preprocessed(
        format("#pragma clang diagnostic {} \"-Wdocumentation\"\n", level), k_here, Driver::clang);
    CHECK(facts.reads_comments == (level != "ignored"));
    CHECK(facts.has_fatal_warnings == (level == "error"));
  }
}

TEST_CASE("an embedded file's name is known only where the text spells it out") {
  for (const auto& row : TextMap{{R"x(.incbin "a b.co", 4)x", "a b.co"},
                                 {R"x(asm("a:\n.incbin\t\"a\"\n");)x", "a"},
                                 {R"x(asm(".incbin " "\"" "/d" "/a" "\"");)x", "/d/a"},
                                 {R"x(.incbin "\name")x", ""},
                                 {R"x(.include \name)x", ""},
                                 {R"x(asm(".incbin \"%c0\"" :: "i"(1));)x", ""},
                                 {R"x(.incbin "a\)x", ""}}) {
    const auto files = compiler::embedded_files_in(row.first);
    REQUIRE_MESSAGE(files.size() == 1, row.first);
    CHECK_MESSAGE(files[0].name == row.second, row.first);
  }
  CHECK(
      compiler::embedded_files_in(R"(a().incbin_size = b().include + get("c.include");)").empty());
  CHECK(compiler::may_embed_files("#define PART(name) .include name"));
  CHECK_FALSE(compiler::may_embed_files("#include <a.inc>\nint a = b.include;"));
}

TEST_CASE("two checkouts have one text, unless it is the code that names them") {
  const auto agree = [](const std::string& text) {
    return read_preprocessed(replace_all(text, "ROOT", "/a/src"), k_here, Driver::gcc).digest ==
           read_preprocessed(replace_all(text, "ROOT", "/b"), k_there, Driver::gcc).digest;
  };
  CHECK(agree("# 1 \"ROOT/m.c\"\nint a;\n# 7 \"ROOT/m.c\" 2\n"));
  CHECK_FALSE(agree("# 1 \"ROOT/m.c\"\nchar* f = \"ROOT/m.c\";\n"));
  CHECK_FALSE(agree("auto s = R\"(\n# 1 \"ROOT/m.c\"\n)\";\n"));
}

TEST_CASE("the text decides alone only where nothing else can reach the result") {
  using compiler::Needs;
  using enum Needs::Files;
  const auto needs = [](const compiler::Traits& traits, const compiler::Preprocessed& text,
                        Driver driver = Driver::gcc) {
    return needs_of(traits, text, driver, false);
  };
  CHECK(needs({}, {.names_root = true, .names_time = true}) == Needs{});
  CHECK(compiler::needs_of({}, {}, Driver::gcc, true) == Needs{all});
  CHECK(needs(compiler::traits_of({{"cc1", "-Werror=all"}}), {}) == Needs{.spelling = true});
  CHECK(needs({}, {.changes_macros = true}) == Needs{all});
  CHECK(needs({}, {.asks_for_location = true}, Driver::clang) == Needs{layout, true});
  CHECK(needs({.records_locations = true}, {}) == Needs{layout, true});
  CHECK(needs({.records_locations = true}, {}, Driver::clang) == Needs{code, true});
  CHECK(needs({.records_locations = true, .reads_every_byte = true}, {}) == Needs{all, true});
  CHECK(needs({.records_locations = true, .is_portable = true}, {}) == Needs{layout, false});
}

TEST_CASE("a macro is in use if the code leads to its name") {
  CHECK(compiler::directives_in_use({"#define B 1\n#define TIME 2\n#define STAMP TIME\n",
                                     "#ifdef C // why\n#define A B\n#endif\nint a = A; // STAMP"},
                                    {}) == "ifdef C\ndefine A B\ndefine B 1\n");
}

TEST_CASE("a macro is in use if pasting or another package's header may lead to its name") {
  const auto uses = [](const char* code, const char* other) {
    return has_text(compiler::directives_in_use({"#define STEP_1 ++x\n", code}, {other}), "++x");
  };
  CHECK(uses("#define RUN(n) STEP_##n\nRUN(__COUNTER__)", ""));
  CHECK(uses("CAT(CAT(ST, EP), _1)", "#define CAT(a, b) a##b\n"));
  CHECK(uses("RUN(1)", "#define RUN(n) STEP_##n\n"));
  CHECK(uses("", "void f(int x) { STEP_1; }"));
  CHECK_FALSE(
      uses("#define NEVER(n) STEP_##n\nCAT(STEP, 1)", "#define CAT(a, b) a##b // STEP_1\n"));
}

TEST_CASE("under clang, the keyword register may be an error that a macro holds back") {
  CHECK(read_preprocessed("register int a;", k_here, Driver::clang).has_fatal_warnings);
  CHECK_FALSE(read_preprocessed("register int a;", k_here, Driver::gcc).has_fatal_warnings);
  CHECK_FALSE(
      read_preprocessed("unregister(register_a);", k_here, Driver::clang).has_fatal_warnings);
}

TEST_CASE("a source's layout has every column of its code, and no comment or macro") {
  using compiler::layout_of;
  CHECK(layout_of("// a\n#define A \\\n  1\n  # include <b.h>\n/* c\n*/\n").empty());
  const std::vector<std::pair<std::string, std::string>> alike{
      {"int a; // one\n", "int a; // another\n"},
      {"/* one\n*/ int a;", "/* another\n*/ int a;"},
      {"#define A 1\nint a;", "#define A 22\nint a;\n\n"}};
  for (const auto& pair : alike)
    CHECK_MESSAGE(layout_of(pair.first) == layout_of(pair.second), pair.first);
  const std::vector<std::pair<std::string, std::string>> unlike{
      {"int a;", " int a;"},
      {"\tint a;", " int a;"},
      {"int a;", "int  a;"},
      {"int a;", "\nint a;"},
      {"/* a */ int a;", "/* ab */ int a;"},
      {"f(\"//\", a);", "f(\"//\",  a);"},
      {"f('\"', \"/*\"); a;", "f('\"', \"/*\");  a;"},
      {"f(R\"(\"/*)\"); a;", "f(R\"(\"/*)\");  a;"},
      {"#pragma omp for", "#pragma  omp for"}};
  for (const auto& pair : unlike)
    CHECK_MESSAGE(layout_of(pair.first) != layout_of(pair.second), pair.first);
}

TEST_CASE("the search path is read from among the preprocessor's messages") {
  const auto report =
      compiler::read_search_report(
          "ignoring nonexistent directory \"/none\"\n#include \"...\" search starts here:\n /q\n"
          "#include <...> search starts here:\n /a b\nEnd of search list.\nm.c:1: warning\n  x\n")
          .value();
  CHECK(report.folders == Words{"/none", "/q", "/a b"});
  CHECK(report.messages == "m.c:1: warning\n  x\n");
  CHECK_FALSE(compiler::read_search_report("m.c:1: warning\n"));
}

TEST_CASE("every name that a file may look for is known, or the search is said to be unknown") {
  for (const auto& row :
       TextMap{{"#include <x/y.h>", "/i/x/y.h"},
               {"\xef\xbb\xbf# /* why */ include \"y.h\"\r\n", "/i/y.h /s/y.h"},
               {"#if 0\n  #include_next <y.h> // old\n#endif", "/i/y.h"},
               {"#include \"/abs/y.h\"", "/abs/y.h"},
               {"#include NAME", "/i/a.h /i/m.c /s/a.h /s/m.c"},
               {"#define A \"/*\"\n#include <y.h>\n", "/i/y.h"},
               {"#if defined(__has_include) /*\n*/ && \\\n __has_include (<y.h>)", "/i/y.h"},
               {"#define __has_include(x) 0\n#endif // __has_include(x)", ""},
               {"#define HAS(x) __has_include(x)\n#define ALSO HAS\n#if ALSO(<y.h>) && defined HAS",
                "/i/y.h"},
               {"#if __has_include(NAME)", "unknown"},
               {"#define HAS(x) __has_include(x)\n#if HAS(NAME)", "unknown"},
               {"#define HAS(x) __has_include(#x)", "unknown"},
               {"#define HAS(x) __has_include(<x.h>)", "unknown"},
               {"#if APPLY(__has_include, <y.h>)", "unknown"}}) {
    CHECK_MESSAGE(searched_for(row.first) == row.second, row.first);
  }
  CHECK(compiler::directives_of_options({split("cc1 -include a.h -D N=4 -DM")}) ==
        "#include \"a.h\"\n#define N 4\n#define M \n");
}

TEST_CASE_FIXTURE(Sandbox, "inputs match until a file, or the answer to a name, changes") {
  using Match = compiler::InputReader::Match;
  const auto reader = [&] { return compiler::InputReader(Roots({dir}), compiler::Memo()); };
  const auto in = [&](const std::string& name) { return path(name).generic_string(); };
  write("m.c", "#include <sub/a.h>\n#if __has_include(\"b.h\")\n#endif\n");
  write("second/sub/a.h", "one");
  make_folder(path("first/sub"));
  const compiler::Inputs inputs = reader().examine({in("m.c"), in("second/sub/a.h")},
                                                   {in("none"), in("first"), in("second")}, "");
  const auto matches = [&] {
    compiler::Inputs copy = compiler::unpack_inputs(pack_inputs(inputs, compiler::Stamps::keep));
    return reader().match(copy) != Match::no;
  };
  write("first/other.h", "");
  CHECK(matches());
  for (const std::string name : {"first/sub/a.h", "b.h", "second/b.h"}) {
    write(name, "");
    CHECK_MESSAGE(!matches(), name);
    remove_tree(path(name));
    CHECK_MESSAGE(matches(), name);
  }
  const os::FileTime modified = os::times_of(path("second/sub/a.h")).value().modified;
  write("second/sub/a.h", "two");
  os::set_modified(path("second/sub/a.h"), modified);
  CHECK_FALSE(matches());
  CHECK_FALSE(reader().are_older(inputs, modified - std::chrono::seconds(1)));
  write("second/sub/a.h", "one");
  CHECK(matches());
  write("none/sub/a.h", "");
  CHECK_FALSE(matches());
}

TEST_CASE_FIXTURE(Sandbox,
                  "inputs match in a checkout at another depth, though a name leads out of it") {
  for (const std::string checkout : {"one", "further/two"}) {
    write(checkout + "/src/m.c", "#include \"../a.h\"\n");
    write(checkout + "/a.h", "");
  }
  const std::string one = path("one").generic_string();
  compiler::Inputs inputs = compiler::InputReader(Roots({one}), compiler::Memo())
                                .examine({one + "/src/m.c", one + "/src/../a.h"}, {one}, "");
  CHECK(compiler::InputReader(Roots({path("further/two")}), compiler::Memo()).match(inputs) !=
        compiler::InputReader::Match::no);
}

TEST_CASE("ccache's settings are read as it shows them") {
  const auto settings = compiler::parse_ccache_settings(
      "(/a b/ccache.conf) disable = true\n(default) remote_storage = \n"
      "(environment) prefix_command = icecc -x\n(default) prefix_command_cpp = y\n"
      "(default) compiler_check = string:a = b\n");
  CHECK(settings.is_disabled);
  CHECK_FALSE(settings.has_remote);
  CHECK(settings.prefix_command == Words{"icecc", "-x"});
  CHECK(settings.compiler_check == "string:a = b");
}

TEST_CASE_FIXTURE(Sandbox, "a launcher whose binary has been removed can still start itself") {
  if (os::family() != "linux") return;
  NEEDS("ccache cc");
  use_real_tools();
  env["CCACHE_DIR"] = path("cache").string();
  write("a.c", "int a;\n");
  // ccache stores a result by running gpubuild.
  const Result result = shell(R"sh(
    cp "$(command -v gpubuild)" old && exec 3<old && rm old &&
    /proc/self/fd/3 launch ccache cc -c a.c -o a.o && ccache --print-stats)sh");
  REQUIRE(result.status == 0);
  CHECK(result.out == Has{"\nfiles_in_cache"});
  CHECK_FALSE(has_text(result.out, "\nfiles_in_cache\t0"));
}

}  // namespace gpubuild::test
