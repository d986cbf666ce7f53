// The names that a compile may have looked for in its include folders. A depfile lists only what
// was found, but a result also depends on what was not: a header that would be found first, or one
// that __has_include asks for.
//
// Every directive counts, whatever #if it is under, so the names are never too few.
#pragma once

#include <map>
#include <set>

#include "gpubuild/compiler/job_list.hpp"

namespace gpubuild::compiler {

struct SourceFile {
  std::string name;
  std::vector<std::string_view> directives;
};

// The #include, #define and #if lines of a file, without their '#'.
std::vector<std::string_view> directives_in(std::string_view text);
// The directives that decide which macros the files' code expands: each condition and #undef, and
// each #define whose name is a word, or can be pasted together from words, of the code, of another
// of these directives, or of `others`. Those are the compile's other files, whose own directives
// are not listed. Comments are left out.
std::string directives_in_use(const std::vector<std::string_view>& texts,
                              const std::vector<std::string_view>& others);
// The jobs' -include and -D options, as the text of a file.
std::string directives_of_options(const Jobs& jobs);

struct HeaderSearch {
  std::set<std::string> everywhere;  // the names that are looked for in each of `search_folders`
  std::set<std::string> search_folders;
  // Further names, by the folder that they are looked for in. Each search folder has an entry.
  std::map<std::string, std::set<std::string>> names;
  // False if macros compute a name that __has_include asks for.
  bool is_complete = true;

  std::vector<std::string_view> names_in(const std::string& folder) const;
};

// `files` are all that were read, with the options and the source first. `folders` are the
// compiler's search path.
HeaderSearch header_search(const std::vector<SourceFile>& files, const Words& folders);

bool defines_any(const SourceFile& file, const std::set<std::string>& macros);

}  // namespace gpubuild::compiler
