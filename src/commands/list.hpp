// The table of commands, from which the dispatch, the help and the manual page are made.
#pragma once

#include "gpubuild/commands/commands.hpp"

namespace gpubuild::commands {

struct Command {
  std::string_view name;
  std::string_view arguments;
  std::string_view summary;
  int (*with_options)(const options::Invocation&);
  int (*with_words)(const Words&);
};

// The first is the default, and -h names the first few.
inline constexpr Command k_commands[] = {
    {"build", "[options]", "Configure, build, and what else the options ask (the default)", build,
     nullptr},
    {"test", "[options] [-- ARGS]", "Run the last build's tests, with no toolchain and no building",
     test, nullptr},
    {"clean", "[options]", "Remove what the build made, and keep the configuration", clean,
     nullptr},
    {"doctor", "[options]", "List what would stop this build, each with its fix", doctor, nullptr},
    {"explain", "[options]", "Show where each CMake variable comes from, and why CMake would run",
     explain, nullptr},
    {"verify", "[options]", "Check that the libraries hold exactly the requested architectures",
     verify, nullptr},
    {"report", "[options]", "Write the last build's timeline as a page, or as a trace", report,
     nullptr},
    {"init", "[--workspace]",
     "Write a gpubuild.toml for the project here, or for the checkouts here", nullptr, init},
    {"matrix", "[options]", "Split the build into jobs for a CI system", matrix, nullptr},
    {"detect", "[--json]", "Show the system, usable cores and memory, GPUs and toolchains", nullptr,
     detect},
    {"presets", "[NAME|FILE]", "List the presets, or check and show one; --schema is for editors",
     nullptr, presets},
    {"launch", "COMPILER ARGS...", "Compile, with a correct depfile and a safe cache", nullptr,
     launch},
    {"completion", "SHELL", "Print the completion script for bash, zsh or fish", nullptr,
     completion},
    {"manpage", "", "Print the manual page, for man", nullptr, manpage},
    {"action", "KIND ARGS...", "Do one built-in step, as --dry-run prints it", nullptr, action},
};

}  // namespace gpubuild::commands
