// What plain Ninja and Make build, gpubuild builds; and where they stop, so does it.
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/schedule/history.hpp"
#include "simulated.hpp"

namespace gpubuild::test {
namespace {

using Sources = std::vector<std::pair<std::string, std::string>>;

const Words k_generators{"--ninja", ""};

Sources many(int count, const std::string& line) {
  Sources sources;
  for (int at = 0; at < count; ++at) sources.emplace_back(format("f{}.c", at), line);
  return sources;
}

// Custom targets that each run the stand-in compiler on a file with this first line.
void write_generators(const Sandbox& box, int count, const std::string& line) {
  box.write("work.c", format("// {}\n", line));
  box.project("p NONE", format(R"(foreach(i RANGE 1 {})
  add_custom_target(g${{i}} ALL "{}" -c ${{CMAKE_SOURCE_DIR}}/work.c -o out${{i}})
endforeach())",
                               count, GPUBUILD_STAND_IN));
}

size_t count_of(std::string_view text, std::string_view part) {
  return static_cast<size_t>(
      std::ranges::count_if(lines(text), [&](auto line) { return has_text(line, part); }));
}

std::string real_program(const char* name) {
  return os::find_program(name, os::environment()).string();
}

}  // namespace

TEST_CASE("the first error stops the build, and only it is shown") {
  for (const std::string& generator : k_generators) {
    Simulated box;
    box.files(many(24, "200 0"), "add_library(second OBJECT f1.c f2.c)");
    // The largest, so that it starts first.
    box.write("bad.c", "// 400 0 fail\n" + std::string(100'000, ' '));
    const Result result = box.gpubuild(generator + " -j2");
    CHECK(result.status == k_exit_failed);
    const Words log = box.events();
    const auto is_start = [](const std::string& event) { return event[0] == '+'; };
    CHECK(std::count_if(std::ranges::find(log, "-bad.c"), log.end(), is_start) <= 1);
    CHECK_MESSAGE(count_of(result.out, "FAILED:") + count_of(result.out, ".c.o] Error") == 1,
                  result.out);
    CHECK(result.err == Has{"bad.c:1:1: error"});
  }
}

TEST_CASE("--keep-going builds all that it can, and ends with every error") {
  for (const std::string& generator : k_generators) {
    Simulated box;
    Sources sources = many(10, "10 0");
    append(sources, {{"a.c", "10 0 fail"}, {"z.c", "10 0 fail"}});
    box.files(sources);
    const std::string error = box.refusal(generator + " -j2 --keep-going", k_exit_failed);
    CHECK(box.events().size() == 24);
    CHECK(count_of(error, ".c:1:1: error") == 2);
  }
}

TEST_CASE(
    "a failed custom command stops the build and is not learned; one that is ignored does not") {
  for (const std::string& generator : k_generators) {
    Simulated box;
    box.write("inner/Makefile", "all:\n\tfalse\n");
    box.files(many(3, "10 0"),
              "add_custom_target(try ALL make -C ${CMAKE_SOURCE_DIR}/inner || true)");
    box.build(generator + " -j1");
    CHECK(box.events().size() == 6);

    box.files(
        {}, "add_custom_command(OUTPUT made COMMAND false)\nadd_custom_target(g ALL DEPENDS made)");
    box.refusal(generator, k_exit_failed);
    CHECK_FALSE(schedule::read_history(box.history()).contains("made"));
    CHECK(box.read("build/release/.gpubuild/timeline.json") == Has{"failed"});
  }
}

TEST_CASE_FIXTURE(Simulated,
                  "nested builds behind one lock finish, also a file that must run alone") {
  NEEDS("flock");
  const Path outer = dir;
  dir /= "inner";
  files({{"a.c", "10 0"}, {"huge.c", "200 60"}});
  dir = outer;
  project("outer NONE", format(R"(foreach(i RANGE 2)
  add_custom_target(nested${{i}} ALL "{}" ${{CMAKE_BINARY_DIR}}/lock
    gpubuild --ninja --src_path ${{CMAKE_SOURCE_DIR}}/inner --build_dir ${{CMAKE_BINARY_DIR}}/${{i}})
endforeach())",
                               real_program("flock")));
  build("--ninja -j2 --memory 50M");
  CHECK(std::ranges::count(events(), "-huge.c") == 3);
}

TEST_CASE_FIXTURE(Simulated, "a nested gpubuild in the same directory is refused") {
  project("p NONE",
          "add_custom_target(again ALL gpubuild --ninja WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})");
  CHECK(gpubuild("--ninja").all() == Has{"--build_dir of its own"});
}

TEST_CASE_FIXTURE(Simulated, "generators without history keep the budget") {
  write_generators(*this, 4, "600 40");
  build("--ninja -j8 --memory 100M");
  CHECK(most_at_once(events()) <= 2);
}

TEST_CASE_FIXTURE(Simulated, "each of many short custom commands keeps its turn until it ends") {
  write_generators(*this, 151, "100 0");
  build("--ninja -j16");
  CHECK(most_at_once(events()) <= 16);
}

TEST_CASE_FIXTURE(Simulated, "two builds that start together share the machine's memory") {
  files(many(4, "500 30"));
  build("--ninja -j4");
  events();
  write(format("{}/proc/meminfo", env.at("GPUBUILD_SYSROOT")),
        "MemTotal: 8000000 kB\nMemAvailable: 150000 kB\n");
  CHECK(shell("gpubuild --ninja -j4 --build_dir a & gpubuild --ninja -j4 --build_dir b && wait $!")
            .status == 0);
  // Three fit, and each build may always run one.
  CHECK(most_at_once(events()) <= 4);
}

TEST_CASE("no generator outlives a kill -9 of gpubuild, or of its group") {
  NEEDS("setsid");
  for (const std::string& generator : k_generators) {
    for (const std::string group : {"", "-"}) {
      Sandbox box;
      box.tool("stubborn", "trap '' TERM INT HUP; (sleep 600 &); touch $HOME/started; sleep 600");
      box.project("p NONE", "add_custom_target(g ALL stubborn)");
      // The pipe closes when the last process that could write to it has ended.
      const Result result = box.shell(format(R"({{ {} gpubuild {} 3>&1 >/dev/null &
until [ -e $HOME/started ]; do sleep 0.01; done; kill -9 {}$!; echo killed; }} | cat)",
                                             real_program("setsid"), generator, group));
      CHECK(result.out == "killed\n");
    }
  }
}

