// The table of commands, from which the dispatch, the help and the manual page are made.
#pragma once

#include "gpubuild/cli/commands.hpp"

namespace gpubuild::cli {

struct Command {
  std::string_view name;
  std::string_view arguments;
  std::string_view summary;
  int (*with_options)(const options::Invocation&) = nullptr;
  int (*with_words)(const Words&) = nullptr;
  bool is_everyday = false;      // -h names it
  bool passes_words_on = false;  // those after "--"
  bool takes_source = false;     // among its options
};

// The first is the default.
inline constexpr Command k_commands[] = {
    {.name = "build",
     .arguments = "[options] [-- FLAGS]",
     .summary = "Configure, build, and what else the options ask (the default)",
     .with_options = build,
     .is_everyday = true,
     .passes_words_on = true},
    {.name = "test",
     .arguments = "[options] [-- ARGS]",
     .summary = "Run the last build's tests, with no toolchain and no building",
     .with_options = test,
     .is_everyday = true,
     .passes_words_on = true},
    {.name = "exec",
     .arguments = "[options] -- COMMAND",
     .summary = "Run any build with gpubuild's targets, scheduler and cache",
     .with_options = execute,
     .is_everyday = true,
     .passes_words_on = true},
    {.name = "clean",
     .arguments = "[options]",
     .summary = "Remove what the build made, and keep the configuration",
     .with_options = clean,
     .is_everyday = true},
    {.name = "doctor",
     .arguments = "[options]",
     .summary = "List what would stop this build, each with its fix",
     .with_options = doctor,
     .is_everyday = true},
    {.name = "explain",
     .arguments = "[options]",
     .summary = "Show where each CMake variable comes from, and why CMake would run",
     .with_options = explain,
     .is_everyday = true},
    {.name = "verify",
     .arguments = "[options]",
     .summary = "Check that the libraries hold exactly the requested architectures",
     .with_options = verify,
     .is_everyday = true},
    {.name = "report",
     .arguments = "[options]",
     .summary = "Write the last build's timeline as a page, or as a trace",
     .with_options = report,
     .is_everyday = true},
    {.name = "why",
     .arguments = "[SOURCE] [options]",
     .summary = "Say why each file of the last build was compiled, and was no hit",
     .with_options = why,
     .is_everyday = true,
     .takes_source = true},
    {.name = "init",
     .arguments = "[--workspace]",
     .summary = "Write a gpubuild.toml for the project here, or for the checkouts here",
     .with_words = init,
     .is_everyday = true},
    {.name = "matrix",
     .arguments = "[options]",
     .summary = "Split the build into jobs for a CI system",
     .with_options = matrix},
    {.name = "detect",
     .arguments = "[--json]",
     .summary = "Show the system, usable cores and memory, GPUs and toolchains",
     .with_words = detect},
    {.name = "presets",
     .arguments = "[NAME|FILE]",
     .summary = "List the presets, or check and show one; --schema is for editors",
     .with_words = presets},
    {.name = "launch",
     .arguments = "COMPILER ARGS...",
     .summary = "Compile, with a correct depfile and a safe cache",
     .with_words = launch},
    {.name = "completion",
     .arguments = "SHELL",
     .summary = "Print the completion script for bash, zsh or fish",
     .with_words = completion},
    {.name = "manpage",
     .arguments = "",
     .summary = "Print the manual page, for man",
     .with_words = manpage},
    {.name = "action",
     .arguments = "KIND ARGS...",
     .summary = "Do one built-in step, as --dry-run prints it",
     .with_words = action},
};

}  // namespace gpubuild::cli
