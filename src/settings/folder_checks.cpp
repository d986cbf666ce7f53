#include "gpubuild/settings/folder_checks.hpp"

#include "gpubuild/os/file.hpp"

namespace gpubuild::settings {

std::optional<Error> unwritable_destination(const Path& install_dir) {
  const Path existing = nearest_existing(install_dir);
  if (is_folder(existing) && os::is_writable(existing)) return std::nullopt;
  return host_error(format("cannot install into {}: {} {}", install_dir, existing,
                           is_folder(existing) ? "cannot be written to" : "is a file"),
                    "choose another place with --prefix or DESTDIR, or use --system-install");
}

std::optional<Error> empty_submodules(const Path& source_dir) {
  Words empty;
  const std::string text = read_file(source_dir / ".gitmodules").value_or("");
  for (const std::string_view line : lines(text)) {
    const auto [key, value] = split_once(line, "=");
    const std::string_view path = trim(value, " \t\"");
    if (trim(key) == "path" && list_folder(source_dir / path).empty()) empty.emplace_back(path);
  }
  if (empty.empty()) return std::nullopt;
  return host_error(format("empty git submodules: {}", join(empty, ", ")),
                    "git submodule update --init --recursive");
}

}  // namespace gpubuild::settings
