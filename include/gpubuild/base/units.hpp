// Sizes, durations and version numbers, as people write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpubuild {

inline constexpr int64_t k_kibibyte = 1024;
inline constexpr int64_t k_mebibyte = 1024 * k_kibibyte;
inline constexpr int64_t k_gibibyte = 1024 * k_mebibyte;

// "8G", "7.5 GiB" or "320MB" in bytes; every unit is a power of 1024. A bare number counts in
// `bare_unit`.
std::optional<int64_t> parse_size(std::string_view text, int64_t bare_unit);
std::string format_size(int64_t bytes);
// Durations such as "4.2s" and "1m05s". The second form has no fractions: "4s".
std::string format_duration(double seconds);
std::string format_whole_duration(double seconds);

// Compares as strcmp does. Numbers compare by value, and "1.2" equals "1.2.0".
int compare_versions(std::string_view a, std::string_view b);
// The first dotted number in the text, or nothing.
std::string find_version(std::string_view text);

}  // namespace gpubuild
