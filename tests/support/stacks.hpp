// Small C libraries side by side. Each has a function of its name that adds its value to those of
// the libraries that it needs, and a program NAME-client that prints the sum.
#pragma once

#include "sandbox.hpp"

namespace gpubuild::test {

struct Stacks : Sandbox {
  // `finding` replaces the plain find_package calls.
  void library(const std::string& name, int value, const Words& needs = {},
               std::string finding = "") const {
    std::string includes;
    std::string sum = std::to_string(value);
    const bool finds_plainly = finding.empty();
    for (const std::string& need : needs) {
      if (finds_plainly) finding += format("find_package({} REQUIRED)\n", need);
      includes += format("#include <{}.h>\n", need);
      sum += format(" + {}()", need);
    }
    write(name + "/CMakeLists.txt", format(R"(cmake_minimum_required(VERSION 3.21)
project({0} VERSION 1.0 LANGUAGES C)
{1}
add_library({0} SHARED {0}.c other.c)
target_link_libraries({0} PRIVATE {2})
add_executable({0}-client client.c)
target_link_libraries({0}-client {0})
enable_testing()
add_test(NAME {0}-runs COMMAND {0}-client)
install(TARGETS {0} EXPORT {0}-config INCLUDES DESTINATION include)
install(FILES {0}.h DESTINATION include)
install(EXPORT {0}-config DESTINATION lib/cmake/{0})
)",
                                           name, finding, join(needs, " ")));
    write(format("{0}/{0}.h", name), format("int {}(void);\n", name));
    write(format("{0}/{0}.c", name),
          format("{}int {}(void) {{ return {}; }}\n", includes, name, sum));
    write(name + "/other.c", format("int {}_other;\n", name));
    write(name + "/client.c", format("#include <stdio.h>\n#include \"{0}.h\"\n"
                                     "int main(void) {{ printf(\"%d\", {0}()); }}\n",
                                     name));
  }

  // top needs mid, which needs base; their clients print 111, 11 and 1.
  void three(const std::string& more = "") const {
    library("base", 1);
    library("mid", 10, {"base"});
    library("top", 100, {"mid"});
    workspace(R"("top", "mid", "base")", more);
  }

  void workspace(const std::string& members, const std::string& more = "") const {
    write("gpubuild.toml", format("format = 1\n[workspace]\nmembers = [{}]\n{}\n", members, more));
  }

  void replace_in(const std::string& name, const std::string& from, const std::string& to) const {
    REQUIRE(read(name) == Has{from});
    write(name, replace_all(read(name), from, to));
  }

  // A base whose value is 900, in ../installed.
  Path install_old_base() const {
    library("base", 900);
    build("--src_path base --build_dir ../old --install --prefix ../installed");
    return root / "installed";
  }

  std::string sum_of(const std::string& name) const {
    return run({path(format("build/{0}/release/{0}-client", name)).string()}).out;
  }
};

// The files that a build's output says were compiled, sorted.
inline Words compiled_in(const Result& result) {
  Words files;
  for (const std::string& line : split(result.all(), "\n")) {
    if (has_text(line, "Building C"))
      files.push_back(Path(split(line, " ").back()).stem().string());
  }
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace gpubuild::test
