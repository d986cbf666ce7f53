#include "gpubuild/compiler/depfile.hpp"

#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/compiler/command.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {

using compiler::Depfile;

TEST_CASE("depfiles as compilers write them") {
  CHECK(compiler::parse_depfile("k.o : k.cu \\\n    a\\ b.h \\\r\n    we#ird$.h\n") ==
        Depfile{{{"k.o"}, {"k.cu", "a b.h", "we#ird$.h"}}});
  CHECK(compiler::parse_depfile("C:/o.o p.o: C:\\x\\a.h we\\#ird$$.h \xe9.h\n\nC:\\x\\a.h:\n") ==
        Depfile{{{"C:/o.o", "p.o"}, {"C:\\x\\a.h", "we#ird$.h", "\xe9.h"}}, {{"C:\\x\\a.h"}, {}}});
  CHECK(compiler::parse_depfile("") == Depfile());
  CHECK_FALSE(compiler::parse_depfile("not a rule\n"));
  CHECK_FALSE(compiler::parse_depfile(": no target\n"));
}

TEST_CASE("any depfile is read back as it was written") {
  const std::string alphabet = "ab/.  \t\\\\#$$::%'\"=\xe9\xff";
  std::mt19937 random(1);
  const auto names = [&](size_t least) {
    Words words(least + random() % 3);
    for (std::string& word : words) {
      for (auto left = 1 + random() % 6; left > 0; --left)
        word += alphabet[random() % alphabet.size()];
      if (word.back() == '\\') word += 'z';  // Make has no way to end a name with one
    }
    return words;
  };
  for (int round = 0; round < 20000; ++round) {
    Depfile depfile(1 + random() % 3);
    for (auto& rule : depfile) rule = {names(1), names(0)};
    const std::string text = compiler::depfile_text(depfile);
    REQUIRE_MESSAGE(compiler::parse_depfile(text) == depfile, text);
  }
}

TEST_CASE("the compiler is found behind any launchers") {
  const auto parts = [](const char* line) {
    const auto command = compiler::read_command(shell_split(line), {});
    return format("{}|{}|{}", join(command.launchers, " "), join(command.cache, " "),
                  command.compiler[0]);
  };
  CHECK(parts("nvcc k.cu -c") == "||nvcc");
  CHECK(parts("time -v /bin/ccache x86_64-linux-gnu-g++-12 -c a.cc") ==
        "time -v|/bin/ccache|x86_64-linux-gnu-g++-12");
  CHECK(parts("python fix.py mystery -ccbin g++ -c k.cu") == "python fix.py||mystery");
  CHECK(parts("CC=gcc mine ccache debug=true cc -c a.c") == "mine|ccache debug=true|cc");
  CHECK(parts("clang-scan-deps-19 -format=p1689 -- clang++-19 -c a.cpp") ==
        "clang-scan-deps-19 -format=p1689 --||clang++-19");
  CHECK(parts("mystery -o cc a.cpp") == "||mystery");
  CHECK(parts("/x/gpubuild launch sccache c++ -c a.cpp") == "|sccache|c++");
  CHECK(parts("cmake -E __run_co_compile --tidy=clang-tidy -- c++ -c a.cpp") ==
        "cmake -E __run_co_compile --tidy=clang-tidy --||c++");
}

TEST_CASE("to Microsoft's compiler -MD asks for no depfile") {
  for (const char* compiler : {R"(C:\VC\bin\cl.exe)", "clang-cl.EXE"}) {
    const auto command =
        compiler::read_command({compiler, "/nologo", "-MD", "/Foa.obj", "-c", "a.cpp"}, {});
    CHECK(command.compiler[0] == compiler);
    CHECK(command.flags.output == "a.obj");
    CHECK(command.flags.depfile.empty());
  }
}

TEST_CASE("inner jobs are counted wherever they are given") {
  const auto inner = [](const char* line, const Environment& environment = {}) {
    return compiler::read_command(shell_split(line), environment).flags.inner_jobs.value_or(-1);
  };
  CHECK(inner("nvcc --threads 4 -c k.cu") == 4);
  CHECK(inner("nvcc -t=3 -time x -c k.cu") == 3);
  CHECK(inner("nvcc -t0 -c k.cu") == 0);
  CHECK(inner("nvcc -c k.cu", {{"NVCC_APPEND_FLAGS", "--threads=2"}}) == 2);
  CHECK(inner("hipcc -c k.cpp", {{"HIPCC_COMPILE_FLAGS_APPEND", "-O3 -parallel-jobs=5"}}) == 5);
  CHECK(inner("amdclang++ -c k.cpp", {{"CCC_OVERRIDE_OPTIONS", "#+-parallel-jobs=6"}}) == 6);
  CHECK(inner("hipcc --offload-jobs=3 -c k.cpp") == 3);
  CHECK(inner("g++ -t -c a.cpp") == -1);
}

TEST_CASE("a command is derived from its classified arguments, in the form that they have") {
  Sandbox box;
  box.write("flags", "-O2 --offload-arch=gfx90a -MFa.d");
  box.write("plain", "-O3");
  const std::string kept = "@" + box.path("plain").string();
  const auto command = compiler::read_command({"hipcc", "@" + box.path("flags").string(), kept,
                                               "-include", "b.c", "-o", "a.o", "-c", "a.c"},
                                              {});
  CHECK(command.flags.source == "a.c");
  CHECK(command.flags.architectures == Words{"gfx90a"});
  const Words derived = rewrite(command.arguments, [](const compiler::Argument& argument) {
    using enum compiler::Meaning;
    if (argument.meaning == offload_architectures) return argument.with_value("gfx942");
    if (argument.meaning == depfile || argument.meaning == output)
      return argument.with_value("part/" + argument.value);
    return argument.words;
  });
  CHECK(derived == Words{"-O2", "--offload-arch=gfx942", "-MFpart/a.d", kept, "-include", "b.c",
                         "-o", "part/a.o", "-c", "a.c"});
}

TEST_CASE("only the compile of one source to one object has a form that can be cached") {
  const auto read = [](const std::string& line) {
    return compiler::read_command(shell_split(line), {});
  };
  for (const std::string line :
       {"cc -c a.c -o a.o", "distcc cc -c src/a.c", "nvcc -dc a.cu", "V=1 cc -c a.c"}) {
    CHECK_MESSAGE(uncacheable_form(read(line)).empty(), line);
    CHECK(read(line).flags.output == "a.o");
  }
  for (const std::string line :
       {"cc a.c -o a", "cc -c a.c b.c", "cc -c -E a.c -o a.i", "cc -c a.c -ob.o",
        "nvcc -c a.cu -odir b", "cc -c a.c -o -", "cl -c a.c", "cmake -E time cc -c a.c"}) {
    CHECK_MESSAGE(!uncacheable_form(read(line)).empty(), line);
  }
  CHECK(read("V=1 cc -c a.c").variables == Environment{{"V", "1"}});
  CHECK(read("c++ -x hip -c a.cpp").is_offloading_clang());
}

}  // namespace gpubuild::test
