#include "simulated.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(Simulated, "the trace has each job, without its waiting") {
  files({{"a.c", "200 5"}, {"b.c", "200 5"}, {"c.c", "200 5"}});
  CHECK(refusal("report", k_exit_failed) == Has{"build first"});
  build("--ninja -j1");
  build("--ninja -j1");  // nothing to do, and the record stays
  double end = 0;
  int jobs = 0;
  const Json trace = Json::parse(build("report --json").out);
  for (const Json& event : trace["traceEvents"]) {
    if (event["ph"] != "X") continue;
    ++jobs;
    CHECK(event["ts"] >= end);
    end = event["ts"].get<double>() + event["dur"].get<double>();
  }
  CHECK(jobs == 3);
  CHECK(build("report --format trace --output t.json").out == path("t.json").string() + "\n");
  CHECK(Json::parse(read("t.json")) == trace);
}

TEST_CASE_FIXTURE(Simulated, "in a pipe the output is plain lines, with a sign of life") {
  files({{"slow.c", "1500 0"}});
  env["GPUBUILD_HEARTBEAT"] = "1";
  const std::string output = build("--ninja").all();
  CHECK(output.find_first_of("\x1b\r") == std::string::npos);
  CHECK(output == Has{": slow.c 1s\n"});
}

TEST_CASE_FIXTURE(Simulated, "a terminal gets one live line and colour, unless NO_COLOR is set") {
  NEEDS("/usr/bin/script");
  files({{"slow.c", "400 3 fail"}});
  const auto on_terminal = [&] {
    return run({"/usr/bin/script", "-qc", "gpubuild --ninja --memory 1G", "/dev/null"}).out;
  };
  const std::string output = on_terminal();
  CHECK(output == Has{" of 1.0 GiB: slow.c 0s\r\x1b[K"});
  CHECK(output == Has{"\x1b[1;31merror\x1b[0m"});
  env["NO_COLOR"] = "1";
  CHECK(on_terminal() != Has{"\x1b[1;"});
}

}  // namespace gpubuild::test
