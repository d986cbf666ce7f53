// The cache's keys, as pure functions of what goes into a compile.
//
// A result key names what some jobs make. It has their words, the contents of their programs and of
// the files that their words name, the variables that those programs read, and the preprocessed
// text of every pass. Where the text is not known to settle the result, it has the files and the
// checkout's place too.
//
// A manifest key has all that is known before anything is preprocessed. Under it lie the lists of
// files that have led to a result key.
#pragma once

#include "gpubuild/compiler/command.hpp"
#include "gpubuild/compiler/job_list.hpp"
#include "gpubuild/compiler/roots.hpp"

namespace gpubuild::compiler {

struct KeyParts {
  Jobs jobs;            // from jobs_for_key
  Words tools;          // digests of the programs, and of the files that the jobs name
  Words variables;      // from variables_for_key
  std::string setting;  // of ccache, if it is meant to tell results apart
  std::string wrapper_environment;
  std::string text;     // of every pass, and the preprocessor's messages
  Words intermediates;  // digests of what earlier jobs made
  Words files;          // names and digests
  std::string place;
};

// A manifest key never equals a result key, nor any key of another format version.
std::string manifest_key(const KeyParts& parts);
std::string result_key(const KeyParts& parts);

// Whether a key has the preprocessor's options and variables. It needs them only if it lacks their
// effect, the preprocessed text.
enum class Preprocessing { included, left_out };

// The jobs without the names that do not reach the result: the intermediate files in `folder`, the
// object and the roots. A root stays in a prefix map unless the paths are portable.
enum class Paths { real, portable };
Jobs jobs_for_key(const Jobs& jobs, const Roots& roots, const Path& folder, const Path& object,
                  Paths paths = Paths::real);
Jobs without_preprocessor_options(Jobs jobs);
// The words that may name a file which the jobs read, other than the source and intermediate files.
Words named_files(const Jobs& jobs, const Path& source, const Path& folder);

// The variables that a compiler's passes read. Those that its driver reads show in the job list.
Words variables_for_key(const Environment& environment, const Roots& roots,
                        Preprocessing preprocessing);
// A digest of all variables but those that differ for each run, for a wrapper that may read any.
std::string whole_environment(const Environment& environment, const Roots& roots);

// The number that tells a GPU object from all others of a link. Like clang's own, it follows from
// the source's path and the arguments; but not from the list of GPUs or the checkout's place, so
// that the project's name has to tell two projects apart.
std::string unit_id(const Command& command, const Roots& roots, const Path& cwd,
                    const std::string& project);

}  // namespace gpubuild::compiler
