#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

// Its one command blocks while the file `hold` exists, with a child that ignores the first request
// to stop.
struct Stuck : Sandbox {
  Stuck() {
    write("hold", "");
    tool("work", format(R"(cd '{}'; [ -e hold ] || exit 0
sleep 600 & echo $! $$ >pids.tmp; mv pids.tmp pids; wait)",
                        dir));
    project("p NONE", "add_custom_command(OUTPUT out COMMAND work COMMAND touch "
                      "out)\nadd_custom_target(t ALL DEPENDS out)");
  }

  Words survivors() const {
    Words alive = split(read("pids"));
    std::erase_if(alive, [](const std::string& id) {
      const std::string stat = read_file("/proc/" + id + "/stat").value_or(") Z");
      return has_text(stat, ") Z");
    });
    return alive;
  }
};

}  // namespace

TEST_CASE("a failed step ends with its first real error and the log") {
  for (const char* generator : {"--ninja", ""}) {
    Sandbox box;
    box.project("p C", "add_library(p p.c)");
    box.write("p.c", "#warning harmless\n#error the cause\n#error a consequence\n");
    const Result result = box.gpubuild(format("{} --json", generator));
    CHECK(result.status == k_exit_failed);
    const std::string ending(
        split_once(result.err, "gpubuild: error: the build step failed").second);
    CHECK(ending == Has{"p.c:2:2: error: #error the cause"});
    CHECK(ending != Has{"harmless"});
    CHECK(ending != Has{"consequence"});
    CHECK(
        ending.ends_with(format("full log: {}\n", box.path("build/release/.gpubuild/build.log"))));
    CHECK(box.read("build/release/.gpubuild/build.log") == Has{"a consequence"});
    CHECK(Json::parse(result.out)["steps"][1]["status"] == "failed");
  }
}

TEST_CASE("a failed configure or custom command ends with its cause") {
  struct Row {
    const char* project;
    const char* cause;
    const char* hint = "";
  };
  const Row rows[] = {
      {"find_package(Absent REQUIRED)", "provided by \"Absent\"", "hint: install that package"},
      {"include(FetchContent)\nFetchContent_Declare(x URL file:///absent/x.tgz URL_MD5 0)\n"
       "FetchContent_MakeAvailable(x)",
       "File not found: /absent/x.tgz"},
      {"file(DOWNLOAD file:///absent/x x EXPECTED_MD5 0)", "status: [37;",
       "hint: the project down"},
      {"add_custom_target(t ALL COMMAND installer USES_TERMINAL)", "ERROR: No match", "hint: pip"},
      {"execute_process(COMMAND installer)\nmessage(FATAL_ERROR \"it failed\")", "ERROR: No match",
       "hint: pip"},
  };
  for (const char* generator : {"--ninja", ""}) {
    for (const Row& row : rows) {
      Sandbox box;
      box.tool("installer", "echo 'ERROR: No matching distribution found for x' >&2; exit 1");
      box.project("p NONE", row.project);
      const std::string errors = box.refusal(generator, k_exit_failed);
      const std::string ending(split_once(errors, "gpubuild: error: ").second);
      CHECK(ending == Has{row.cause});
      CHECK(has_text(ending, "hint: ") == (*row.hint != '\0'));
      CHECK(ending == Has{row.hint});
    }
  }
}

TEST_CASE_FIXTURE(Stuck, "a signal to gpubuild alone leaves no process, and the next run resumes") {
  std::string generator;
  std::string signal;
  int status = 0;
  SUBCASE("SIGTERM, Make") {
    std::tie(generator, signal, status) = std::tuple("", "TERM", 143);
  }
  SUBCASE("SIGINT, Ninja") {
    std::tie(generator, signal, status) = std::tuple("--ninja", "INT", 130);
  }
  const Result result =
      shell(format("gpubuild {} & until [ -e pids ]; do sleep 0.01; done; kill -{} $!; wait $!",
                   generator, signal));
  CHECK(result.status == status);
  CHECK(result.err == Has{"interrupted\n  full log: "});
  CHECK(survivors() == Words());

  remove_tree(path("hold"));
  CHECK(build(generator).out == Has{"Generating out"});
  CHECK(exists("build/release/out"));
}

TEST_CASE_FIXTURE(Stuck, "two runs on one directory take turns") {
  const Result result = shell(R"(gpubuild & first=$!
until [ -e pids ]; do sleep 0.01; done
gpubuild --fresh >second.log 2>&1 & second=$!
until grep -q 'waiting for another' second.log; do sleep 0.01; done
[ -e build/release/CMakeCache.txt ] || exit 9
rm hold; read child rest <pids; kill $child
wait $first && wait $second)");
  CHECK_MESSAGE(result.status == 0, result.all());
}

}  // namespace gpubuild::test
