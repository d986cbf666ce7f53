#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/schedule/history.hpp"
#include "simulated.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(Simulated,
                  "a first build stops compiles to hold the budget, and the second knows better") {
  std::string generator;
  SUBCASE("Make") {}
  SUBCASE("Ninja") {
    generator = "--ninja";
  }
  files({{"a.c", "50 1"}, {"b.c", "50 1"}, {"large1.c", "800 60"}, {"large2.c", "800 60"}});
  CHECK(build(generator + " -j4 --memory 100M").out == Has{"had to restart for lack of memory"});
  CHECK(schedule::read_history(history()).at("CMakeFiles/all_files.dir/large1.c.o").bytes >=
        60 * k_mebibyte);
  events();

  CHECK(build(generator + " -j4 --memory 100M --fresh --build_dir other").out !=
        Has{"had to restart"});
  const Words log = events();
  CHECK(log.size() == 8);
  CHECK(most_at_once(log, "large") == 1);
}

TEST_CASE_FIXTURE(Simulated, "the longest work starts first, and a damaged history is ignored") {
  files({{"a.c", "10 0"}, {"b.c", "10 0"}, {"z.c", "300 0"}});
  write(history().string(), std::string("\0\xff noise", 8));
  build("--ninja -j1");
  events();
  build("--ninja -j1 --fresh");
  const Words log = events();
  // On a busy machine the first launcher can arrive well before the others.
  CHECK(std::find(log.begin(), log.end(), "+z.c") - log.begin() <= 2);
  CHECK(most_at_once(log) == 1);
}

TEST_CASE_FIXTURE(Simulated,
                  "without -j every core is used, although the plan's job count is lower") {
  set_host(4, 2);
  files({{"a.c", "500 0"}, {"b.c", "500 0"}, {"c.c", "500 0"}, {"d.c", "500 0"}, {"e.c", "10 0"}});
  CHECK(plan("--ninja").argv("build") == Words{"ninja", "-j1"});
  build("--ninja");
  CHECK(most_at_once(events()) == 4);
  files({{"a.c", "50 0"}, {"b.c", "50 0"}});
  build("--ninja --no-scheduler");
  CHECK(most_at_once(events()) == 1);
}

TEST_CASE_FIXTURE(Simulated, "inner jobs count against -j") {
  files({{"a.c", "50 0"}, {"b.c", "50 0"}, {"c.c", "50 0"}},
        "target_compile_options(all_files PRIVATE -parallel-jobs=3)");
  build("--ninja -j4");
  CHECK(most_at_once(events()) == 1);
}

TEST_CASE_FIXTURE(Simulated, "a file larger than the budget runs alone, with a warning") {
  files({{"huge.c", "200 60"}});
  CHECK(build("--ninja --memory 20M").err == Has{"warning: huge.c needs"});
  CHECK(refusal("--memory lots") == Has{"as in 48G"});
  CHECK(refusal("--memory 4096") == Has{"with a unit"});
}

TEST_CASE_FIXTURE(Simulated,
                  "a compile that the system killed is tried again, and a real error is not") {
  files({{"a.c", "10 0 killed-once"}});
  const Result result = build("--ninja");
  CHECK(result.err == Has{"a.c was killed"});
  CHECK(result.out != Has{"fatal error"});
  CHECK(events().size() == 4);

  files({{"a.c", "10 0 fail"}});
  refusal("--ninja", k_exit_failed);
  CHECK(events().size() == 2);
}

TEST_CASE_FIXTURE(Simulated,
                  "custom commands stay inside the limits, and keep every feature of the shell") {
  std::string generator;
  SUBCASE("Make") {}
  SUBCASE("Ninja") {
    generator = "--ninja";
  }
  files({{"a.c", "50 0"}}, R"(foreach(i RANGE 4)
  add_custom_command(OUTPUT out${i} COMMAND cd . COMMAND NAME=value ${CMAKE_C_COMPILER} -c ${CMAKE_SOURCE_DIR}/a.c -o out${i} > /dev/null)
  list(APPEND outputs out${i})
endforeach()
add_custom_target(generate ALL DEPENDS ${outputs}))");
  build(generator + " -j2");
  const Words log = events();
  CHECK(log.size() == 12);
  CHECK(most_at_once(log) <= 2);
}