TEST_CASE_FIXTURE(Simulated, "the lookahead fits the limits on descriptors and processes") {
  NEEDS("bash");
  files(many(100, "0 0"));
  tool("ninja", format("echo \"$1\" >$HOME/width; exec {} \"$@\"", real_program("ninja")));
  const auto width_under = [&](const std::string& limit) {
    const Result result =
        run({real_program("bash"), "-c", format("ulimit {}; gpubuild --ninja -j2 --fresh", limit)});
    CHECK_MESSAGE(result.status == 0, result.all());
    return std::stoi(read("../home/width").substr(2));
  };
  CHECK(width_under("-n 64") < 32);
  // What the user runs already counts against the limit.
  const int in_use = std::stoi(split(read("/proc/loadavg"), " /").at(4));
  CHECK(width_under(format("-u {}", in_use + 150)) <= (in_use + 150) / 4);
}

TEST_CASE_FIXTURE(Sandbox, "a custom command with a thousand long outputs builds") {
  project("p NONE", R"(string(REPEAT x 150 long)
foreach(i RANGE 1000)
  list(APPEND outputs ${long}${i})
endforeach()
add_custom_command(OUTPUT ${outputs} COMMAND touch made COMMENT making)
add_custom_target(g ALL DEPENDS ${outputs}))");
  build("--ninja");
  CHECK(exists("build/release/made"));
}

TEST_CASE("a command that uses the terminal has it, and its question is shown") {
  NEEDS("script");
  for (const std::string& generator : k_generators) {
    Sandbox box;
    box.env["TERM"] = "xterm";
    box.tool("ask", "printf 'Name? '; read name; test -t 1 && echo $name $TERM >answer");
    box.project("p NONE", "add_custom_target(g ALL ask USES_TERMINAL)");
    const Result result = box.shell(format("(until grep -qs 'Name?' shown; do sleep 0.05; done; "
                                           "echo Ada) | {} -qefc 'gpubuild {} -j1' shown",
                                           real_program("script"), generator));
    CHECK_MESSAGE(result.status == 0, result.all());
    CHECK(box.read("build/release/answer") == "Ada xterm\n");
  }
}

