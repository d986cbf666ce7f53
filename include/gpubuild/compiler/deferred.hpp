// A compile that missed the cache and is left for another machine. It is a file in a shared folder.
#pragma once

#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::compiler {

struct DeferredCompile {
  Path cwd;
  Path output;  // absolute
  int architectures = 1;
  std::string gpu;  // of one part; empty for the whole
  Words words;      // for `gpubuild launch`
};

// The file for that object in the folder.
Path deferral_file(const Path& folder, const Path& output);
void write_deferred(const Path& file, const DeferredCompile& compile);
std::optional<DeferredCompile> read_deferred(const Path& file);

}  // namespace gpubuild::compiler
