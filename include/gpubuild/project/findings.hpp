// What configuring has shown about a project. It is kept in the build directory, so that later runs
// plan with it and configure once.
#pragma once

#include "gpubuild/gpu/target.hpp"
#include "gpubuild/util/files.hpp"

namespace gpubuild::project {

// A cache entry of the project's that gpubuild sets.
struct Adjustment {
  enum class Kind {
    gpu,       // the switch for its GPU code
    tests,     // the switch for its tests
    list,      // its variable for the targets
    processor  // its switch for one GPU
  };

  Kind kind = Kind::gpu;
  std::string backend;  // empty for the tests
  std::string name;
  std::string value;    // of a list: an example of its spelling
  Words architectures;  // of a processor: the list that it is set for

  // It sets CMake's own variable, in the bare numbers that some projects take it to hold.
  bool respells() const { return kind == Kind::list && name.starts_with("CMAKE_"); }
  // "the project's switch for CUDA code"
  std::string role() const;
  bool operator==(const Adjustment&) const = default;
};

// What a run asks for, as far as that decides which adjustments apply.
struct Wishes {
  std::string backend;
  bool gpu = false;
  bool tests = false;
  gpu::Targets targets;  // empty where the project decides
};

// What the adjustment sets its entry to; nothing in a run that it does not apply to.
std::optional<std::string> value_for(const Adjustment& adjustment, const Wishes& wishes);

struct Findings {
  std::vector<Adjustment> adjustments;
  // Of GPU code that the project compiles although its text shows no sign of any.
  std::string backend;
  bool compiles_cxx_as_hip = false;  // likewise unseen in its text
  bool needs_host_cxx = false;       // it does not configure with the HIP compiler for its C++
  // Whether it has a default list of architectures, where its text suggests otherwise.
  std::optional<bool> has_own_list;
  // It has none and ignores the standard variables, so this machine's GPUs are set as if asked for.
  bool must_be_told_list = false;
  // Its default list without the targets that the compiler lacks, if there are any such.
  Words buildable;
  // The job count that one of its custom commands was handed. Another would run that again.
  std::optional<int> jobs;

  bool operator==(const Findings&) const = default;
};

// Empty if the file is missing, damaged or of another format.
Findings read_findings(const Path& file);
void write_findings(const Path& file, const Findings& findings);

}  // namespace gpubuild::project
