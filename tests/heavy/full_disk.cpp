#include "mishaps.hpp"

namespace gpubuild::test {

TEST_CASE("after the disk has filled up at any step, the next run is right") {
  NEEDS("unshare mount ccache");
  for (const std::string generator : {"--ninja", ""}) {
    Mishaps box("cat /dev/zero >$DISK/filler; exit 1");
    box.use_real_tools();
    // The build, the history, the cache and the temporary files share it.
    box.env["DISK"] = box.env["HOME"] = box.env["TMPDIR"] = box.path("build").string();
    std::string script = "mkdir build; mount -t tmpfs -o size=80m disk build || exit\n";
    std::string expected;
    for (const std::string& place : Mishaps::k_places) {
      script += format("{0}; echo {1} >../place; {2} >&2; echo $?; rm build/filler; {2} >&2; {3}\n",
                       Mishaps::edit(place), place, Mishaps::everything(generator), Mishaps::k_use);
      expected += format("1\n{0}\n{0}\n", place);
    }
    const Result result = box.run({"unshare", "--map-root-user", "--mount", "sh", "-c", script});
    CHECK_MESSAGE(result.out == expected, generator, result.err);
  }
}

}  // namespace gpubuild::test
