#include "ninja_log.hpp"

#include <set>

#include "gpubuild/model/cmake/build_graph.hpp"

namespace gpubuild::builddir {
namespace {

// A line has the start and the end in milliseconds, a file time, the name and a hash.
std::string_view log_field(std::string_view line, int index) {
  while (index-- > 0) line = split_once(line, "\t").second;
  return split_once(line, "\t").first;
}

}  // namespace

TextMap read_ninja_log(const Path& build_dir) {
  TextMap entries;
  const std::string text = read_file(ninja_log(build_dir)).value_or("");
  for (const std::string_view line : lines(text)) entries[std::string(log_field(line, 3))] = line;
  entries.erase("");
  return entries;
}

double seconds_in(std::string_view log_line) {
  const auto time = [&](int index) {
    return parse_integer(log_field(log_line, index)).value_or(0);
  };
  return (static_cast<double>(time(1)) - static_cast<double>(time(0))) / 1000;
}

os::FileTime time_in(std::string_view log_line) {
  return os::FileTime(std::chrono::nanoseconds(parse_integer(log_field(log_line, 2)).value_or(0)));
}

void outdate(const Path& build_dir, const std::vector<Path>& outputs) {
  if (outputs.empty()) return;
  if (!is_file(build_dir / "build.ninja")) {
    for (const Path& output : outputs) os::set_modified(output, os::k_long_ago);
    return;
  }
  // A file's own time would not do: for a custom command, Ninja goes by the one in its log.
  std::set<std::string, std::less<>> names;
  for (const Path& output : outputs) names.insert(cmake::name_in_graph(build_dir, output));
  const std::string text = read_file(ninja_log(build_dir)).value_or("");
  std::string kept;
  for (const std::string_view line : lines(text)) {
    if (!names.contains(log_field(line, 3))) kept.append(line) += '\n';
  }
  if (kept != text) write_file(ninja_log(build_dir), kept);
}

}  // namespace gpubuild::builddir
