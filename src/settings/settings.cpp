#include "gpubuild/settings/settings.hpp"

namespace gpubuild::settings {

Environment Configuration::environment_changes() const {
  Environment changes;
  for (const Variable& variable : environment) changes[variable.name] = variable.value;
  return changes;
}

Path Configuration::install_dir() const {
  const std::string prefix = value("CMAKE_INSTALL_PREFIX");
  return prefix.empty() ? prefix
                        : cmake::staged(destdir, absolute_from(build_dir, prefix).generic_string());
}

std::string Configuration::value(std::string_view name) const {
  const Variable* variable = find_named(variables, name);
  return variable != nullptr ? variable->value : "";
}

}  // namespace gpubuild::settings
