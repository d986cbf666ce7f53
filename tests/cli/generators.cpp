#include "programs.hpp"
#include "stand_ins.hpp"

namespace gpubuild::test {
namespace {

// A folder in, a folder out, and that is installed whole.
struct KernelGenerator : PrintsV {
  explicit KernelGenerator(const std::string& depends = "DEPENDS ${CMAKE_SOURCE_DIR}/logic") {
    write("logic/deep/a.yaml", "1");
    write("../tool/suffix", "");
    tool("generate", format(R"sh(echo "$3" >>{0}/runs; mkdir -p kernels
for file in "$1"/deep/*; do
  cat "$file" {0}/tool/suffix >"kernels/$(basename "$file" .yaml)-$2"
  [ ! -e {0}/fails ] || exit 1
done)sh",
                            root));
    project("p NONE", format(R"(add_custom_command(OUTPUT kernels {}
  COMMAND generate ${{CMAKE_SOURCE_DIR}}/logic ${{GPU}} ${{THREADS}})
add_custom_target(all_kernels ALL DEPENDS kernels)
install(DIRECTORY ${{CMAKE_BINARY_DIR}}/kernels DESTINATION lib))",
                             depends));
    write("gpubuild.toml", "format = 1\n[cmake]\nTHREADS = '{jobs}'\nGPU = 'old'\n");
  }

  std::string installed_after(const std::string& arguments) const {
    build("-j3 --install --prefix build/out " + arguments);
    return listing("build/out/lib/kernels");
  }
  // The job count of each run of the generator.
  std::string runs() const { return join(split(read("../runs")), " "); }
};

}  // namespace

TEST_CASE("a change inside a generator's input folder reaches the install and the package") {
  for (const std::string& generator : k_generator_flags) {
    for (const std::string depends : {"DEPENDS ${CMAKE_SOURCE_DIR}/logic", ""}) {
      CAPTURE(generator);
      CAPTURE(depends);
      const KernelGenerator box(depends);
      CHECK(box.installed_after(generator) == "a-old=1");
      box.write("logic/deep/a.yaml", "2");
      box.write("logic/deep/b.yaml", "3");
      CHECK(box.installed_after(generator) == "a-old=2 b-old=3");
      box.write("logic/deep/b.yaml", "3");
      box.write("logic/deep/.a.yaml.swp", "an editor's");
      CHECK(box.installed_after(generator) == "a-old=2 b-old=3");
      CHECK(box.runs() == "3 3");

      remove_tree(box.path("logic/deep/a.yaml"));
      CHECK(box.installed_after(generator) == "b-old=3");
      CHECK(box.installed_after(generator + " -DGPU=new --package=tgz") == "b-new=3");
      const std::string packaged = box.shell("cmake -E tar tf build/release/*.tar.gz").out;
      CHECK(packaged == Has{"b-new"});
      CHECK(packaged != Has{"-old"});
    }
  }
}

TEST_CASE("a generator that failed halfway runs again") {
  for (const std::string& generator : k_generator_flags) {
    const KernelGenerator box;
    box.write("logic/deep/b.yaml", "2");
    box.write("../fails", "");
    box.refusal(generator + " -j3", k_exit_failed);
    remove_tree(box.path("../fails"));
    CHECK(box.installed_after(generator) == "a-old=1 b-old=2");
  }
}

TEST_CASE_FIXTURE(KernelGenerator,
                  "someone's file in a generator's output folder is kept, and named") {
  installed_after("--ninja");
  write("build/release/kernels/notes", "mine");
  write("logic/deep/a.yaml", "2");
  CHECK(installed_after("--ninja") == "a-old=2 notes=mine");
  CHECK(build("--ninja -j3 -DGPU=new").err == Has{"not deleted: kernels/notes"});
  CHECK(listing("build/release/kernels") == "a-new=2");
  // The generator had written its own file twice, so that is gone.
  CHECK(listing("build/release/.gpubuild/aside") == "kernels/notes=mine");
}

TEST_CASE("a generator keeps its stamps and its folders, and loses them together") {
  for (const std::string& generator : k_generator_flags) {
    CAPTURE(generator);
    const PrintsV box;
    box.tool("generate", R"sh(mkdir -p seen
for name in $(ls "$1"); do
  cmp -s "$1/$name" seen/$name || { cp "$1/$name" seen; cp "$1/$name" out/sub/$name$2; echo $name >>../../../made; }
done; touch done)sh");
    box.tool("cmp", R"sh([ -e "$3" ] && [ "$(cat "$2")" = "$(cat "$3")" ])sh");
    box.project("p NONE", R"(file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/out/sub)
add_custom_command(OUTPUT done DEPENDS m.c COMMAND generate ${CMAKE_SOURCE_DIR}/logic ${GPU})
add_custom_target(t ALL DEPENDS done))");
    box.write("logic/a", "1");
    box.write("logic/b", "2");
    box.build(generator);
    box.write("logic/a", "3");
    box.build(generator);
    CHECK(box.listing("build/release/out") == "sub/a=3 sub/b=2");
    CHECK(split(box.read("../made")) == Words{"a", "b", "a"});
    box.build(generator + " -DGPU=-new");
    CHECK(box.listing("build/release/out") == "sub/a-new=3 sub/b-new=2");
  }
}

TEST_CASE("an edit that has a generator drop a file, or change a header that it does not declare") {
  for (const std::string& generator : k_generator_flags) {
    CAPTURE(generator);
    const PrintsV box;
    box.tool(
        "generate",
        R"sh(mkdir -p gen; read value <"$1/a"; echo "#define V $value" >gen/v.h; echo >gen/k$value)sh");
    box.project(
        "p C",
        R"(add_custom_command(OUTPUT gen DEPENDS logic COMMAND generate ${CMAKE_SOURCE_DIR}/logic)
add_custom_target(t DEPENDS gen)
add_executable(p m.c)
add_dependencies(p t)
target_include_directories(p PRIVATE ${CMAKE_BINARY_DIR}/gen))");
    box.source("#include <v.h>");
    for (const std::string value : {"1", "2", "2+0"}) {
      box.write("logic/a", value + "\n");
      CHECK(box.value_after(generator) == value.substr(0, 1));
      CHECK(box.listing("build/release/gen") == format("k{0}= v.h=#define V {0}", value));
    }
    box.tool("generate",
             R"sh(read value <"$1/a"; echo "#define V $value" >gen/v.h; echo >gen/k2+0)sh");
    box.write("logic/a", "3\n");
    CHECK(box.value_after(generator) == "3");
  }
}

TEST_CASE_FIXTURE(PrintsV,
                  "a command that is cancelled runs no fallback, and is not taken as done") {
  tool("await", "until [ -e ../../../$1 ]; do sleep 0.02; done");
  tool("bad", "[ -e ../../../mended ] && exit; touch ../../../failing; await busy; touch "
              "../../../failed; exit 1");
  tool("real", "touch ../../../busy; await failed; sleep 0.3; echo real >$1");
  project("p NONE", R"(add_custom_command(OUTPUT first COMMAND bad COMMAND touch first)
add_custom_command(OUTPUT gate COMMAND await failing COMMAND touch gate)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/out)
foreach(name out/x out/y out/z)
  add_custom_command(OUTPUT ${name} DEPENDS gate COMMAND real ${name} || echo fallback >${name})
endforeach()
add_custom_target(t ALL DEPENDS first out/x out/y out/z))");
  CHECK(refusal("--ninja -j2", k_exit_failed) != Has{"out/z"});
  CHECK(listing("build/release/out") != Has{"fallback"});
  write("../mended", "");
  build("--ninja -j2");
  CHECK(listing("build/release/out") == "x=real y=real z=real");
}

TEST_CASE_FIXTURE(PrintsV, "nested Makes share the job count, and one alone has all of it") {
  write("inner.mk", "all: a b c d\na b c d:\n\t@echo + >>../../../events; sleep 0.15; echo - "
                    ">>../../../events\n");
  project("p NONE", "foreach(name ${NAMES})\nadd_custom_target(${name} ALL COMMAND $(MAKE) -f "
                    "${CMAKE_SOURCE_DIR}/inner.mk)\nendforeach()");
  for (const std::string names : {"one", "'one;two;three'"}) {
    write("../events", "");
    build("-j2 -DNAMES=" + names);
    int running = 0;
    int most = 0;
    for (const std::string& event : split(read("../events")))
      most = std::max(most, running += event == "+" ? 1 : -1);
    CHECK(most == 2);
  }
}

TEST_CASE_FIXTURE(KernelGenerator, "a new -j runs no generator again, and reaches one that runs") {
  build("--ninja -j3");
  CHECK(build("--ninja -j2").err == Has{"keeping THREADS=3"});
  CHECK(plan("--ninja -j2").step("configure").contains("skip"));
  CHECK(runs() == "3");
  build("--ninja -j2 -DGPU=new");
  write("logic/deep/a.yaml", "2");
  write("../fails", "");
  refusal("--ninja -j4 -DGPU=new", k_exit_failed);
  remove_tree(path("../fails"));
  build("--ninja -j1 -DGPU=new");
  build("--ninja -j5 -DGPU=new --reconfigure");
  CHECK(runs() == "3 2 4 1 5");
}

TEST_CASE_FIXTURE(KernelGenerator,
                  "a preset names further inputs, such as a generator's checkout") {
  append_to("gpubuild.toml", "[build]\ninputs = ['../tool']");
  CHECK(installed_after("--ninja") == "a-old=1");
  CHECK(installed_after("--ninja") == "a-old=1");
  write("../tool/suffix", "x");
  CHECK(installed_after("--ninja") == "a-old=1x");
  CHECK(runs() == "3 3");
}

TEST_CASE("the rocBLAS preset takes the checkout that -t names for an input") {
  Sandbox box;
  box.env["ROCM_PATH"] = fake_rocm(box, "rocm").string();
  box.project("rocblas NONE", R"(add_custom_command(OUTPUT kernels
  COMMAND cp ${Tensile_TEST_LOCAL_PATH}/writer.py kernels)
add_custom_target(all_kernels ALL DEPENDS kernels))");
  for (const std::string text : {"one", "two"}) {
    box.write("../generator/writer.py", text);
    box.build("--ninja -a gfx90a -t ../generator");
    CHECK(box.read("build/release/kernels") == text);
  }
}

TEST_CASE_FIXTURE(KernelGenerator, "after a pasted dry run the generator's work stands") {
  for (const std::string& generator : k_generator_flags) {
    write("../runs", "");
    const std::string flags = generator + " -j3 --install --prefix build/out";
    REQUIRE(shell(format("gpubuild {} --dry-run | sh -e", flags)).status == 0);
    build(flags);
    write("logic/deep/a.yaml", generator);
    REQUIRE(shell(format("gpubuild {} --dry-run | sh -e", flags)).status == 0);
    CHECK(listing("build/out/lib/kernels") == "a-old=" + generator);
    build(flags);
    CHECK(runs() == "3 3");
  }
}

TEST_CASE("a generator runs again for the files that it has read, and for no others") {
  for (const std::string& generator : k_generator_flags) {
    CAPTURE(generator);
    PrintsV box;
    box.write("gen.sh", R"sh(cd "$(dirname "$0")"; echo run >>../runs
echo "#define V $(cat table .more/*)$DIGIT" | tr -d '\n' >build/release/v.h)sh");
    box.project("p C", R"(add_custom_command(OUTPUT v.h DEPENDS gen.sh
  COMMAND sh ${CMAKE_SOURCE_DIR}/gen.sh)
add_executable(p m.c v.h)
target_include_directories(p PRIVATE ${CMAKE_BINARY_DIR}))");
    box.source("#include <v.h>");
    box.write("table", "1");
    box.write(".more/a", "");
    box.write("README", "");
    CHECK(box.value_after(generator) == "1");
    box.write("README", "more");
    box.source("#include <v.h>\n// more");
    CHECK(box.value_after(generator) == "1");
    CHECK(box.read("../runs") == "run\n");
    box.write("table", "2");
    CHECK(box.value_after(generator) == "2");
    box.write(".more/b", "3");
    CHECK(box.value_after(generator) == "23");
    box.env["DIGIT"] = "4";
    CHECK(box.value_after(generator + " --fresh") == "234");
  }
}

TEST_CASE("a generator runs again for a header that it reads, and that a compile reads too") {
  // The first one ends before the compile starts, and nothing spells the header's name. The others
  // read it while the compile is running.
  const std::pair<std::string, std::string> cases[] = {
      {"add_dependencies(p t)", "name=api; cp include/$name.h $1; sleep 0.3"},
      {"", "await compiling; cp include/api.h $1"},
      {"", "await compiling; cat include/* >$1"}};
  for (const std::string& generator : k_generator_flags) {
    for (const auto& one : cases) {
      CAPTURE(generator);
      CAPTURE(one.second);
      const auto& [order, script] = one;
      const PrintsV box;
      box.tool("await", format("until [ -e {}/$1 ]; do sleep 0.02; done", box.root));
      box.tool("slowly", format(R"(touch {}/compiling; "$@" && await runs)", box.root));
      box.write("gen.sh", format("cd \"$(dirname \"$0\")\"; {}; echo run >>../runs", script));
      box.project("p C", R"(add_custom_command(OUTPUT copy DEPENDS gen.sh
  COMMAND sh ${CMAKE_SOURCE_DIR}/gen.sh ${CMAKE_BINARY_DIR}/copy)
add_custom_target(t ALL DEPENDS copy)
set(CMAKE_C_COMPILER_LAUNCHER slowly)
add_executable(p m.c)
)" + order);
      box.source("#include \"include/api.h\"\n#include \"other.h\"");
      box.write("other.h", "");
      for (const std::string value : {"1", "2", "3"}) {
        box.write("include/api.h", "#define V " + value);
        CHECK(box.value_after(generator + " -j2") == value);
        CHECK(box.read("build/release/copy") == "#define V " + value);
      }
      box.write("other.h", "// more");
      box.append_to("m.c", "// more");
      box.build(generator + " -j2");
      CHECK(split(box.read("../runs")).size() == 3);
    }
  }
}

TEST_CASE("a generator that runs beside all the others takes on none of their inputs") {
  for (const std::string& generator : k_generator_flags) {
    CAPTURE(generator);
    const PrintsV box;
    box.tool("await", "until [ -e $1 ]; do sleep 0.02; done");
    box.write("parse.sh", R"sh(await begun; cp "$(dirname "$0")/include/api.h" parsed)sh");
    box.project("p C", R"(add_custom_command(OUTPUT kernels
  COMMAND touch begun COMMAND await p COMMAND echo run >>../../../runs COMMAND touch kernels)
add_custom_target(long ALL DEPENDS kernels)
add_custom_command(OUTPUT parsed COMMAND sh ${CMAKE_SOURCE_DIR}/parse.sh)
add_executable(p m.c parsed))");
    box.source("#include \"include/api.h\"\n#include \"other.h\"");
    for (const std::string value : {"1", "2"}) {
      box.write("include/api.h", "#define V " + value);
      box.write("other.h", "// " + value);
      box.append_to("m.c", "// more");
      CHECK(box.value_after(generator + " -j3") == value);
      CHECK(box.read("build/release/parsed") == "#define V " + value);
    }
    CHECK(box.read("../runs") == "run\n");
  }
}

}  // namespace gpubuild::test
