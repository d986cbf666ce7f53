// Facts about this machine and this process, and access to its standard streams.
#pragma once

#include <string_view>

#include "gpubuild/base/os/process.hpp"
#include "gpubuild/base/shell_words.hpp"

namespace gpubuild::os {

// main's arguments without the program's name, in UTF-8 on Windows.
Words arguments(int count, char** values);
// The environment that gpubuild started with. On Windows the names are in capitals.
const Environment& environment();
// The running binary. Once its file has been replaced or removed, no file has this path.
Path own_path();
// Where the running binary was started from, and an upgrade may since have put another. This is the
// path to store, or to give to other programs.
Path lasting_path();

// "linux", "windows", "macos", "solaris".
std::string family();
// The processor as the system names it: "x86_64", "aarch64", "arm64".
std::string machine();
// The cores that this process may run on.
int core_count();
int64_t physical_memory();
// The available memory; nothing on systems where it is read from /proc instead.
std::optional<int64_t> available_memory();
// Whether a package manager has to be run through sudo.
bool needs_sudo();
// The name of the file that is always empty.
std::string null_device();

// The quoting rules of the command lines that users and tools write on this system.
Quoting quoting();

// Decodes another program's output. On Windows, what is not UTF-8 is read as the ANSI code page.
std::string decoded(std::string_view bytes);

// What separates the folders of a PATH-like variable.
std::string path_separator();
std::vector<Path> search_path(std::string_view value);
// Looks a bare name up in the environment's PATH; a name with a folder is only checked.
// Empty if there is no such program.
Path find_program(const Path& name, const Environment& environment);
// All the variables that the command will see.
Environment environment_of(const Command& command);
// The command's program. Throws a host error if it, or the working directory, is missing.
Path program_to_run(const Command& command, const Environment& environment);

// The user's home and gpubuild's folders in it, which need not exist. Empty for a user without one.
Path home_folder(const Environment& environment);
Path config_folder(const Environment& environment);
Path cache_folder(const Environment& environment);
// The name of gpubuild's folder in a build directory.
inline constexpr std::string_view k_state_folder = ".gpubuild";

// Our own standard streams.

enum class Channel { input = 0, output = 1, error = 2 };

bool is_terminal(Channel channel);
int terminal_width(Channel channel);
// Writes without buffering. Returns false if the text could not be written.
bool print(Channel channel, std::string_view text);

}  // namespace gpubuild::os
