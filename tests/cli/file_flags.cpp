// `--file SOURCE -- FLAGS`, and what --resources and --asm do without a GPU toolchain.
#include "../fuzz/kernel_images.hpp"
#include "stacks.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(Sandbox, "flags after -- reach one compile, and leave the build as it was") {
  std::string options;
  SUBCASE("Ninja") {
    options = "--ninja";
  }
  SUBCASE("Make") {
    options = "--no-ninja";
  }
  project("p C", "add_subdirectory(\"s b\")");
  write("s b/CMakeLists.txt", "add_executable(p k.c other.c)");
  write("s b/other.c", "int other;");
  write("s b/tile.h", "#ifndef TILE\n#define TILE 4\n#endif\n");
  write("s b/k.c", "#include \"tile.h\"\n_Static_assert(TILE % 2 == 0, \"an odd tile\");\n"
                   "#ifdef TEXT\n#pragma message TEXT\n#endif\nint main(void) { return TILE; }\n");
  write("more/eight.h", "#define TILE 8\n");
  build(options);
  const std::string object = only_match(path("build/release/s b/CMakeFiles/**/k.c.o")).string();
  const std::string built = stamp(object);

  const std::string flags = R"(-Imore -include eight.h '-DTEXT="$(a); `b` $in"')";
  for (const char* file : {"'s b/k.c'", "'s b/tile.h'"}) {
    const Result result = build(format("--again --file {} --json -- {}", file, flags));
    CHECK(result.err == Has{"message: $(a); `b` $in"});
    CHECK_FALSE(has_text(result.err, "==> configure"));
    const std::string variant = parse_json(result.out)["files"][0]["object"];
    CHECK(shell(format("cc '{}' -o ../variant && ../variant", variant)).status == 8);
  }
  CHECK(refusal("--again --file 's b/k.c' --file 's b/other.c' -- -DTILE=3", k_exit_failed) ==
        Has{"an odd tile"});
  CHECK_FALSE(has_text(gpubuild("verify").all(), "did not finish"));
  CHECK(shell(build("--again --dry-run --file 's b/k.c' -- " + flags).out).all() == Has{"$(a)"});
  CHECK(stamp(object) == built);
  CHECK(compiled_in(shell("cmake --build build/release")).empty());
  CHECK(compiled_in(build("--again")).empty());
  CHECK(stamp(object) == built);
}

TEST_CASE_FIXTURE(Sandbox, "an edit is not lost to a compile with flags") {
  project("p C", "add_executable(p k.c)");
  write("k.c", "#include \"k.h\"\nint main(void) { return V; }\n");
  for (const char* generator : {"--ninja", "--no-ninja"}) {
    write("k.h", "#define V 1\n");
    build(generator);
    write("k.h", "#define V 2\n");
    CHECK(build("--again --file k.c --resources -- -O0").out == Has{"own object is out of date"});
    build("--again");
    CHECK(shell("build/release/p").status == 2);
  }
}

TEST_CASE_FIXTURE(Stacks, "flags and --resources reach the files of several members") {
  three();
  const Json result = parse_json(
      build("--ninja --file base/base.c --file mid/mid.c --resources --json -- -DX").out);
  REQUIRE(result["files"].size() == 2);
  for (const Json& file : result["files"]) {
    CHECK(is_file(file["object"].get<std::string>()));
    CHECK(file["flags"] == Words{"-DX"});
    CHECK(file["notes"][0].get<std::string>() == Has{"no kernel"});
  }
}

TEST_CASE_FIXTURE(Sandbox, "--resources and --asm read what a custom command has compiled") {
  project("p NONE", "add_custom_command(OUTPUT k.o COMMAND cp ${CMAKE_SOURCE_DIR}/k.cu k.o "
                    "DEPENDS k.cu)\nadd_custom_target(k ALL DEPENDS k.o)");
  const std::string show = "--ninja --file k.cu --resources";
  write("k.cu", cubin_of("k", 40));
  CHECK(build(show).out == Has{"sm_90: 1 kernel, 1 with spills\n"});
  write("k.cu", cubin_of("k", 32));
  CHECK(build(show).out == Has{"32 (-8)"});
  CHECK(build(show).out == Has{"no figure changed"});
  CHECK(refusal(show + " -- -O1", k_exit_failed) == Has{"no flags can be added"});

  const Result missing = gpubuild(show + " --asm");
  CHECK(missing.status == k_exit_host);
  CHECK(missing.err == Has{"needs the disassembler nvdisasm"});
  CHECK(missing.out == Has{"1 kernel"});
  tool("nvdisasm", "echo 'an unknown GPU' >&2; exit 1");
  CHECK(refusal(show + " --asm", k_exit_failed) == Has{"an unknown GPU"});
  write("k.cu", cubin_of("k", 32).substr(0, 300));
  CHECK(refusal(show, k_exit_failed) == Has{"k.o cannot be read: the file is truncated"});
}

TEST_CASE_FIXTURE(Sandbox, "what is for one file is refused without one") {
  project("p NONE");
  CHECK(refusal("--resources") == Has{"--resources needs a source"});
  CHECK(refusal("--asm") == Has{"--asm needs a source"});
  CHECK(refusal("-- -O1") == Has{"no --file names it"});
}

}  // namespace gpubuild::test
