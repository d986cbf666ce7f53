// Collects the variables that CMake reports as given but never read.
#pragma once

#include "gpubuild/report/events.hpp"

namespace gpubuild::report {

class UnusedVariables : public Observer {
public:
  void output(std::string_view line) override {
    if (m_is_listing && line.starts_with("    ")) {
      m_names.emplace_back(trim(line));
    } else if (!trim(line).empty()) {
      m_is_listing = has_text(line, "Manually-specified variables were not used");
    }
  }

  const Words& names() const { return m_names; }
  void clear() { m_names.clear(); }

private:
  bool m_is_listing = false;
  Words m_names;
};

}  // namespace gpubuild::report
