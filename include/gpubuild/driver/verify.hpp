// Compares the device code in what was built with what was asked for.
#pragma once

#include "gpubuild/builddir/state.hpp"

namespace gpubuild::driver {

struct Verdict {
  Path file;  // or a folder of a generator's kernel files, which are judged together
  Words found;
  Words link_time;  // that it has only as LTO IR
  Words missing;
  Words unrequested;
  std::string unreadable;                 // why, if some of it could not be read
  std::map<std::string, uint64_t> bytes;  // that each target adds

  bool ok() const { return missing.empty() && unrequested.empty() && unreadable.empty(); }
  // What is wrong, or else what was found.
  std::string describe() const;
  // Empty unless the device code nears the size at which links fail. It follows the file's name.
  std::string size_warning() const;
};

// One verdict for each built library, a nested project's too, and each folder of kernel files that
// holds device code or cannot be read. Programs are added where those leave a target unaccounted
// for. Where the project chose the architectures, anything found is right.
std::vector<Verdict> verify(const Path& build_dir, const builddir::Configured& configured);

// All that the verdicts found, sorted.
Words found_in(const std::vector<Verdict>& verdicts);
// The requested processors that no file has code for. Empty unless a custom command or a nested
// project has made device code, and all of it could be read.
Words found_nowhere(const std::vector<Verdict>& verdicts, const builddir::Configured& configured);

// The last build failed, and nothing has been linked since or a library is still missing.
bool last_build_failed(const Path& build_dir, const builddir::Configured& configured);

}  // namespace gpubuild::driver
