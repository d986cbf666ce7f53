// Quoting and splitting command lines, for text that people paste or type, and for Windows, which
// passes arguments as one line. No command is run through a shell.
#pragma once

#include "gpubuild/base/text.hpp"

namespace gpubuild {

// The word, quoted only if a POSIX shell would change it.
std::string shell_quote(std::string_view word);
std::string shell_join(const Words& words);

// On Windows a single quote is plain, and so is a backslash unless a double quote follows.
enum class Quoting { posix, windows };

struct ShellWord {
  std::string text;  // without quotes and escapes
  size_t begin = 0;  // where it stands in the input
  size_t end = 0;
  bool closed = true;  // false if the input ends inside a quote
};

// Splits as a shell does, without expanding anything.
std::vector<ShellWord> scan_shell_words(std::string_view text, Quoting quoting);
Words shell_split(std::string_view text, Quoting quoting = Quoting::posix);

// A Windows command line for a program, which splits it by the C library's rules.
std::string windows_join(const Words& words);
// A Windows command line to be typed into cmd.exe.
std::string cmd_join(const Words& words);
// A command line for `cmd /c` with a batch file, which parses its arguments a second time. Throws a
// host error for a line break, which cannot be passed.
std::string batch_join(const Words& words);

}  // namespace gpubuild
