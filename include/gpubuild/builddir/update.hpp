// Keeps a build directory such that its next build equals a clean one, and loses nobody's work.
//
// 1. `assess` takes a snapshot (snapshot.hpp) and fingerprints (fingerprints.hpp), and has them
//    compared with the last (compare.hpp). It changes nothing, so a dry run shares it.
// 2. `apply` carries the actions out (invalidator.hpp), and only then records the snapshot. A run
//    that is killed in between finds the same differences again.
// 3. If CMake has to run, the state says so until `record_configure`. That reads the new graph, and
//    goes through both steps again for whatever the configure has changed.
// 4. `end_build` records what the build has written (builds.hpp).
#pragma once

#include "gpubuild/builddir/compare.hpp"
#include "gpubuild/builddir/remover.hpp"
#include "gpubuild/compiler/context.hpp"
#include "gpubuild/config/settings/settings.hpp"
#include "gpubuild/model/cmake/file_api.hpp"

namespace gpubuild::builddir {

struct Assessment {
  Actions actions;
  TextMap fingerprints;
  Snapshot snapshot;
  os::FileTime taken_at;
};

using Tell = std::function<void(const Notice&)>;

// `environment` is gpubuild's own.
Assessment assess(const settings::Settings& settings, const Environment& environment);
void apply(const settings::Settings& settings, const Assessment& assessment, const Tell& tell);

// The part of the launchers' context that decides what the objects are. No command line shows it,
// so the directory keeps a copy: for plain Ninja, and to tell when it changes.
compiler::Context context_for_objects(const settings::Settings& settings);

// For the commands that a dry run prints, which have no settings. `reset` carries out one reset,
// and `refresh` assesses and applies the changes of files alone.
void reset(const Path& build_dir, const Path& source_dir, Reset reset, const Tell& tell);
void refresh(const Path& build_dir, const Tell& tell);

// Call before each run of CMake, after any reset. It removes the cache, and writes the toolchain
// files.
void prepare_for_cmake(const Path& build_dir, const Path& source_dir);

struct ConfigureRecord {
  Configured configured;
  ConfigureInputs inputs;
  project::Findings findings;
  Words search_folders;
  Words listed_folders;  // by a glob, or by a program that CMake ran
  os::FileTime started;
};

// Call after CMake has succeeded. False if it has to run once more: a file that a command no longer
// makes was removed, and CMake may now be the one to write it.
bool record_configure(const settings::Settings& settings, const cmake::Reply& reply,
                      ConfigureRecord record, const Environment& environment, const Tell& tell);

// Whether a command that was handed the job count has finished, and these actions leave it alone.
bool keeps_command_with_jobs(const Path& build_dir, const Actions& actions);

// The outputs that the reset would have made again, by their absolute names. Changes nothing.
std::set<Path> outputs_lost_by(Reset reset, const Path& build_dir);

}  // namespace gpubuild::builddir
