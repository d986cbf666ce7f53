// The value of an option or an expression.
#pragma once

#include <variant>

#include "gpubuild/base/text.hpp"

namespace gpubuild::preset {

class Value {
public:
  Value() = default;
  Value(bool flag) : m_data(flag) {}
  Value(int64_t number) : m_data(number) {}
  Value(std::string text) : m_data(std::move(text)) {}
  Value(const char* text) : m_data(std::string(text)) {}
  Value(Words list) : m_data(std::move(list)) {}

  bool is_flag() const { return std::holds_alternative<bool>(m_data); }
  bool is_number() const { return std::holds_alternative<int64_t>(m_data); }
  bool is_list() const { return std::holds_alternative<Words>(m_data); }

  // False, 0, "" and [] are false.
  bool is_true() const;
  // As CMake wants it: ON or OFF, and lists joined with ";".
  std::string text() const;
  // 0 unless it is a number.
  int64_t number() const;
  // A list as it is; anything else as a list of one item, or of none if it is false.
  Words list() const;

private:
  std::variant<std::string, bool, int64_t, Words> m_data;
};

}  // namespace gpubuild::preset
