// Facts about this machine and this process.
#pragma once

#include "gpubuild/os/process.hpp"

namespace gpubuild::os {

// As it was when gpubuild started.
const Environment& environment();
// The running binary.
Path own_path();

// "linux", "windows", "macos", "solaris".
std::string family();
// The processor as the system names it: "x86_64", "aarch64", "arm64".
std::string machine();
// The cores that this process may run on.
int core_count();
int64_t physical_memory();
bool is_administrator();
// The name of the file that is always empty.
std::string null_device();

// Between the folders of a PATH-like variable.
std::string path_separator();
std::vector<Path> search_path(std::string_view value);
// Looks a bare name up in the environment's PATH; a name with a folder is only checked.
// Empty if there is no such program.
Path find_program(const Path& name, const Environment& environment);
// All the variables that the command will see.
Environment environment_of(const Command& command);
// The command's program. Throws a host error if it, or the working directory, is missing.
Path program_to_run(const Command& command, const Environment& environment);

// gpubuild's folders in the user's home, which need not exist. Empty for a user without one.
Path config_folder(const Environment& environment);
Path cache_folder(const Environment& environment);

}  // namespace gpubuild::os
