#include "gpubuild/base/os/system.hpp"
#include "simulated.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(Simulated, "the report shows in a browser, and file names stay text") {
  NEEDS("chromium");
  files({{"plain.c", "100 5"}}, R"(add_custom_command(OUTPUT "&lt" COMMAND true)
add_custom_target(odd ALL DEPENDS "&lt"))");
  build("--ninja");
  const std::string timeline = "build/release/.gpubuild/timeline.json";
  write(timeline, replace_all(read(timeline), "plain.c", "<img src=x>.c"));
  build("report");

  use_real_tools();
  Words argv{"chromium",
             "--headless",
             "--disable-gpu",
             "--disable-quic",
             "--no-first-run",
             "--disable-background-networking",
             "--disable-component-update",
             "--disable-sync",
             format("--user-data-dir={}/browser", root),
             "--dump-dom",
             format("file://{}/build/release/gpubuild-report.html", dir)};
  if (!os::needs_sudo()) argv.emplace_back("--no-sandbox");  // it will not start as root otherwise
  const std::string page = run(argv).out;
  for (const char* part : {"<h1>simulated: Release, CPU</h1>", "<rect class=\"compile\"",
                           "class=\"budget\"", "<td>&lt;img src=x&gt;.c</td>"}) {
    CHECK(page == Has{part});
  }
  CHECK(page != Has{"<img"});
}

}  // namespace gpubuild::test
