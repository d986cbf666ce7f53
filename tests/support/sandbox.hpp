// A scratch folder in which to run gpubuild as a user would, cut off from the machine's GPUs,
// GPU toolchains and home folder.
#pragma once

#include <ostream>
#include <random>

#include <doctest/doctest.h>

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/json.hpp"
#include "gpubuild/base/os/process.hpp"

template <>
struct doctest::StringMaker<gpubuild::Words> {
  static String convert(const gpubuild::Words& words) {
    return ("[" + gpubuild::join(words, " | ") + "]").c_str();
  }
};

namespace gpubuild::test {

// Compares equal to any text that holds the part: CHECK(result.err == Has{"not found"}).
struct Has {
  std::string part;
  friend bool operator==(const std::string& text, const Has& has) {
    return has_text(text, has.part);
  }
  friend std::ostream& operator<<(std::ostream& out, const Has& has) {
    return out << "text with \"" << has.part << '"';
  }
};

struct Result {
  int status = 0;  // 128+N after signal N
  std::string out;
  std::string err;

  std::string all() const { return out + err; }
};

// What --dry-run --json printed.
struct Plan {
  Json json;
  std::string err;

  Words architectures() const { return json["architectures"]; }
  std::string text(const char* key) const { return json[key]; }
  int jobs() const { return json["jobs"]; }
  Words steps() const;
  const Json& step(const std::string& name) const;
  Words argv(const std::string& step_name) const { return step(step_name)["argv"]; }
  TextMap variables() const;
  // "(unset)" for one that is not passed.
  std::string variable(const std::string& name) const;
  std::string env(const std::string& name) const {
    return step("configure")["env"].value(name, "(unset)");
  }
};

class Sandbox {
public:
  // Starts as a host of 8 cores and 64 GiB, whose PATH has CMake, the build tools and a C++
  // compiler. `folder` is where the project goes and commands run.
  explicit Sandbox(const std::string& folder = "project");
  Sandbox(const Sandbox&) = delete;
  ~Sandbox();

  Path root;
  Path dir;
  Environment env;

  // Relative names start from `dir`.
  Path path(const std::string& name) const { return absolute_from(dir, name); }
  void write(const std::string& name, std::string_view text) const;
  std::string read(const std::string& name) const;
  bool exists(const std::string& name) const { return path_exists(path(name)); }
  std::string stamp(const std::string& name) const;
  // Writes a CMakeLists.txt; `head` is what stands in project().
  void project(const std::string& head, const std::string& body = "") const;
  void copy_example() const;

  // A shell script; with a plain name it goes first on PATH.
  Path tool(const std::string& name, const std::string& script) const;
  // A tool that prints a file of tests/samples.
  void tool_printing(const std::string& name, const std::string& file, int status = 0) const;
  void set_host(int cores, int gibibytes) const;
  // Lets the machine's own programs and toolchains be found.
  void use_real_tools();

  // `arguments` are split as by a shell.
  Result gpubuild(const std::string& arguments) const;
  // These fail the test unless the status is 0, or the given one.
  Result build(const std::string& arguments = "") const;
  Plan plan(const std::string& arguments = "") const;
  std::string refusal(const std::string& arguments, int status = k_exit_usage) const;

  Result run(const Words& argv) const;
  // gpubuild is on the script's PATH.
  Result shell(const std::string& script) const { return run({"sh", "-c", script}); }
};

Path source_file(const std::string& name);
Path sample(const std::string& name);
std::string sample_text(const std::string& name);

// False, after saying so, if one of the programs or files is missing; in CI that fails the test.
// Also false for one that GPUBUILD_TESTS_WITHOUT names, whose tests another run has.
bool available(const std::string& requirements);
#define NEEDS(requirements) \
  if (!gpubuild::test::available(requirements)) return

// The message and hint of the Error that the function throws.
std::string error_of(const std::function<void()>& function);

}  // namespace gpubuild::test
