// A compiler's arguments, each with its meaning, so that another command can be derived from them.
#pragma once

#include <functional>

#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::compiler {

// What a program's name suggests. It decides how arguments are read, and never what is cached.
enum class CompilerKind { gcc, clang, hipcc, nvcc, msvc, unknown };

// "g++" for "/usr/bin/g++" and "C:\bin\g++.exe".
std::string program_name(std::string_view word);
CompilerKind kind_by_name(std::string_view word);

enum class Meaning {
  other,
  source,
  output,
  language,
  response_file,
  compiles_only,
  stops_early,            // -E, -S
  writes_depfile,         // -MD, -MMD
  adds_phony_targets,     // -MP
  lists_missing_headers,  // -MG
  depfile,
  depfile_target,
  include_folder,
  system_folder,
  forced_include,
  relocatable,            // device code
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

// The options that decide where the depfile goes and what it looks like.
inline bool is_about_depfile(const Argument& argument) {
  using enum Meaning;
  return contains(
      std::initializer_list<Meaning>{writes_depfile, adds_phony_targets, depfile, depfile_target},
      argument.meaning);
}

bool is_source_name(std::string_view word);

// Gives each argument its meaning, including those in response files.
Arguments classify(const Words& words, CompilerKind kind);

// Visits the arguments in order, with a response file's contents in its place.
void for_each_argument(const Arguments& arguments,
                       const std::function<void(const Argument&)>& visit);

// Replaces each argument by the words that `change` gives for it. A response file is expanded only
// if something in it changes.
Words rewrite(const Arguments& arguments, const std::function<Words(const Argument&)>& change);
// As `rewrite`, but response files are always expanded.
Words flatten(const Arguments& arguments, const std::function<Words(const Argument&)>& change);

}  // namespace gpubuild::compiler
