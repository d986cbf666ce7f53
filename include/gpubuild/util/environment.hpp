// Environment variables as a value, so that code which reads them can be given any.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace gpubuild {

using Environment = std::map<std::string, std::string, std::less<>>;

// The variable's value; empty when it is not set.
inline std::string lookup(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found == environment.end() ? std::string() : found->second;
}

inline Environment overlaid(Environment base, const Environment& changes) {
  for (const auto& [name, value] : changes) base[name] = value;
  return base;
}

}  // namespace gpubuild
