// Dependency files, in the subset of Make's syntax that compilers write and Ninja reads.
#pragma once

#include "gpubuild/compiler/command.hpp"

namespace gpubuild::compiler {

struct DependencyRule {
  Words targets;
  Words prerequisites;

  bool operator==(const DependencyRule&) const = default;
};

using Depfile = std::vector<DependencyRule>;

// Parses a depfile; nothing if a line is not a rule. Names are bytes, in any encoding. A '#' is
// part of a name whether or not it is escaped, because nvcc does not escape it.
std::optional<Depfile> parse_depfile(std::string_view text);
std::string depfile_text(const Depfile& depfile);
// The prerequisites of the file's first rule; empty if there is none.
Words read_prerequisites(const Path& file);

// A prerequisite that never exists, so that the build tool runs the compile every time.
inline const std::string k_unknown_input = "gpubuild-unknown-input";

// Writes the command's depfile, if it asks for one, in place of its compiler.
void write_depfile(const Command& command, const Words& files_read);

// Whether the depfile that the command's compiler writes may be wrong.
bool needs_repair(const Command& command);
// Makes the depfile name exactly the files that were read, so that the build neither repeats nor
// misses an edit. `more` are the headers of clang's GPU passes, which clang leaves out. A depfile
// that cannot be read, parsed or written stays as it is.
void repair_depfile(const Command& command, const Words& more);

}  // namespace gpubuild::compiler