TEST_CASE_FIXTURE(Sandbox, "a recipe may start with Make's own marks") {
  project("p NONE",
          "add_custom_target(g ALL COMMAND @touch quiet COMMAND -false COMMAND touch last)");
  build();
  CHECK((exists("build/release/quiet") && exists("build/release/last")));
  project("p NONE", "add_custom_target(g ALL @false)");
  refusal("", k_exit_failed);
}

TEST_CASE("gpubuild works from a folder with a dollar sign in its name") {
  NEEDS("ccache");
  for (const std::string& generator : k_generators) {
    Sandbox box;
    box.use_real_tools();
    const Path copy = box.root / "a$b c/gpubuild";
    make_folder(copy.parent_path());
    std::filesystem::copy_file(GPUBUILD_BINARY, copy);
    box.write("p.c", "int main(void) { return 0; }");
    box.project("p C", "add_executable(p p.c)\nadd_custom_target(g ALL)\nadd_custom_command(TARGET "
                       "g POST_BUILD COMMAND touch made)");
    const Result result =
        box.shell(format("{} {} --cache ccache", shell_quote(copy.string()), generator));
    CHECK_MESSAGE(result.out == Has{"0 hits, 1 miss\n"}, result.all());
    CHECK(box.exists("build/release/made"));
  }
}

TEST_CASE_FIXTURE(Sandbox, "a custom target's progress line shows the user's command") {
  project("p NONE", "add_custom_target(g ALL touch made)");
  CHECK(build("--ninja").out == Has{"/build/release && touch made\n"});
}

TEST_CASE("CMake's own targets work, and so do commands before and after a target") {
  for (const std::string& generator : k_generators) {
    Sandbox box;
    box.write("p.c", "int main(void) { return 0; }");
    box.project("p C", R"(add_executable(p p.c)
install(TARGETS p)
add_custom_target(g ALL)
add_custom_command(TARGET g POST_BUILD COMMAND touch after-g)
add_custom_command(TARGET p PRE_LINK COMMAND touch before-p)
add_custom_command(TARGET p POST_BUILD COMMAND touch after-p))");
    box.build(generator + " --prefix out");
    for (const std::string file : {"after-g", "before-p", "after-p"})
      CHECK_MESSAGE(box.exists("build/release/" + file), generator, file);
    CHECK(box.shell("cmake --build build/release --target install").status == 0);
    CHECK(box.exists("out/bin/p"));
  }
}

TEST_CASE("after a dry run has been pasted, nothing is built or installed again") {
  for (const std::string& generator : k_generators) {
    Sandbox box;
    box.write("p.c", "int main(void) { return 0; }");
    box.project("p C", "add_executable(p p.c)\ninstall(TARGETS p)");
    const std::string arguments = generator + " -i --prefix out --package=tgz";
    const Result pasted = box.shell("set -e\n" + box.build(arguments + " --dry-run").out);
    REQUIRE_MESSAGE(pasted.status == 0, pasted.all());
    const std::string stamps = box.stamp("build/release/p") + box.stamp("out/bin/p");
    REQUIRE(box.exists("build/release/p-0.0.0-Linux.tar.gz"));
    box.build(arguments);
    CHECK(box.stamp("build/release/p") + box.stamp("out/bin/p") == stamps);
  }
}

TEST_CASE_FIXTURE(Sandbox, "a pasted configure that was edited, or failed, is not believed") {
  project("p NONE", "option(FAST fast OFF)\nif(EXISTS "
                    "${CMAKE_SOURCE_DIR}/broken)\nmessage(FATAL_ERROR no)\nendif()");
  shell(replace_all(build("--dry-run").out, "TYPE=Release", "TYPE=Debug"));
  CHECK(build().out == Has{"==> configure"});
  shell(
      replace_all(build("--dry-run --reconfigure").out, "TYPE=Release", "TYPE=Release -DFAST=ON"));
  REQUIRE(read("build/release/CMakeCache.txt") == Has{"FAST:BOOL=ON"});
  CHECK(build().out == Has{"==> configure"});
  CHECK(read("build/release/CMakeCache.txt") == Has{"FAST:BOOL=OFF"});
  write("broken", "");
  shell(build("--dry-run --reconfigure").out);
  refusal("", k_exit_failed);
}

}  // namespace gpubuild::test
