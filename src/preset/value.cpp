#include "gpubuild/preset/value.hpp"

namespace gpubuild::preset {

bool Value::is_true() const {
  if (is_flag()) return std::get<bool>(m_data);
  if (is_number()) return number() != 0;
  return is_list() ? !std::get<Words>(m_data).empty() : !std::get<std::string>(m_data).empty();
}

std::string Value::text() const {
  if (is_flag()) return is_true() ? "ON" : "OFF";
  if (is_number()) return std::to_string(number());
  return is_list() ? join(std::get<Words>(m_data), ";") : std::get<std::string>(m_data);
}

int64_t Value::number() const {
  return is_number() ? std::get<int64_t>(m_data) : 0;
}

Words Value::list() const {
  if (is_list()) return std::get<Words>(m_data);
  return is_true() ? Words{text()} : Words();
}

}  // namespace gpubuild::preset
