// What configuring has shown about a project. It is kept in the build directory, so that later runs
// plan with it and configure once.
#pragma once

#include "gpubuild/model/gpu/target.hpp"
#include "gpubuild/model/host/toolchain.hpp"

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

  static void fields(auto& self, auto&& field) {
    field("kind", self.kind);
    field("backend", self.backend);
    field("name", self.name);
    field("value", self.value);
    field("architectures", self.architectures);
  }
};

const Words& names_for(Adjustment::Kind kind);

// What a run asks for, as far as that decides which adjustments apply.
struct Requested {
  std::string backend;
  bool gpu = false;
  bool tests = false;
  gpu::Targets targets;  // empty where the project decides
};

// What the adjustment sets its entry to; nothing in a run that it does not apply to.
std::optional<std::string> value_for(const Adjustment& adjustment, const Requested& requested);

// What a run wants of the project, and what it assumes.
struct Request {
  std::string project;
  Path source_dir;
  Requested requested;
  host::Toolchain toolchain;
  TextMap fixed;             // by CMake variable: the flag or the file line that sets it
  bool may_respell = false;  // CMake's own list of CUDA architectures, which a built-in preset sets

  bool gpu_is_only_default = false;     // a file asks for it, so a variable may turn it off
  bool backend_is_guess = false;        // the CPU, because the text shows no sign of a GPU
  bool cxx_is_guess = false;            // under HIP, the host's compiler, which nobody has named
  bool cxx_is_hips_by_default = false;  // C++ goes to the HIP compiler, which nobody has named
  bool cxx_may_be_hosts = false;        // the same, though the project enables the HIP language
  bool list_is_open = false;            // nobody gave one, so the project's own holds if it has one
  bool has_own_list = false;
  gpu::Targets fallback;  // of an open list: for a project without one of its own
  bool targets_are_native = false;
  // The host's lack of a GPU or a toolchain, which matters only if the project has GPU code.
  std::optional<Error> host_problem;
};

struct Findings {
  std::vector<Adjustment> adjustments;
  // The backend of GPU code that the project compiles, though its CMake files show none.
  std::string backend;
  bool compiles_cxx_as_hip = false;  // though its CMake files do not show that
  bool needs_host_cxx = false;  // with the HIP compiler, its C++ fails or is taken for GPU code
  // Whether it has a default list of architectures, where its text suggests otherwise.
  std::optional<bool> has_own_list;
  // The project has no default list and ignores the standard variables, so this machine's GPUs are
  // set as if asked for.
  bool must_be_told_list = false;
  // Its default list without the targets that the compiler lacks, if there are any such.
  Words buildable;
  // The job count on a custom command's line. A different count would run that command again.
  std::optional<int> jobs;

  bool operator==(const Findings&) const = default;

  static void fields(auto& self, auto&& field) {
    field("moves", self.adjustments);
    field("backend", self.backend);
    field("compiles_cxx_as_hip", self.compiles_cxx_as_hip);
    field("needs_host_cxx", self.needs_host_cxx);
    field("has_own_list", self.has_own_list);
    field("must_be_told_list", self.must_be_told_list);
    field("buildable", self.buildable);
    field("jobs", self.jobs);
  }
};

}  // namespace gpubuild::project
