// A compiler's arguments, each with its meaning, so that another command can be derived from them.
#pragma once

#include <functional>

#include "gpubuild/compile/identity.hpp"

namespace gpubuild::compile {

enum class Meaning {
  other,
  source,
  output,
  language,
  response_file,
  compiles_only,
  lists_all_headers,      // -MD
  lists_own_headers,      // -MMD
  lists_missing_headers,  // -MG
  depfile,
  depfile_target,
  include_folder,
  system_folder,
  offload_architectures,  // clang's: a list
  nvcc_architecture,
  hipcc_targets,  // gpubuild's own definition, which stands for HCC_AMDGPU_TARGET
  host_compiler,
  inner_jobs
};

// An option with its value, or a single word.
struct Argument {
  Meaning meaning = Meaning::other;
  Words words;  // as they were given
  std::string value;
  std::vector<Argument> contents;  // of a response file

  // The same option, in the same form, with another value.
  Words with_value(const std::string& replacement) const;
};

using Arguments = std::vector<Argument>;

bool is_source_name(std::string_view word);

// Reads response files too.
Arguments classify(const Words& words, CompilerKind kind);

// In order, with a response file's contents in its place.
void for_each_argument(const Arguments& arguments,
                       const std::function<void(const Argument&)>& visit);

// Each argument replaced by the words that `change` gives for it. A response file stays one unless
// something in it changes.
Words rewrite(const Arguments& arguments, const std::function<Words(const Argument&)>& change);

}  // namespace gpubuild::compile
