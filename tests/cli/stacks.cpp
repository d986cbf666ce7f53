#include "stacks.hpp"

#include "gpubuild/base/os/system.hpp"
#include "programs.hpp"
#include "simulated.hpp"

namespace gpubuild::test {
namespace {

TextMap statuses_in(const Result& result) {
  TextMap statuses;
  for (const Json json = Json::parse(result.out); const Json& member : json["members"])
    statuses[member["name"]] = member["status"];
  return statuses;
}

}  // namespace

TEST_CASE("members get each other and no installed copy, and only what changed is built") {
  for (const std::string& generator : k_generator_flags) {
    CAPTURE(generator);
    Stacks box;
    box.env["CMAKE_PREFIX_PATH"] = box.install_old_base().string();
    box.three();
    CHECK(box.build(generator).out == Has{"mid: -- Package base: the member base"});
    CHECK(box.read("build/.gpubuild/build.log") == Has{"Package base: the member base"});
    CHECK(box.sum_of("top") == "111");
    const Result again = box.build(generator);
    CHECK(compiled_in(again) == Words{});
    CHECK_FALSE(has_text(again.out, "configure"));

    box.replace_in("base/base.c", "return 1", "return 2");
    CHECK(compiled_in(box.build(generator)) == Words{"base.c"});
    CHECK(box.sum_of("top") == "112");
    box.replace_in("base/base.h", ";", "; // edited");
    CHECK(compiled_in(box.build(generator)) == Words{"client.c", "mid.c"});
  }
}

TEST_CASE_FIXTURE(Stacks, "a need that the text hides is found by asking CMake") {
  env["CMAKE_PREFIX_PATH"] = install_old_base().string();
  library("base", 1);
  library("mid", 10, {"base"}, "string(CONCAT name ba se)\nfind_package(${name})");
  workspace(R"("mid", "base")");
  CHECK(build("--ninja --project mid").err == Has{"mid needs base, so that is built first"});
  CHECK(sum_of("mid") == "11");
  CHECK(plan("--ninja").json["members"][1]["needs"] == Json{"base"});
  CHECK_FALSE(has_text(build("--ninja").all(), "built first"));
}

TEST_CASE_FIXTURE(Stacks, "a member is found by its library, whatever it is named") {
  SUBCASE("another copy is installed") {
    env["CMAKE_PREFIX_PATH"] = install_old_base().string();
  }
  SUBCASE("none is") {}
  library("base", 1);
  replace_in("base/CMakeLists.txt", "project(base", "project(floor");
  replace_in("base/CMakeLists.txt", "install(EXPORT", "#");
  library("mid", 10, {"base"}, R"(find_library(file base REQUIRED)
find_path(folder base.h REQUIRED)
add_library(base INTERFACE)
target_link_libraries(base INTERFACE ${file})
include_directories(${folder}))");
  workspace(R"("mid", "base")");
  build("--ninja");
  CHECK(sum_of("mid") == "11");
  CHECK(plan("--ninja").json["members"][1]["needs"] == Json{"floor"});
}

TEST_CASE_FIXTURE(Stacks, "a member that takes another copy stops the run") {
  const Path installed = install_old_base();
  three(format("[member.mid.cmake]\nbase_DIR = '{}/lib/cmake/base'", installed));
  for (int run = 0; run < 2; ++run) {
    const std::string error = refusal("--ninja", 1);
    CHECK(error == Has{format("mid: CMake took base from {}", installed)});
    CHECK_FALSE(exists("build/mid/release/libmid.so"));
  }
}

TEST_CASE_FIXTURE(Stacks, "a cycle is refused with its path") {
  three();
  SUBCASE("that the text shows") {
    library("base", 1, {"top"});
    CHECK(refusal("") == Has{"base -> top -> mid -> base"});
    CHECK_FALSE(exists("build"));
  }
  SUBCASE("that only CMake shows") {
    library("base", 1, {"top"}, "string(CONCAT name t op)\nfind_package(${name})");
    CHECK(refusal("--ninja", 1) == Has{"base -> top -> mid -> base"});
  }
}

TEST_CASE_FIXTURE(Stacks, "--project, or a member's folder, builds that member and its needs") {
  three();
  SUBCASE("") {
    build("--ninja --project MID");
  }
  SUBCASE("") {
    REQUIRE(shell("cd mid && gpubuild --ninja").status == 0);
  }
  CHECK(sum_of("mid") == "11");
  CHECK_FALSE(exists("build/top"));
  CHECK(refusal("--project mdi") == Has{"mid"});
}

TEST_CASE("a failed member stops all; --keep-going builds what does not need it") {
  for (const std::string& generator : k_generator_flags) {
    CAPTURE(generator);
    Stacks box;
    box.three();
    box.library("apart", 5);
    box.workspace(R"("*")");
    box.replace_in("mid/mid.c", "return", "retrun");
    const Result result = box.gpubuild(generator + " --keep-going --json");
    CHECK(result.status == 1);
    CHECK(result.err == Has{"error: mid: "});
    CHECK(statuses_in(result) ==
          TextMap{{"apart", "ok"}, {"base", "ok"}, {"mid", "failed"}, {"top", "blocked"}});
    CHECK(box.sum_of("apart") == "5");
    box.replace_in("mid/mid.c", "retrun", "return");
    box.build(generator);
    CHECK(box.sum_of("top") == "111");
  }
}

TEST_CASE_FIXTURE(Simulated, "members share one -j, and one's error stops the others' jobs") {
  const auto member = [&](const std::string& name, int count, const std::string& line) {
    files({});
    write(name + "/CMakeLists.txt", replace_all(read("CMakeLists.txt"), "simulated", name));
    for (int at = 0; at < count; ++at) write(format("{0}/{0}{1}.c", name, at), "// " + line + "\n");
    remove_tree(path("CMakeLists.txt"));
  };
  for (const char* name : {"a", "b", "c", "d"}) member(name, 1, "1000 0");
  write("gpubuild.toml", "format = 1\n[workspace]\nmembers = ['*']\n");
  build("--ninja --configure-only");
  build("--ninja -j3");
  CHECK(most_at_once(events()) == 3);

  member("a", 1, "100 0 fail");
  member("b", 60, "300 0");
  build("--ninja --configure-only --reconfigure");
  const Result result = gpubuild("--ninja -j3 --json");
  CHECK(statuses_in(result).at("a") == "failed");
  const Words log = events();
  const auto failure = std::find(log.begin(), log.end(), "-a0.c");
  CHECK(std::count_if(failure, log.end(), [](const auto& event) { return event[0] == '+'; }) < 5);
}

TEST_CASE("after kill -9 in mid-stack, the next run is right") {
  NEEDS("setsid");
  for (const std::string& generator : k_generator_flags) {
    Stacks box;
    box.env["SETSID"] = os::find_program("setsid", os::environment()).string();
    box.tool("reach", format(R"sh(grep -sqx "$1" {0}/place || exit 0
rm {0}/place
[ -z "$2" ] || echo half >"$2"
kill -9 -$(cat {0}/leader) 0)sh",
                             box.root));
    box.three();
    box.replace_in("mid/CMakeLists.txt", "enable_testing()", R"(
execute_process(COMMAND reach configure)
add_custom_command(TARGET mid POST_BUILD COMMAND reach link $<TARGET_FILE:mid>)
install(CODE [[execute_process(COMMAND reach stage ${CMAKE_INSTALL_PREFIX}/include/mid.h)]]))");
    int value = 10;
    for (const char* place : {"configure", "link", "stage"}) {
      box.write("../place", place);
      box.replace_in("mid/mid.c", std::to_string(value), std::to_string(value + 10));
      value += 10;
      const Result killed = box.shell(
          format("$SETSID sh -c 'echo $$ >../leader; exec gpubuild {}' >&2; echo $?", generator));
      CHECK_MESSAGE(killed.out == "137\n", place, killed.err);
      box.build(generator);
      CHECK_MESSAGE(box.sum_of("top") == std::to_string(101 + value), place, generator);
    }
  }
}

