#include "gpubuild/tree/checks.hpp"

#include <set>

#include "gpubuild/launch/check.hpp"
#include "gpubuild/tree/ownership.hpp"

namespace gpubuild::tree {

// CMake's modules are known by the help texts that they give their entries.
Words check_results(const cmake::Cache& cache) {
  std::set<std::string> names;
  for (const cmake::CacheEntry& entry : cache) {
    if (entry.help.starts_with("Test ") || entry.help.starts_with("Have "))
      names.insert({entry.name, entry.name + "_COMPILED", entry.name + "_EXITCODE"});
    if (entry.help.starts_with("CHECK_TYPE_SIZE")) names.insert({entry.name, "HAVE_" + entry.name});
  }
  Words lines;
  for (const cmake::CacheEntry& entry : cache) {
    if (entry.type == "INTERNAL" && names.contains(entry.name))
      append(lines, {"//" + entry.help, format("{}:INTERNAL={}", entry.name, entry.value)});
  }
  return lines;
}

std::vector<Path> headers_read_by_checks(const Path& build_dir) {
  const Words names =
      split(read_file(state_folder(build_dir) / k_answers_folder / launch::k_checked_headers)
                .value_or(""),
            "\n");
  const std::set<Path> files(names.begin(), names.end());
  return {files.begin(), files.end()};
}

}  // namespace gpubuild::tree
