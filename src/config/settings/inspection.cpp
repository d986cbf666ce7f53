#include "inspection.hpp"

#include "gpubuild/base/files.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/base/units.hpp"

namespace gpubuild::settings {
namespace {

// The word after NAME in `set(NAME 15)`, `#define NAME "1_81"` or `NAME=3`.
std::string value_in(const Path& file, const std::string& name) {
  const std::string text = read_file(file, 4 * k_mebibyte).value_or("");
  for (std::string_view line : lines(text)) {
    line = trim(line);
    if (!has_text(line, name) || line.starts_with("//") ||
        (line.starts_with('#') && !has_text(line, "define")))
      continue;
    const Words words = split(line, " \t()=\"");
    const auto found = std::find(words.begin(), words.end(), name);
    if (found != words.end() && found + 1 != words.end() && found - words.begin() <= 2)
      return found[1];
  }
  return {};
}

preset::Value inspect_files(const Path& source_dir, const std::string& function,
                            const Words& arguments, Diagnostics& diagnostics) {
  const auto absolute = [&](const std::string& name) { return absolute_from(source_dir, name); };
  if (function == "only") {
    try {
      return only_match(absolute(arguments[0])).generic_string();
    } catch (const Error& problem) {
      diagnostics.report(problem);
      return {};
    }
  }
  Words found;
  for (const std::string& pattern : split(arguments[0], ";")) {
    for (const Path& path : glob(absolute(pattern))) found.push_back(path.generic_string());
  }
  if (function == "glob") return found;
  if (function == "exists") return !found.empty();
  for (const std::string& file : found) {
    if (std::string value = value_in(file, arguments[1]); !value.empty()) return value;
  }
  return {};
}

}  // namespace

preset::Value inspect_host(host::Host& host, const Path& source_dir, const std::string& function,
                           const Words& arguments, bool may_run, Diagnostics& diagnostics) {
  host::Prober& prober = host.prober();
  if (function == "program")
    return arguments[0].empty() ? "" : prober.find(arguments[0]).generic_string();
  if (function != "output" && function != "version_of")
    return inspect_files(source_dir, function, arguments, diagnostics);

  if (arguments[0].empty()) return {};
  Words argv{arguments[0]};
  append(argv, function == "output" ? split(arguments[1], ";") : Words{"--version"});
  if (!may_run || host.is_saved()) {
    diagnostics.notices.warn(
        format("`{}` is run by a real build only, so what depends on it is not checked",
               shell_join(argv)));
    return function == "output" ? format("$({})", shell_join(argv)) : "";
  }
  const os::Captured result = prober.ask({argv});
  if (!result.exit.ok()) return {};
  return function == "output" ? std::string(trim(result.output)) : find_version(result.output);
}

}  // namespace gpubuild::settings
