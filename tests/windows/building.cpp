#include "windows.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(Windows, "rocBLAS is built as its script builds it on Windows") {
  project("rocblas CXX");
  write("toolchain-windows.cmake", "");
  const Path sdk = root / "Program Files/AMD/ROCm/6.2";
  for (const char* name : {"bin/hipcc", "bin/hipInfo"}) stand_in(sdk / name);
  env["STAND_IN_ANSWER"] = sample("hipinfo/igpu_then_dgpu.txt").string();
  SUBCASE("where the installer puts it") {
    env["ProgramFiles"] = (root / "Program Files").string();
  }
  SUBCASE("named by HIP_PATH") {
    env["HIP_PATH"] = Path(sdk).make_preferred().string();
  }
  set_host(128, 1024);
  const Plan planned = plan(R"(-a auto -i --cmake-arg '-DA=C:\new\tools -DB="x y"')");
  CHECK(planned.architectures() == Words{"gfx1201"});
  CHECK(planned.argv("build") == Words{"ninja", "-j61"});
  CHECK(planned.variable("ROCM_PATH") == sdk.generic_string());
  CHECK(planned.variable("CMAKE_TOOLCHAIN_FILE") ==
        path("toolchain-windows.cmake").generic_string());
  CHECK(planned.variable("CMAKE_INSTALL_PREFIX") == "C:/hipSDK");
  CHECK(planned.variable("A") == R"(C:\new\tools)");
  CHECK(planned.variable("B") == "x y");
  CHECK(contains(planned.argv("package"), "ZIP"));

  env["DESTDIR"] = "stage";
  CHECK(build("-a auto").out == Has{"stage/hipSDK"});
  CHECK(read("../log") == Has{format("cmake -S {} -B", dir)});
  CHECK(build("-a auto").out != Has{"==> configure"});
}

TEST_CASE_FIXTURE(Windows, "the machine is Windows, whatever /etc says") {
  env.erase("GPUBUILD_SYSROOT");
  const Json host = Json::parse(build("detect --json").out);
  CHECK(host["os"]["id"] == "windows");
  CHECK(host["cores"] >= 1);
  CHECK(host["memory_bytes"] > 1 << 28);
  project("rocblas CXX");
  CHECK(refusal("-a gfx90a", k_exit_host) == Has{"HIP SDK"});
  CHECK(refusal("exec -- make") == Has{"exec does not work on Windows"});
}

TEST_CASE_FIXTURE(Windows, "the scheduler keeps to the cores, measures memory and learns") {
  project("p NONE");
  write("../jobs", R"(gpubuild launch cc a 700 100 -o a
gpubuild launch cc b 700 100 -o b
gpubuild launch cc c 700 100 -o c
gpubuild launch --link cc d 700 100 -o d)");
  const auto most_at_once = [&](const std::string& arguments) {
    remove_tree(root / "log");
    build(arguments);
    int running = 0;
    int most = 0;
    for (const std::string& line : split(read("../log"), "\n"))
      most = std::max(most, running += line[0] == '+' ? 1 : line[0] == '-' ? -1 : 0);
    return most;
  };
  CHECK(most_at_once("-j2") == 2);
  CHECK(exists("../home/gpubuild/history/p-cpu-release.tsv"));
  CHECK(most_at_once("-j4 --memory 170M") == 1);
}

TEST_CASE_FIXTURE(Windows, "--fresh removes read-only files") {
  project("p NONE");
  build();
  write("build/release/download/object", "");
  std::filesystem::permissions(path("build/release/download/object"),
                               std::filesystem::perms::owner_read);
  build("--fresh");
  CHECK_FALSE(exists("build/release/download"));
}

TEST_CASE("a dry run's commands can be given to cmd.exe") {
  Windows box;
  // cmd.exe reads a batch file in the console's code page.
  box.dir = box.root / "plain name";
  box.project("p NONE");
  const std::string script =
      box.build(R"(--dry-run --cmake-darg 'A=x & y' --cmake-darg 'B="q"|z')").out;
  box.write("../plan.bat", replace_all(script, "\n", "\r\n"));
  CHECK(box.run({"../plan.bat"}).status == 0);
  CHECK(box.read("../log") == Has{R"( -DA=x & y -DB="q"|z )"});
  CHECK(box.read("../log") == Has{"ninja -j8"});
}

TEST_CASE_FIXTURE(Windows, "a workspace's members are built under one scheduler") {
  for (const std::string name : {"a", "b"})
    write(name + "/CMakeLists.txt", format("project({} NONE)", name));
  build("init");
  const Json result = Json::parse(build("--json").out);
  CHECK(result["members"].size() == 2);
  CHECK(read("../log") == Has{format("-B {}/build/b/release", dir)});
}

TEST_CASE_FIXTURE(Windows, "gpubuild test shares the GPUs out, and builds nothing") {
  project("p NONE");
  build();
  for (const char* name : {"bin/ctest", "bin/hipInfo"}) stand_in(root / name);
  env["STAND_IN_ANSWER"] = sample("hipinfo/igpu_then_dgpu.txt").string();
  remove_tree(root / "log");
  build("test --tests-per-gpu 2 -- -R quick");
  CHECK(read("../log") == Has{"gpus.json --output-on-failure --no-tests=error --parallel 4"});
  CHECK(read("../log") == Has{"-R quick"});
  CHECK(read("../log") != Has{"ninja"});
}

TEST_CASE_FIXTURE(Windows,
                  "a test's status passes through its starter, and no program is a crash") {
  env["GPUBUILD_TEST_PATH"] = env["PATH"];
  const Result shown = gpubuild("action start-test show a b");
  CHECK(shown.out == "a|b");
  CHECK(shown.status == 2);
  CHECK(static_cast<uint32_t>(gpubuild("action start-test absent").status) == 0xc000000fU);
}

}  // namespace gpubuild::test
