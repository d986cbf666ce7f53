// Why a compile was no hit. This only explains; no result depends on it.
//
// A manifest shows which files differ, but a compile with another flag or compiler finds none. So
// the store also has a sketch of the last few commands that made each object, under the project's
// name and the object's. The sketch that is nearest tells what else differs, and leads to its
// manifest. It holds no flag's or variable's value, since the store may be shared.
#pragma once

#include "gpubuild/compiler/cache.hpp"
#include "gpubuild/compiler/log.hpp"

namespace gpubuild::compiler {

// A summary of one command. Each map leads from a digest to the name of what it stands for.
struct Sketch {
  TextMap programs;
  TextMap flags;
  TextMap variables;
  std::string roots;
  std::string manifest_key;
};

std::string pack_sketch(const Sketch& sketch);
std::optional<Sketch> unpack_sketch(std::string_view bytes);

// A flag as a sketch has it: "-DX=2" is known as "-DX".
std::pair<std::string, std::string> sketch_of_flag(std::string_view flag);

// The first kind of thing in which two commands differ; nothing if only their checkouts may.
// `flags` are the new command's, in full.
std::optional<Reason<Cause>> difference(const Sketch& earlier, const Sketch& now,
                                        const Words& flags);

// Call after the compile, with the command as it was given. It adds the command's sketch to the
// store.
Reason<Cause> explain_miss(const Command& given, const Compile& compile, const Step& whole,
                           const Reads& reads, Cache& cache);

}  // namespace gpubuild::compiler