TEST_CASE_FIXTURE(Stacks, "a member that is removed or renamed leaves nothing to build against") {
  const Path installed = install_old_base();
  three();
  build("--ninja");
  SUBCASE("removed") {
    workspace(R"("top", "mid")");
    const std::string error = refusal("--ninja", 1);
    CHECK(error == Has{"base is no longer a member"});
    env["CMAKE_PREFIX_PATH"] = installed.string();
    build("--ninja");
    CHECK(sum_of("top") == "1010");
  }
  SUBCASE("renamed") {
    replace_in("base/CMakeLists.txt", "project(base", "project(floor");
    replace_in("base/base.c", "return 1", "return 2");
    build("--ninja");
    CHECK(exists("build/floor/release/libbase.so"));
    CHECK(sum_of("top") == "112");
  }
  SUBCASE("moved") {
    std::filesystem::rename(path("base"), path("elsewhere"));
    const std::string error = refusal("--ninja");
    CHECK(error == Has{"the member base is missing"});
    CHECK(error == Has{"downloads no sources"});
    workspace(R"("top", "mid", "elsewhere")");
    replace_in("elsewhere/base.c", "return 1", "return 2");
    build("--ninja");
    CHECK(sum_of("top") == "112");
  }
}

TEST_CASE_FIXTURE(Stacks, "a member with absolute destinations is staged inside its build") {
  three();
  replace_in("base/CMakeLists.txt", "base.h DESTINATION include",
             "base.h DESTINATION ${CMAKE_INSTALL_PREFIX}/include");
  build("--ninja --prefix ../out");
  CHECK(sum_of("top") == "111");
  CHECK_FALSE(exists("../out"));
}

