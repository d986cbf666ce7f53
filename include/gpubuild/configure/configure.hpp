// The configure phase: settings go in, and CMake runs until the project fits them. What comes out
// are the settings with the findings of those runs, from which the rest of the build is planned.
//
// CMake always starts from an empty cache, so that only the command line and the presets decide.
// Two things keep that cheap. The compilers' answers are remembered (toolchains/answers.cmake), and
// the results of checks are carried over an edit that changed only comments (checks.hpp).
#pragma once

#include "gpubuild/builddir/update.hpp"
#include "gpubuild/configure/project/result.hpp"

namespace gpubuild::configure {

// What a stack has to say about a configure.
struct Review {
  Words taken;  // for the log: where each package came from
  Words warnings;
};

// What the phase asks of the run that it is part of.
struct Session {
  // Hands each line of output on. Throws an Error if the command fails.
  std::function<void(const os::Command&, const Say& on_line)> execute;
  Say say;
  builddir::Tell tell;
  // Throws if the host is not ready for the settings.
  std::function<settings::Settings(const project::Findings&)> resolve;
  // Sees each result. What it throws ends the phase.
  std::function<Review(const project::ConfigureResult&)> review;
  bool is_on_terminal = false;
};

// CMake's command line, once for each of the generator's choices. They are tried in turn.
std::vector<os::Command> cmake_commands(const settings::Settings& settings);

// Warns if much compiled work will be lost, and applies the assessment. Call it also if CMake need
// not run.
void ready_directory(const settings::Settings& settings, const builddir::Assessment& assessment,
                     const Session& session);
// Call after ready_directory, with the assessment's actions. Throws CMake's failure.
settings::Settings configure(settings::Settings settings, const builddir::Actions& actions,
                             const Session& session);

// Editors look for compile_commands.json in a project's `build` folder, and not below that. So this
// links to it from there, unless someone has a file of that name.
void link_compile_commands(const settings::Configuration& configuration);

}  // namespace gpubuild::configure
