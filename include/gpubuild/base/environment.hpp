// Environment variables as a value, so that code which reads them can be given any.
#pragma once

#include <functional>
#include <map>

#include "gpubuild/base/text.hpp"

namespace gpubuild {

// Orders names by their upper-case form, as Windows requires of a child's environment.
struct CaselessOrder {
  using is_transparent = void;
  bool operator()(std::string_view a, std::string_view b) const {
    const auto capital = [](char c) {
      return static_cast<unsigned char>(c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
    };
    return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end(),
                                        [&](char x, char y) { return capital(x) < capital(y); });
  }
};

// How this system compares the names of variables. It is a type of its own, so that mixing up an
// Environment and a TextMap is a compile error on every system.
#ifdef _WIN32
struct VariableOrder : CaselessOrder {};
#else
struct VariableOrder : std::less<> {};
#endif

using Environment = std::map<std::string, std::string, VariableOrder>;
// A map for names whose case always counts, such as CMake's variables.
using TextMap = std::map<std::string, std::string, std::less<>>;

// The name's value; empty when it is not set.
template <typename Order>
std::string lookup(const std::map<std::string, std::string, Order>& map, std::string_view name) {
  const auto found = map.find(name);
  return found == map.end() ? std::string() : found->second;
}

// Whether `names` holds the variable's name, compared as this system does.
inline bool names_variable(const Words& names, std::string_view variable) {
  constexpr VariableOrder k_precedes{};
  return find_where(names, [&](std::string_view name) {
    return !k_precedes(name, variable) && !k_precedes(variable, name);
  });
}

template <typename Map = Environment>
Map overlaid(Map base, const Map& changes) {
  for (const auto& [name, value] : changes) base[name] = value;
  return base;
}

}  // namespace gpubuild