TEST_CASE_FIXTURE(Stacks, "each member takes its own flags, and the workspace's settings") {
  three("[cmake]\nEVERY = 1\n[member.mid.defaults]\ndebug = true");
  write("base/gpubuild.toml",
        "format = 1\nextends = 'cmake'\n[options.fast]\nhelp = 'x'\ncmake = { FAST = true }\n");
  const Plan whole = plan("--fast");
  TextMap commands;
  for (const Json& step : whole.json["steps"]) {
    if (step["name"] == "configure") commands[step["member"]] = join(step["argv"], " ");
  }
  for (const auto& [name, command] : commands) {
    CHECK(command == Has{"-DEVERY=1"});
    CHECK(has_text(command, "-DFAST=ON") == (name == "base"));
    CHECK(has_text(command, "=Debug") == (name == "mid"));
  }
  CHECK(commands.size() == 3);
  CHECK(gpubuild("--help").out == Has{"--fast"});
  three("[member.mdi]\nneeds = ['base']");
  CHECK(refusal("") == Has{"there is no member 'mdi'"});
}

TEST_CASE_FIXTURE(Stacks, "every command works on a workspace") {
  three();
  remove_tree(path("gpubuild.toml"));
  build("init");
  REQUIRE(shell("gpubuild --ninja --dry-run >../script && sh -e ../script").status == 0);
  CHECK(sum_of("top") == "111");
  CHECK(compiled_in(build("--ninja")) == Words{});
  build("--ninja --test --install --prefix ../out --package=tgz");
  for (const std::string name : {"base", "mid", "top"}) {
    CHECK(read("build/test-results.xml") == Has{name + "-runs"});
    CHECK(exists(format("../out/lib/lib{}.so", name)));
    CHECK(read(format("build/{}/release/SHA256SUMS", name)) == Has{name + "-1.0"});
  }
  for (const std::string command : {"explain", "doctor", "verify", "clean"}) {
    CHECK(build(command + " --ninja").out == Has{"==> top (after base, mid)"});
    CHECK(Json::parse(build(command + " --ninja --json").out)["members"].size() == 3);
  }
  CHECK_FALSE(exists("build/mid/release/libmid.so"));
  build("--ninja");
  CHECK(sum_of("top") == "111");
  build("report --output ../report.html");
  CHECK(read("../report.html") == Has{"mid.c"});
  CHECK(Json::parse(build("matrix -a sm_80,sm_90 --json").out)["include"].size() == 2);
}

TEST_CASE_FIXTURE(Stacks, "--with takes a checkout or an installed prefix") {
  const Path installed = install_old_base();
  library("base", 1);
  library("mid", 10, {"base"});
  const auto sum_with = [&](const std::string& folder) {
    return shell(
        format("cd mid && gpubuild --ninja --with {} >&2 && build/release/mid-client", folder));
  };
  CHECK(sum_with("../base").out == "11");
  CHECK(sum_with(installed.string()).out == "910");
  CHECK(sum_with("../base").out == "11");
  CHECK_FALSE(exists("base/build"));
  CHECK(sum_with("../bsae").err == Has{"there is no folder"});
}

TEST_CASE_FIXTURE(Stacks, "--file builds of the other members only what they install") {
  three();
  CHECK(compiled_in(build("--ninja --file mid/mid.c")) == Words{"base.c", "mid.c", "other.c"});
  CHECK_FALSE(exists("build/base/release/base-client"));
}

