#include "gpubuild/driver/report/known_errors.hpp"

#include "gpubuild/base/embedded.hpp"
#include "gpubuild/base/toml.hpp"

namespace gpubuild::report {

std::string known_fix(const Words& error, std::string_view output) {
  const std::string file = "toolchains/known-errors.toml";
  static const TomlNode k_known = parse_toml(embedded_file(file), file);
  // CMake breaks its lines anywhere.
  const std::string text = join(split(join(error, " ")), " ");
  const auto is_there = [&](const TomlNode& sign) {
    const Words parts = sign.strings();
    return !find_where(parts, [&](const std::string& part) { return !has_text(text, part); });
  };
  for (const TomlNode& entry : k_known.find("errors")->array()) {
    const TomlNode* nearby = entry.find("nearby");
    if (find_where(entry.find("signs")->array(), is_there) &&
        (nearby == nullptr || has_text(output, nearby->string())))
      return entry.find("fix")->string();
  }
  return {};
}

}  // namespace gpubuild::report
