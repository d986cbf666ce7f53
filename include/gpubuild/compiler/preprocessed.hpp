// What the preprocessor's output says about a compile.
#pragma once

#include <set>

#include "gpubuild/compiler/job_list.hpp"
#include "gpubuild/compiler/roots.hpp"

namespace gpubuild::compiler {

// A file that the assembler is to read, which no compiler puts into its depfile.
struct EmbeddedFile {
  std::string name;           // empty unless the text spells it out
  bool is_assembled = false;  // by .include, so it may embed further files
};

// The files of each .incbin and .include, in assembly or in the string literals of C.
std::vector<EmbeddedFile> embedded_files_in(std::string_view text);
// Whether a text that is not preprocessed names either directive, with whatever operands.
bool may_embed_files(std::string_view text);

struct Preprocessed {
  // The text's digest, with the roots marked in its line markers and nowhere else.
  std::string digest;
  // The code holds a root, so the same files give another text in another checkout.
  bool names_root = false;
  // A line marker does, so the compiler knows a file by a path that names the checkout.
  bool marks_root = false;
  // The code holds a date or a time, so the same files may give another text later.
  bool names_time = false;
  // The code asks the compiler for a file name or a column, as __builtin_FILE does.
  bool asks_for_location = false;
  std::vector<EmbeddedFile> embedded_files;
  // The code has a pragma that defines macros, which the preprocessor alone does not heed.
  bool changes_macros = false;
  // A pragma makes a warning an error, or the code may have one that is an error by default.
  bool has_fatal_warnings = false;
  // A pragma turns on a warning that depends on comments.
  bool reads_comments = false;
  // The compiler may expand macros in a pragma, and the preprocessor alone does not.
  std::set<std::string> words_in_pragmas;

  // Takes in another pass of the same compile.
  void add(const Preprocessed& more);
};

// `compiler` is the one that will parse the source.
Preprocessed read_preprocessed(std::string_view text, const Roots& roots, Driver compiler);

// The text with another file name in each line marker.
std::string with_markers_renamed(std::string_view text,
                                 const std::function<std::string(std::string_view)>& rename);

// A source's code with its lines and columns, without the comments and the directives.
// With the preprocessed text, that settles every location in an object. Empty if there is no code.
std::string layout_of(std::string_view source);

// What the preprocessor printed under -v.
struct SearchReport {
  Words folders;         // also those that do not exist
  std::string messages;  // all else
};

// Parses the output of -v; nothing if it lists no search path.
std::optional<SearchReport> read_search_report(std::string_view text);

}  // namespace gpubuild::compiler
