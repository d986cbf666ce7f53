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

TEST_CASE("after the reader of the output has gone at any step, the next run is right") {
  for (const std::string generator : {"--ninja", ""}) {
    Mishaps box("kill $(cat $HOME/../reader); echo more; sleep 1; exit 1");
    for (const std::string& place : Mishaps::k_places) {
      box.write("../place", place);
      const Result result =
          box.shell(format(R"({0}
({1}; echo $? >../status) | sh -c 'echo $$ >../reader; exec cat >/dev/null'
cat ../status
{1} >&2
{2})",
                           Mishaps::edit(place), Mishaps::everything(generator), Mishaps::k_use));
      CHECK_MESSAGE(result.out == format("141\n{0}\n{0}\n", place), generator, result.err);
    }
  }
}

TEST_CASE("a read-only home fails no step") {
  NEEDS("unshare mount ccache");
  Mishaps box("");
  box.use_real_tools();
  const Result result =
      box.run({"unshare", "--map-root-user", "--mount", "sh", "-ec",
               format("mount -t tmpfs -o ro home $HOME; {}; {} >&2; {}", Mishaps::edit("right"),
                      Mishaps::everything("--ninja"), Mishaps::k_use)});
  CHECK_MESSAGE(result.out == "right\nright\n", result.err);
}

}  // namespace gpubuild::test
