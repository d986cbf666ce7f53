#include "manual.hpp"

namespace gpubuild::test {
namespace {

// Those in running text too, unless they have a placeholder or lack their arguments.
std::vector<Shown> every_run_in(const Path& page) {
  std::vector<Shown> runs = runs_in(page);
  for (const std::string& rest : enclosed(page, "`gpubuild ", "`")) {
    const bool is_whole =
        rest == lower(rest) && !has_text(rest, "[") &&
        !contains(Words{"exec", "launch", "action", "history 1", "context 1", "record 2"}, rest);
    if (is_whole) runs.push_back({"gpubuild " + rest});
  }
  return runs;
}

// Up to the first figure, path or file, which differ from machine to machine.
std::string lasting_part(const std::string& line) {
  const size_t label = line.starts_with("  slowest") ? line.find(':') : std::string::npos;
  return line.substr(0, std::min({line.find_first_of("0123456789/,"), line.find("..."), label}));
}

void check_run(const Sandbox& box, Shown run) {
  if (has_text(run.command, "--distribute")) run.command += " --dry-run";
  if (run.command == "gpubuild init")
    run.command.insert(
        0, "mkdir -p new/a; cd new; rm -f *.toml; echo 'project(a)' >a/CMakeLists.txt; ");
  const Result result = box.shell(run.command);
  INFO(run.command, "\n", result.all());
  CHECK((result.status != 0) == has_text(join(run.output, "\n"), "gpubuild: error"));
  for (const std::string& line : run.output) CHECK(has_text(result.all(), lasting_part(line)));
}

}  // namespace

// Each page starts in a new copy of the example. heavy/installation runs the commands of its own
// page, and heavy/slurm has a cluster.
TEST_CASE_FIXTURE(Sandbox, "the manual's commands work, and print what it shows") {
  NEEDS("hipcc nvcc ccache dpkg");
  use_real_tools();
  tool("nvidia-smi", "echo 8.0; echo 8.0");
  const std::string ci_script = read_file(source_file(".ci/run")).value();
  size_t count = 0;
  for (const Path& page : manual_pages()) {
    if (page.filename() == "install.md") continue;
    CAPTURE(page.string());
    dir = root;
    REQUIRE(shell(format("rm -rf examples; tar -C '{}' --exclude=build -c examples | tar -x",
                         source_file("")))
                .status == 0);
    dir = root / "examples/tinyblas";
    // The others keep the cache, which saves minutes.
    if (has_text(read(page.string()), "5 compiled and"))
      REQUIRE(shell("ccache --clear").status == 0);
    bool has_built = false;
    for (const Shown& run : every_run_in(page)) {
      if (run.command.starts_with("scripts/")) {
        CHECK(ci_script == Has{split(run.command)[0]});
      } else if (run.command.starts_with("cd ")) {
        dir = root / run.command.substr(3);
      } else {
        const bool needs_build =
            contains(Words{"gpubuild test", "gpubuild report", "gpubuild verify", "gpubuild why"},
                     run.command);
        if (needs_build && run.output.empty() && !std::exchange(has_built, true))
          build("-a sm_80 -c --ninja");
        check_run(*this, run);
        ++count;
      }
    }
  }
  CHECK(count > 40);
}

}  // namespace gpubuild::test
