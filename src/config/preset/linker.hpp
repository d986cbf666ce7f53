// Replaces the names in a layer by keys. That finds every unknown name, also in a rule that will
// never fire.
#pragma once

#include <functional>
#include <map>

#include "gpubuild/config/preset/preset.hpp"

namespace gpubuild::preset {

class Linker {
public:
  // The options may grow between calls of link.
  explicit Linker(const std::vector<Option>& options) : m_options(options) {}

  // Layers come weakest first, and each sees its own names and the earlier ones. The first declares
  // the build settings. A name that `is_optional` accepts need not exist: it is then always false.
  void link(Layer& layer, const std::function<bool(const std::string&)>& is_optional = {});

private:
  std::string key_to_read(const std::string& name) const;
  std::string key_to_set(const std::string& name) const;
  std::string own_key(const std::string& name) const;
  std::string unknown(const std::string& name, std::string_view what, const Words& known) const;
  Words settable_names() const;
  void link_expression(Expression& expression) const;
  void link_assignments(Assignments& assignments, bool sets_names) const;
  void check_comparison(const Expression& name, const Expression& other) const;

  const std::vector<Option>& m_options;
  Words m_values;
  Words m_build_settings;
  std::function<bool(const std::string&)> m_is_optional;
};

}  // namespace gpubuild::preset
