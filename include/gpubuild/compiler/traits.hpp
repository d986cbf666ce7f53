// What the options in a job list mean for caching the compile and for splitting it. Only those of
// toolchains/compiler-options.toml are allowed.
#pragma once

#include "gpubuild/compiler/job_list.hpp"

namespace gpubuild::compiler {

struct Traits {
  // Why it cannot be cached, such as "it has -save-temps"; empty if it can be.
  std::string uncacheable_reason;
  // The result may hold paths and columns, which the preprocessed text does not settle.
  bool records_locations = false;
  // It may depend on every byte of the files, and on macros that are never used.
  bool reads_every_byte = false;
  // What the prefix maps replace. With any, a text may depend on the checkout without naming it.
  Words mapped_prefixes;
  // It is the same in every checkout, paths and all. plan_compile decides this.
  bool is_portable = false;
  // gcc warns of a case that falls through, unless a comment says that it does.
  bool reads_comments = false;
  // A warning fails the compile.
  bool has_fatal_warnings = false;
  bool can_split = true;
  // Whether clang's pass for a GPU may stop at bitcode, and go on from there.
  bool can_halve = true;
  bool writes_side_files = false;
};

Traits traits_of(const Jobs& jobs);

inline bool is_prefix_map(std::string_view option) {
  return option.starts_with("-f") && has_text(option, "-prefix-map=");
}

// The paths of the files that some options write beside the object, such as coverage notes.
std::vector<Path> side_files_of(const Path& object);

}  // namespace gpubuild::compiler
