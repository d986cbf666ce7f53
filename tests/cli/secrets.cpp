#include "sandbox.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(Sandbox, "no secret is shown or written down, and the build still gets each") {
  project("p NONE", R"(message(STATUS "with ${UPLOAD_TOKEN} from ${MIRROR}")
file(WRITE ${CMAKE_SOURCE_DIR}/../got "${UPLOAD_TOKEN} ${MIRROR} ${HEADER} ${PIN_PASSWORD}")
enable_testing()
add_test(NAME t COMMAND sh -c "echo $DEPLOY_SECRET")
if(FAIL)
  message(FATAL_ERROR "cannot log in with $ENV{DEPLOY_SECRET}")
endif()
install(FILES CMakeLists.txt DESTINATION share))");
  write("gpubuild.toml", "format = 1\n[cmake]\nHEADER = 'Bearer {env.DEPLOY_SECRET}'\n"
                         "[env]\nAPI_KEY = '{env.DEPLOY_SECRET}-b'");
  env["DEPLOY_SECRET"] = "hunter2-env";
  env["CACHE_KEY"] = "release";
  env["GITHUB_STEP_SUMMARY"] = (root / "summary").string();
  const std::string options =
      " --test --package=tgz -D UPLOAD_TOKEN:STRING=hunter2-d -D PIN_PASSWORD='hun ter' "
      "-D 'MIRROR=https://me:hunter2@localhost/x?a=b&sig=hunter2'";
  std::string shown;
  for (const char* command :
       {"--dry-run", "--dry-run --json", "explain", "explain --json", "doctor",
        "matrix -a sm_80 --json", "--json -D FAIL=ON", "--verbose --json"}) {
    shown += gpubuild(command + options).all();
  }
  for (const char* file :
       {"manifest.json", "test-results.xml", ".gpubuild/build.log", ".gpubuild/run.json"}) {
    REQUIRE(exists(format("build/release/{}", file)));
    shown += read(format("build/release/{}", file));
  }
  shown += shell("cat ../summary ../home/.cache/gpubuild/last/*").out;
  for (const std::string& line : split(shown, "\n")) {
    if (has_text(line, "hunter2") || has_text(line, "hun ter")) FAIL_CHECK(line);
  }
  CHECK(shown != Has{"build/***"});
  CHECK(shown == Has{"https://***@localhost/x?a=b&sig=***"});
  CHECK(read("../got") ==
        "hunter2-d https://me:hunter2@localhost/x?a=b&sig=hunter2 Bearer hunter2-env hun ter");
  CHECK(build("--again --dry-run").err == Has{"give --cmake-darg=UPLOAD_TOKEN:STRING=*** again"});
  CHECK(build("--dry-run --remote-cache 'http://127.0.0.1:9/c?token=hunter2'").all() !=
        Has{"hunter2"});
}

TEST_CASE_FIXTURE(Sandbox, "the cache holds no secret, and CMake never runs without one") {
  project("p NONE", R"(file(APPEND ${CMAKE_SOURCE_DIR}/../got "${UPLOAD_TOKEN} ")
set(COPY "Bearer ${UPLOAD_TOKEN}" CACHE STRING "")
if(FAIL)
  message(FATAL_ERROR no)
endif()
set_directory_properties(PROPERTIES CMAKE_CONFIGURE_DEPENDS ${CMAKE_BINARY_DIR}/input)
file(TOUCH ${CMAKE_BINARY_DIR}/input))");
  const auto holders = [&] { return shell("grep -rl madeup build ../home").out; };
  refusal("--ninja -D UPLOAD_TOKEN=madeup-4711 -D FAIL=ON", k_exit_failed);
  CHECK(holders().empty());
  write("gpubuild.toml", R"(format = 1
[[steps]]
name = "touch"
before = "build"
run = ["cmake", "-E", "touch", "{binary_dir}/input"])");
  write("../got", "");
  build("--ninja -D UPLOAD_TOKEN=madeup-4711");
  CHECK(read("../got") == "madeup-4711 madeup-4711 ");
  CHECK(holders().empty());

  CHECK(shell("ninja -C build/release").status == 0);
  write("build/release/input", "");
  CHECK(shell("ninja -C build/release").all() == Has{"UPLOAD_TOKEN holds a secret"});
  CHECK(read("../got") == "madeup-4711 madeup-4711 ");
}

TEST_CASE_FIXTURE(Sandbox, "a secret that the project writes into the tree is pointed out") {
  project("p NONE", "enable_testing()\nadd_test(NAME t COMMAND true $ENV{UPLOAD_TOKEN})");
  env["UPLOAD_TOKEN"] = "madeup-4711";
  CHECK(build().err == Has{"has written a secret into CTestTestfile.cmake;"});
}

TEST_CASE_FIXTURE(Sandbox, "short secrets stay out of the logs, and ordinary values stay usable") {
  project("p NONE", R"(message(STATUS "with ${DB_PASSWORD} for ${CACHE_KEY}")
enable_testing()
add_test(NAME t COMMAND sh -c "echo $DEPLOY_KEY"))");
  env["DEPLOY_KEY"] = "a1b2c3d4e5f6a7b8";
  const Result first =
      build("--ninja --test -D DB_PASSWORD=hunt3r -D CACHE_KEY=gfx90a -D PIN_SECRET=42");
  CHECK(first.all() == Has{"with *** for gfx90a"});
  CHECK(first.err == Has{"the value of PIN_SECRET is too short to hide"});
  CHECK(shell("grep -rl -e hunt3r -e a1b2c3d4 build ../home").out == "");
  CHECK(plan("--again").variable("CACHE_KEY") == "gfx90a");
}

}  // namespace gpubuild::test