TEST_CASE_FIXTURE(Simulated, "a nested build stays inside the limits, and does not deadlock") {
  const Path outer = dir;
  dir /= "inner";
  files({{"a.c", "50 0"}, {"b.c", "50 0"}, {"c.c", "50 0"}});
  write("Makefile", format("all: a.o b.o c.o\n%.o: %.c\n\t{} -c $< -o $@\n", GPUBUILD_STAND_IN));
  dir = outer;
  std::string arguments = "-j1 --ninja";
  std::string nested;
  SUBCASE("ExternalProject") {
    nested = "include(ExternalProject)\nExternalProject_Add(inner SOURCE_DIR "
             "${CMAKE_SOURCE_DIR}/inner BUILD_COMMAND ninja -j9 INSTALL_COMMAND \"\")";
  }
  SUBCASE("gpubuild") {
    nested = "add_custom_target(inner ALL gpubuild -j9 --src_path ${CMAKE_SOURCE_DIR}/inner)";
  }
  SUBCASE("$(MAKE)") {
    arguments = "-j1";
    nested = "add_custom_target(inner ALL $(MAKE) -C ${CMAKE_SOURCE_DIR}/inner)";
  }
  files({{"outer.c", "50 0"}}, nested);
  build(arguments);
  const Words log = events();
  CHECK(log.size() == 8);
  CHECK(most_at_once(log) == 1);
}

TEST_CASE_FIXTURE(Sandbox,
                  "a cache hit does not wait for memory, and a nested gpubuild counts its own") {
  NEEDS("ccache");
  use_real_tools();
  // With `hold` there, the compile of first.c lasts until second.c has its object.
  const Path compiler = tool("held-cc", R"(case "$*" in *first.c*)
  while [ -e $HOME/hold -a ! -e CMakeFiles/p.dir/second.c.o ]; do sleep 0.01; done
esac
exec cc "$@")");
  env["CC"] = compiler.string();
  write("first.c", "int a;");
  write("second.c", "int b;");
  project("p C", "add_library(p OBJECT first.c second.c)");
  const std::string arguments = "--ninja --cache ccache -j2 --memory 100M";
  build(arguments);
  write("first.c", "int changed;");
  write("../home/hold", "");
  write("../home/.cache/gpubuild/history/p-cpu-release.tsv",
        "gpubuild history 1\n9000\t80000000\t1\tCMakeFiles/p.dir/first.c.o\n"
        "1000\t80000000\t1\tCMakeFiles/p.dir/second.c.o\n");
  CHECK(build(arguments + " --fresh").out == Has{"1 hit, 1 miss"});

  write("../outer/CMakeLists.txt", format(R"(cmake_minimum_required(VERSION 3.21)
project(outer NONE)
add_custom_target(inner ALL gpubuild {} --fresh WORKING_DIRECTORY "{}"))",
                                          arguments, dir));
  dir = root / "outer";
  CHECK(build("--ninja").out == Has{"2 hits, 0 misses"});
}

TEST_CASE_FIXTURE(Simulated, "a build waits for another that is saving the history") {
  NEEDS("flock");
  files({{"a.c", "10 0"}});
  env["FLOCK"] = os::find_program("flock", os::environment()).string();
  env["FILE"] = history().string();
  make_folder(history().parent_path());
  shell(R"(exec 9>$HOME/.cache/gpubuild/history.lock; $FLOCK 9
gpubuild --ninja 9>&- &
until [ -e build/release/CMakeFiles/all_files.dir/a.c.o ]; do sleep 0.01; done; sleep 0.3
printf 'gpubuild history 1\n1\t1\t1\tother.o\n' >$FILE; $FLOCK -u 9; wait)");
  CHECK(schedule::read_history(history()).size() == 2);
}

TEST_CASE_FIXTURE(Simulated, "if gpubuild is killed, the build stops") {
  std::string generator;
  SUBCASE("Make") {}
  SUBCASE("Ninja") {
    generator = "--ninja";
  }
  files({{"a.c", "600000 0"}, {"b.c", "600000 0"}, {"c.c", "600000 0"}});
  env["TMPDIR"] = root.string();
  // The pipe closes when the last process that could write to it has ended.
  const Result result =
      shell(format(R"({{ gpubuild {} -j1 3>&1 >/dev/null & until [ -e ../log ]; do sleep 0.01; done
ls -ld ../gpubuild-*; kill -9 $!; }} | cat)",
                   generator));
  CHECK(result.out.starts_with("drwx------"));
  CHECK(events().size() == 1);

  env["GPUBUILD_CONTEXT"] = (root / "gone/context").string();
  CHECK(refusal("launch cc -c a.c", k_exit_failed) == Has{"has ended"});
}

TEST_CASE_FIXTURE(Simulated,
                  "a project that removes the launchers is built with the safe job count") {
  project("p NONE");
  write("CMakeLists.txt", "unset(CMAKE_PROJECT_INCLUDE_BEFORE CACHE)\n" + read("CMakeLists.txt"));
  CHECK(build().err == Has{"with a plain -j8"});
}

}  // namespace gpubuild::test
