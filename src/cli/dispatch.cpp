#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/secrets.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "gpubuild/compiler/launcher.hpp"
#include "gpubuild/compiler/store.hpp"
#include "gpubuild/config/options/command_line.hpp"
#include "gpubuild/driver/exec/mirrors.hpp"
#include "list.hpp"

namespace gpubuild::cli {
namespace {

std::string usage(const Command& command) {
  return format("  gpubuild {:<27} {}\n", format("{} {}", command.name, command.arguments),
                command.summary);
}

void print_help(const preset::Preset& preset) {
  std::string text = "gpubuild builds ROCm and CUDA libraries with CMake.\n\nUsage:\n";
  for (const Command& command : k_commands) text += usage(command);
  const int width = report::text_width(os::Channel::output, 120);
  print(format("{}\nPreset: {}. {}\n\n{}", text, preset.name, preset.description,
               options::describe_options(preset, width)));
}

void print_brief_help(const preset::Preset& preset) {
  Words names;
  for (const Command& command : k_commands) {
    if (command.is_everyday) names.emplace_back(command.name);
  }
  print(format(R"(gpubuild builds ROCm and CUDA libraries with CMake.

Usage: gpubuild [COMMAND] [options]
Commands: {}

{}
  gpubuild -a auto --ninja --test            build for the GPU here, and test
  gpubuild --again --file k.cu --resources   compile one file; show registers
  gpubuild -a sm_80,sm_90 --package          make a package for two GPUs

gpubuild --help has every command, and every option of the preset {}.
)",
               join(names, ", "), options::brief_options(preset), preset.name));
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

  Words passed_on;
  if (const auto dashes = std::find(words.begin(), words.end(), "--");
      dashes != words.end() && command->passes_words_on) {
    passed_on.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  if (command->takes_source && !words.empty()) {
    const auto source = words[0].starts_with('-')
                            ? std::find_if(words.begin(), words.end(), compiler::is_source_name)
                            : words.begin();
    if (source != words.end()) {
      passed_on = {*source};
      words.erase(source);
    }
  }
  for (const auto& [name, value] : os::environment()) note_secrets(name, value);
  for (const std::string& word : with(words, passed_on)) note_secrets("", word);

  // --version alone reads no preset, so it works beside a broken one.
  auto invocation = words == Words{"--version"}
                        ? std::nullopt
                        : std::optional(options::read_invocation(words, os::environment()));
  if (!invocation || invocation->has("version")) {
    print("gpubuild " GPUBUILD_VERSION "\n");
  } else if (invocation->has("help")) {
    (invocation->typed("help")->origin.text == "-h" ? print_brief_help
                                                    : print_help)(invocation->preset);
  } else {
    invocation->passed_on = passed_on;
    return command->with_options(*invocation);
  }
  return 0;
}

}  // namespace

int dispatch(const std::string& name, const Words& words) {
  try {
    if (const auto real = exec::command_without_mirrors(words)) return os::replace_process(*real);
    if (const auto behind = compiler::command_behind_shim(name, words))
      return os::replace_process(*behind);
    os::handle_stop_signals();
    return compiler::is_called_by_ccache() ? compiler::serve_ccache(words) : run_command(words);
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    report::print_error(error);
    return error.exit_status();
  }
}

void print(std::string_view text) {
  if (!os::print(os::Channel::output, text)) throw failure("cannot write to standard output");
}

}  // namespace gpubuild::cli