TEST_CASE_FIXTURE(Stacks, "a generated file of --file belongs to the member that builds there") {
  library("base", 1, {}, "configure_file(other.c made.c)\nadd_library(made made.c)");
  library("mid", 10);
  workspace(R"("base", "mid")");
  CHECK(compiled_in(build("--ninja --file build/base/release/made.c")) == Words{"made.c"});
  CHECK(refusal("--ninja --file made.c") == Has{"add --project NAME"});
  CHECK(compiled_in(build("--ninja -g --project base --file made.c")) == Words{"made.c"});
}

TEST_CASE_FIXTURE(Stacks, "a package that only a branch not taken looks for is no need") {
  library("wrapper", 1, {}, "if(OTHER_VENDOR)\n  find_package(Shared CONFIG)\nendif()");
  library("algorithms", 10, {},
          "set(file Shared)\nfile(TOUCH ${CMAKE_BINARY_DIR}/${file}Config.cmake)\n"
          "install(FILES ${CMAKE_BINARY_DIR}/${file}Config.cmake DESTINATION lib/cmake/Shared)");
  workspace(R"("algorithms", "wrapper")");
  CHECK(build("--ninja").all() != Has{"wrapper needs"});
  CHECK(build("--ninja").all() != Has{"after algorithms"});
}

TEST_CASE_FIXTURE(Stacks, "the libraries of one repository build as a stack, and each alone") {
  library("base", 1);
  library("mid", 10, {"base"}, "include(../../common/cmake/flags.cmake)\nfind_package(base)");
  write("common/cmake/flags.cmake", "");
  REQUIRE(shell("mv base common && mkdir projects && mv mid projects").status == 0);
  project("all NONE", "add_subdirectory(common/base)\nadd_subdirectory(projects/mid)");
  REQUIRE(shell("cd projects/mid && gpubuild --ninja --with ../../common/base").status == 0);
  CHECK(run({path("projects/mid/build/release/mid-client").string()}).out == "11");

  build("init --workspace");
  CHECK(shell("cd projects/mid && gpubuild --ninja").status == 0);
  CHECK(sum_of("mid") == "11");
  write("common/cmake/flags.cmake", "add_compile_options(-O1)");
  CHECK(compiled_in(build("--ninja")) == Words{"client.c", "mid.c", "other.c"});
}

TEST_CASE_FIXTURE(Stacks, "staging writes nothing into the prefix, however the project spells it") {
  library("base", 1, {},
          "install(CODE \"file(INSTALL ${CMAKE_SOURCE_DIR}/base.h DESTINATION "
          "${CMAKE_INSTALL_PREFIX})\")");
  library("mid", 10, {"base"});
  build("--ninja --src_path mid --with base --prefix ../prefix");
  CHECK_FALSE(exists("../prefix"));
  CHECK(exists("build/base/release/.gpubuild/stage/base.h"));
}

TEST_CASE_FIXTURE(Stacks, "an interruption still shows the error of a member that had failed") {
  write("aslow/CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(aslow NONE)\n"
                                "add_custom_target(t ALL COMMAND sleep 60)");
  write("broken/CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(broken NONE)\n"
                                 "message(FATAL_ERROR \"no such kernel\")");
  workspace(R"("aslow", "broken")");
  const Result result =
      shell("gpubuild --ninja -j2 --keep-going >../out & until grep -sq 'errors occurred' ../out; "
            "do sleep 0.05; done; sleep 0.5; kill $!; wait $!");
  CHECK(result.status == k_exit_signal + 15);
  CHECK(result.err == Has{"no such kernel"});
}

TEST_CASE_FIXTURE(Stacks, "a selected_only option is off for a member that is only needed") {
  three();
  for (const std::string name : {"base", "mid"}) {
    write(name + "/gpubuild.toml",
          format("[options]\nbench = {{ selected_only = true, cmake = {{ BENCH_{0} = 1 }} }}\n"
                 "fast = {{ cmake = {{ FAST_{0} = 1 }} }}",
                 name));
  }
  const std::string steps = plan("--project mid --bench --fast").json["steps"].dump();
  for (const char* given : {"-DBENCH_mid=1", "-DFAST_mid=1", "-DFAST_base=1"})
    CHECK(steps == Has{given});
  CHECK(steps != Has{"BENCH_base"});
}

}  // namespace gpubuild::test
