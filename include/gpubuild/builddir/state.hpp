// What a build directory was configured with, and whether that still holds.
//
// CMake alone cannot tell: it keeps a variable that is no longer passed, and does not notice a new
// compiler or a changed environment. So gpubuild keeps two records in the state folder, and
// `assess` compares them with the present, from the gravest change to the least:
//
// 1. objects.json has what no command line shows: the generator, the compilers' files, what a
//    wrapper says it runs, and the variables that compilers and linkers read. If one differs, what
//    can depend on it goes.
// 2. configure.json has CMake's arguments, the variables that it reads, the files that it read, and
//    what was asked for; for a package, also the commit. If any differs, CMake runs from an empty
//    cache; for a new list of architectures, in nested projects too. The objects stay, for the
//    build tool to judge, and so does what the compilers answered (toolchains/answers.cmake).
// 3. Otherwise CMake does not run.
//
// A record is removed before the thing that it describes is touched, so an interrupted run is never
// taken for a finished one. A pasted dry run cannot judge CMake's answer, so it leaves pasted.json,
// which the next run turns into the two records.
#pragma once

#include "gpubuild/builddir/ownership.hpp"
#include "gpubuild/builddir/prepare.hpp"
#include "gpubuild/configure/project/fit.hpp"

namespace gpubuild::builddir {

struct Staleness {
  Reset reset = Reset::none;  // none: CMake need not run
  std::string reason;
  bool build_was_killed = false;
  bool was_pasted = false;      // so the records are still to be made
  std::string fingerprint;      // if CMake has to run: of what it is given
  bool is_deliberate = true;    // the user has typed or edited all that changed
  bool only_comments = false;   // so every check is the same
  bool only_cmake_ran = false;  // without gpubuild, as FindCUDA has it do after a compile
};

// What the last configure recorded.
struct Configured {
  Words architectures;  // empty, or a word such as "all", where the project decides
  Words variants;       // that the project adds for the same GPUs, such as their PTX
  std::vector<Path> libraries;
  std::vector<Path> programs;
  bool has_custom_objects = false;  // that a custom command makes and a target links
  std::optional<Error> objection;   // why the build would not be what was asked for
  bool has_gpu_code = true;         // in CMake's code model
};

// Changes nothing. `environment` is gpubuild's own.
Staleness assess(const settings::Settings& settings, const Environment& environment);

// Call after CMake succeeded. It was started at `started`.
void record_configure(const settings::Settings& settings, project::Fitted fitted,
                      const Environment& environment, std::filesystem::file_time_type started);
// Does nothing unless CMake has just succeeded. `fingerprint` is the Staleness's.
void record_pasted_configure(const Path& build_dir, const std::string& build_type,
                             const std::string& fingerprint, const Environment& environment);
// Takes out of the records what the reset is about to make false.
void forget(const Path& build_dir, Reset reset);

// Whether nobody has run CMake since the last configure.
bool is_cache_as_recorded(const Path& build_dir);

std::optional<Configured> read_configured(const Path& build_dir);

}  // namespace gpubuild::builddir
