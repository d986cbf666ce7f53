// CMake's language, read without running it.
#pragma once

#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::cmake {

struct Call {
  std::string name;          // in lower case
  Words arguments;           // unquoted; variables are not expanded
  bool conditional = false;  // inside if(), a function or a macro
  size_t line = 0;
};

// Never fails: what is malformed is left for CMake to report.
std::vector<Call> parse_listfile(std::string_view text);

// Equal for two texts that differ only in their comments and their layout.
std::string without_comments(std::string_view text);

// The text as one quoted argument, in which CMake expands nothing.
std::string quoted(const std::string& text);

// The script, and those that it includes by a plain name.
std::vector<Path> with_included_scripts(const Path& script);

// These three go by the file's name.
bool is_script(const Path& file);
bool is_header(const Path& file);
bool is_source(const Path& file);

}  // namespace gpubuild::cmake
