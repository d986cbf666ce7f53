// A project of files that the stand-in compiler builds.
#pragma once

#include "sandbox.hpp"

namespace gpubuild::test {

struct Simulated : Sandbox {
  Simulated() { env["STAND_IN_LOG"] = (root / "log").string(); }

  // Each is a name and its first line.
  void files(const std::vector<std::pair<std::string, std::string>>& sources,
             const std::string& more = "") const {
    for (const auto& [name, line] : sources) write(name, format("// {}\n", line));
    write("CMakeLists.txt", format(R"(cmake_minimum_required(VERSION 3.21)
set(CMAKE_C_COMPILER "{}")
project(simulated C)
file(GLOB sources *.c)
add_library(all_files OBJECT ${{sources}})
{})",
                                   GPUBUILD_STAND_IN, more));
  }

  // Since the last call.
  Words events() const {
    Words log = split(read("../log"), "\n");
    remove_tree(root / "log");
    return log;
  }

  // Of the files whose names start so; only for logs in which everything that started has ended.
  static int most_at_once(const Words& log, const std::string& prefix = "") {
    int running = 0;
    int most = 0;
    for (const std::string& event : log) {
      if (event.substr(1).starts_with(prefix))
        most = std::max(most, running += event[0] == '+' ? 1 : -1);
    }
    return most;
  }

  Path history() const { return root / "home/.cache/gpubuild/history/simulated-cpu-release.tsv"; }
};

}  // namespace gpubuild::test
