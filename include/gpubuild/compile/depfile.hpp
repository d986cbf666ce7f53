// Dependency files, in the subset of Make's syntax that compilers write and Ninja reads.
#pragma once

#include "gpubuild/util/files.hpp"
#include "gpubuild/util/text.hpp"

namespace gpubuild::compile {

struct DependencyRule {
  Words targets;
  Words prerequisites;

  bool operator==(const DependencyRule&) const = default;
};

using Depfile = std::vector<DependencyRule>;

// Nothing if a line is not a rule. Names are bytes, in any encoding. A '#' is part of a name
// whether or not it is escaped, because nvcc does not escape it.
std::optional<Depfile> parse_depfile(std::string_view text);
std::string depfile_text(const Depfile& depfile);
// Of the file's first rule; empty if there is none.
Words read_prerequisites(const Path& file);

}  // namespace gpubuild::compile
