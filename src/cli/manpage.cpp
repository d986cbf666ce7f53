#include "gpubuild/config/options/command_line.hpp"
#include "gpubuild/config/preset/load.hpp"
#include "list.hpp"

namespace gpubuild::cli {
namespace {

constexpr std::string_view k_opening = R"(.TH GPUBUILD 1 "" "gpubuild )" GPUBUILD_VERSION R"("
.ad l
.nh
.SH NAME
gpubuild \- build ROCm and CUDA libraries with CMake
.SH SYNOPSIS
.B gpubuild
.RI [ command "] [" options ]
.SH DESCRIPTION
Run it in a CMake project.
It finds the GPU and the toolchain, runs CMake and Ninja or Make, gives every compile the memory that
it needs, and then tests, installs and packages.
Only what has changed is built again.
.PP
A preset adds the project's own options.
This page has those of the preset for any CMake project;
.B gpubuild \-\-help
has those of the project that you are in.
)";

constexpr std::string_view k_closing = R"(.SH EXIT STATUS
0 when done; 1 if a step failed; 2 for a wrong command line or preset;
3 if the host lacks a GPU, a compiler or a tool; 128+N after signal N.
.SH FILES
.TP
.I gpubuild.toml
The project's preset, or a workspace of several projects.
.TP
.I ~/.config/gpubuild/config.toml
Your own defaults, for every project.
.TP
.I ~/.cache/gpubuild
What each compile has cost, and the answers of GPU tools.
It can be removed.
.SH SEE ALSO
.BR cmake (1),
.BR ninja (1),
.BR ccache (1),
and the full manual in
.I share/doc/gpubuild
under the installation's prefix.
)";

std::string escaped(std::string_view text) {
  return "\\&" + replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
}

std::string entry(std::string_view bold, std::string_view italic, std::string_view text) {
  return format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", escaped(bold), escaped(italic), escaped(text));
}

}  // namespace

int manpage(const Words& words) {
  if (!words.empty()) throw usage_error("manpage takes no arguments");
  std::string text = format("{}.SH COMMANDS\n", k_opening);
  for (const Command& command : k_commands)
    text += entry(command.name, command.arguments, command.summary);
  text += ".SH OPTIONS\n";
  for (const options::HelpGroup& group :
       options::help_groups(preset::load_preset({.preset = preset::k_generic_preset}))) {
    text += format(".SS {}\n", group.name);
    for (const options::HelpEntry& option : group.entries) {
      text += entry(format("{}--{}", option.letter.empty() ? "" : format("-{}, ", option.letter),
                           option.name),
                    option.value_name, option.text);
    }
  }
  print(text.append(k_closing));
  return 0;
}

}  // namespace gpubuild::cli
