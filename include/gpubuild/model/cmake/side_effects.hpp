// What a project's CMake files read and write that CMake does not report. This goes by their text,
// so it misses a name that is put together from variables of other files.
#pragma once

#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::cmake {

struct SideEffects {
  // The existing files of the sources that file(READ) and its relatives, or a command, may read.
  std::vector<Path> read;
  // Patterns for the names of the headers that every first configure writes. One that is written
  // only while something is missing on the disk is not among them.
  Words written_headers;
  Words guarded_headers;

  bool writes_header(const Path& file) const;
};

// `inputs` are the files that CMake says it read, its templates too.
SideEffects side_effects_of(const std::vector<Path>& inputs, const Path& source_dir);

// The script, and those that it includes by a plain name.
std::vector<Path> with_included_scripts(const Path& script);

// By their names.
bool is_script(const Path& file);
bool is_header(const Path& file);

}  // namespace gpubuild::cmake
