#include "gpubuild/commands/commands.hpp"
#include "gpubuild/launch/launcher.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/report/messages.hpp"
#include "gpubuild/run/actions.hpp"
#include "gpubuild/settings/command_line.hpp"

namespace gpubuild::commands {
namespace {

struct Command {
  std::string_view name;
  std::string_view arguments;
  std::string_view summary;
  int (*with_options)(const settings::Invocation&);
  int (*with_words)(const Words&);
};

constexpr Command k_commands[] = {
    {"build", "[options]", "Configure, build, and what else the options ask (the default)", build,
     nullptr},
    {"detect", "[--json]", "Show the system, usable cores and memory, GPUs and toolchains", nullptr,
     detect},
    {"doctor", "[options]", "List what would stop this build, each with its fix", doctor, nullptr},
    {"verify", "[options]", "Check that the libraries hold exactly the requested architectures",
     verify, nullptr},
    {"explain", "[options]", "Show where each CMake variable comes from, and why CMake would run",
     explain, nullptr},
    {"presets", "[NAME|FILE]", "List the presets, or check and show one; --schema is for editors",
     nullptr, presets},
    {"init", "", "Write a gpubuild.toml for the CMake project here", nullptr, init},
    {"matrix", "[options]", "Split the build into jobs for a CI system", matrix, nullptr},
    {"report", "[options]", "Write the last build's timeline as a page, or as a trace", report,
     nullptr},
    {"launch", "COMPILER ARGS...", "Compile, with a correct depfile and a safe cache", nullptr,
     launch::launch},
    {"completion", "SHELL", "Print the completion script for bash, zsh or fish", nullptr,
     completion},
    {"action", "KIND ARGS...", "Do one built-in step, as --dry-run prints it", nullptr, action},
};

std::string usage(const Command& command) {
  return format("  gpubuild {:<26}{}\n", format("{} {}", command.name, command.arguments),
                command.summary);
}

void print_help(const preset::Preset& preset) {
  std::string text = "gpubuild builds ROCm and CUDA libraries with CMake.\n\nUsage:\n";
  for (const Command& command : k_commands) text += usage(command);
  const int width = os::is_terminal(os::Channel::output)
                        ? std::clamp(os::terminal_width(os::Channel::output), 60, 120)
                        : 100;
  print(format("{}\nPreset: {}. {}\n\n{}", text, preset.name, preset.description,
               settings::describe_options(preset, width)));
}

int run_command(Words words) {
  const Command* command = &k_commands[0];
  if (!words.empty() && !words[0].starts_with('-')) {
    command = find_named(k_commands, words[0]);
    if (command == nullptr) {
      throw usage_error(format("unknown command '{}'", words[0]),
                        is_folder(words[0])
                            ? format("for a source folder, write --src_path {}", words[0])
                            : did_you_mean(words[0], names_of(k_commands)));
    }
    words.erase(words.begin());
  }
  if (command->with_words != nullptr) {
    if (words != Words{"--help"} && words != Words{"-h"}) return command->with_words(words);
    print("Usage:\n" + usage(*command));
    return 0;
  }

  // Alone, it works beside a broken preset too.
  const auto invocation = words == Words{"--version"}
                              ? std::nullopt
                              : std::optional(settings::read_invocation(words, os::environment()));
  if (!invocation || invocation->has("version")) {
    print("gpubuild " GPUBUILD_VERSION "\n");
  } else if (invocation->has("help")) {
    print_help(invocation->preset);
  } else {
    return command->with_options(*invocation);
  }
  return 0;
}

}  // namespace

int dispatch(const Words& words) {
  try {
    os::handle_stop_signals();
    return launch::is_called_by_cache() ? launch::launch(words) : run_command(words);
  } catch (const Error& error) {
    report::print_error(error);
    return error.exit_status();
  } catch (const std::filesystem::filesystem_error& error) {
    report::print_error(failure(error.what()));
  } catch (const std::exception& error) {
    report::print_error(failure(format("internal error: {}", error.what()),
                                "this is a bug in gpubuild; please report it"));
  }
  return k_exit_failed;
}

Words command_names() {
  return names_of(k_commands);
}

int action(const Words& words) {
  run::perform_action(words, [](std::string_view line) { print(format("{}\n", line)); });
  return 0;
}

void print(std::string_view text) {
  if (!os::print(os::Channel::output, text)) throw failure("cannot write to standard output");
}

}  // namespace gpubuild::commands
