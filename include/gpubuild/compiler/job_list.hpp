// What a compiler driver says that it will run: the output of -###, or of nvcc's --dryrun.
#pragma once

#include "gpubuild/base/environment.hpp"
#include "gpubuild/compiler/arguments.hpp"

namespace gpubuild::compiler {

using Jobs = std::vector<Words>;

enum class Driver { gcc, clang, nvcc };

struct JobList {
  Driver driver = Driver::gcc;
  std::string program;  // the driver that answered, behind any wrapper
  Jobs jobs;
  Environment environment;  // that nvcc gives its jobs
  Words configuration_files;
  std::string messages;  // the driver's own warnings
};

// Parses the driver's output; nothing if it is no job list, reports an error, or needs a shell.
std::optional<JobList> parse_job_list(std::string_view text);

// Whether the word is that file, alone or as the value of the bundler's option.
inline bool names_output(std::string_view word, const Path& file) {
  return (word.starts_with("-output") ? split_once(word, "=").second : word) == file.string();
}

// Changes the name of each file in `folder` that the jobs mention. `rename` gets the name within
// the folder and the number of other names that came before it, and returns the whole new path.
Jobs rename_temporaries(Jobs jobs, const Path& folder,
                        const std::function<std::string(std::string_view, size_t)>& rename);

}  // namespace gpubuild::compiler
