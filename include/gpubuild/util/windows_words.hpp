// Arguments as one line of text, which is how Windows passes them.
#pragma once

#include "gpubuild/util/text.hpp"

namespace gpubuild {

// For a program, which splits the line by the C library's rules.
std::string windows_join(const Words& words);
// The same, to be typed into cmd.exe.
std::string cmd_join(const Words& words);
// For `cmd /c` with a batch file, which reads its arguments a second time. Throws a host error for
// a line break, which cannot be passed.
std::string batch_join(const Words& words);

}  // namespace gpubuild
