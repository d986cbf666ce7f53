// Portable paths, slices, launchers and the causes of misses, as functions.
#include "gpubuild/compiler/portable.hpp"

#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/cli/report/causes.hpp"
#include "gpubuild/compiler/miss.hpp"
#include "gpubuild/compiler/slice.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

compiler::Command command_of(const std::string& line) {
  return compiler::read_command(shell_split(line), {});
}

compiler::Sketch sketch_with(const Words& flags, const std::string& program = "1") {
  compiler::Sketch sketch{.programs = {{program, "cc"}}};
  for (const std::string& flag : flags) sketch.flags.insert(compiler::sketch_of_flag(flag));
  return sketch;
}

}  // namespace

TEST_CASE("prefix maps come before the project's own, the innermost folder last") {
  const compiler::Request request{.command = command_of("cc -ffile-prefix-map=/s/x=y -c /s/m.c"),
                                  .roots = compiler::Roots({"/s", "/s/b,1"}),
                                  .directory = "/s/b,1"};
  CHECK(with_portable_paths(request, compiler::Driver::gcc).compiler ==
        split("cc -fmacro-prefix-map=/s/=./ -fdebug-prefix-map=/s/=./ -fdebug-prefix-map=/s/b,1=. "
              "-fmacro-prefix-map=/s/b,1/=./ -fdebug-prefix-map=/s/b,1/=./ "
              "-ffile-prefix-map=/s/x=y -c /s/m.c"));
  CHECK(join(with_portable_paths(request, compiler::Driver::nvcc).compiler, " ") ==
        Has{R"(-Xcompiler -fdebug-prefix-map=/s/=./ -Xcompiler "-fdebug-prefix-map=/s/b\,1=.")"});
  CHECK(compiler::Roots({"/b/s", "/b"}).names() == Words{"/b", "/b/s"});
  CHECK_FALSE(compiler::can_be_mapped("/a=b"));
}

TEST_CASE("only line markers and the options that name the source get portable names") {
  const compiler::Roots roots({"/s", "/s/b"});
  const auto rename = [&](std::string_view name) {
    return portable_name(std::string(name), roots);
  };
  CHECK(compiler::with_markers_renamed(
            "# 1 \"/s/b/a.h\" 1\n# 2\nf(\"/s/a\", R\"(\n# 3 \"/s/a\"\n)\");\n# 4 \"/s2/a.h\"\n",
            rename) ==
        "# 1 \"./a.h\" 1\n# 2\nf(\"/s/a\", R\"(\n# 3 \"/s/a\"\n)\");\n# 4 \"/s2/a.h\"\n");
  CHECK(with_portable_source({split("x --orig_src_path_name /s/k.cu --ident=/s/k.cu /s/k.cu")},
                             roots)[0] ==
        split("x --orig_src_path_name ./k.cu --ident=./k.cu /s/k.cu"));
}

TEST_CASE("a slice has the whole list, in order and with any GPU of its own") {
  compiler::Compile compile;
  compile.command = command_of("nvcc -c k.cu");
  compile.slice_of = {"1000", "800"};
  compile.identity = {
      {.driver = compiler::Driver::nvcc, .jobs = {{"gcc", "-D__CUDA_ARCH_LIST__=750,800"}}},
      {.jobs = {{"cc1plus", "-D", "__CUDA_ARCH_LIST__=750,800"}}}};
  make_slice(compile);
  CHECK(compile.identity.list.jobs[0][1] == "-D__CUDA_ARCH_LIST__=750,800,1000");
  CHECK(compile.identity.host_list.jobs[0][2] == "__CUDA_ARCH_LIST__=750,800,1000");
  CHECK(compile.command.compiler.back() ==
        R"(-U__CUDA_ARCH_LIST__,-D__CUDA_ARCH_LIST__=750\,800\,1000)");
}

TEST_CASE("two commands differ first in their compiler, then in their flags, then in variables") {
  const auto said = [](const compiler::Sketch& earlier, const Words& flags) {
    const auto found = difference(compiler::unpack_sketch(pack_sketch(earlier)).value(),
                                  sketch_with(flags), flags);
    return found ? name_in(names_for(found->kind), found->kind) + ": " + join(found->names, ", ")
                 : "";
  };
  CHECK(said(sketch_with({"-O2", "-DX=1"}), {"-O2", "-DX=1"}).empty());
  CHECK(said(sketch_with({"-O2", "-DX=1"}), {"-O2", "-DX=2"}) == "flag: -DX=2");
  CHECK(said(sketch_with({"-O2", "-g"}), {"-O2"}) == "flag: without -g");
  CHECK(said(sketch_with({"-arch=a", "-arch=b"}), {"-arch=a"}) == "flag: one less -arch");
  CHECK(said(sketch_with({"-g"}, "2"), {}) == "compiler: cc");
  compiler::Sketch with_variable = sketch_with({});
  with_variable.variables["1"] = "CPATH";
  CHECK(said(with_variable, {}) == "variable: CPATH");
  CHECK(pack_sketch(sketch_with({"-DTOKEN=hunter2"})) != Has{"hunter2"});
}

TEST_CASE_FIXTURE(Sandbox, "the log's compiles are grouped by cause, the dearest first") {
  using compiler::Cause;
  const Path log = path("log");
  for (int number = 1; number <= 7; ++number) {
    compiler::append_to_log(log, {format("/s/{}.c", number),
                                  "o",
                                  static_cast<double>(number),
                                  {},
                                  {Cause::file, {"/s/a.h"}}});
  }
  compiler::append_to_log(log, {"/s/k.cu", "o", 40, {}, {Cause::path}});
  compiler::append_to_log(log, {"/s/t.c", "o", 0.5, {}, {Cause::flag, {"-DAPI_TOKEN=hunter2"}}});
  const std::string text = read("log") + "{\"format\":1,\"sou";
  CHECK(text != Has{"hunter2"});
  CHECK(count_in_log(text, Cause::path) == 1);
  const std::string shown = report::causes_text(compiler::parse_log(text), "/s");
  CHECK(shown.starts_with("1 file, 40.0s: the checkout's path"));
  CHECK(report::causes_json(compiler::parse_log(text))["causes"][1]["text"] == "/s/a.h changed");
  CHECK(shown == Has{"7 files, 28.0s: a.h changed\n     7.0s  7.c\n"});
  CHECK(shown == Has{"3.c\n           and 2 more\n1 file"});
}

}  // namespace gpubuild::test
