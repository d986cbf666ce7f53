#include "sandbox.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(Sandbox, "a long generator does not run again for what an editor has opened") {
  project("p C", R"(add_custom_command(OUTPUT copy COMMAND sh ${CMAKE_SOURCE_DIR}/gen.sh)
add_custom_target(t ALL DEPENDS copy)
add_executable(p m.c))");
  write("gen.sh",
        format("echo run >>{0}/runs; cp {1}/api.h copy; [ -e {0}/quick ] || sleep 61", root, dir));
  write("m.c", "#include \"api.h\"\nint main(void) { return 0; }\n");
  write("api.h", "// first");
  REQUIRE(shell("(until [ -e build/release/p ]; do sleep 1; done; sleep 1; ls; cat *.c) &\n"
                "gpubuild --ninja -j2")
              .status == 0);
  write("../quick", "");
  write("m.c", read("m.c") + "// more");
  build("--again");
  CHECK(read("../runs") == "run\n");
  write("api.h", "// second");
  build("--again");
  CHECK(read("build/release/copy") == "// second");
}

}  // namespace gpubuild::test
