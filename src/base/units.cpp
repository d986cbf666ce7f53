#include "gpubuild/base/units.hpp"

#include <cmath>
#include <cstdlib>

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild {
namespace {

// Takes the next run of digits off the text; zero when none is left.
int64_t take_number(std::string_view& text) {
  while (!text.empty() && !is_digit(text.front())) text.remove_prefix(1);
  const size_t end = std::min(text.find_first_not_of("0123456789"), text.size());
  const int64_t number = parse_integer(text.substr(0, end)).value_or(0);
  text.remove_prefix(end);
  return number;
}

}  // namespace

std::optional<int64_t> parse_size(std::string_view text, int64_t bare_unit) {
  text = trim(text);
  const std::string number(text.substr(0, text.find_first_not_of("0123456789.")));
  char* end = nullptr;
  double bytes = std::strtod(number.c_str(), &end);
  if (number.empty() || *end != '\0') return std::nullopt;

  const std::string unit = lower(trim(text.substr(number.size())));
  if (unit.empty()) {
    bytes *= static_cast<double>(bare_unit);
  } else if (unit != "b") {
    const size_t power = std::string_view("kmgt").find(unit[0]);
    if (power == std::string_view::npos || !contains(Words{"", "b", "ib", "i"}, unit.substr(1))) {
      return std::nullopt;
    }
    bytes *= std::pow(1024.0, static_cast<double>(power + 1));
  }
  if (bytes > 1e18) return std::nullopt;
  return static_cast<int64_t>(bytes);
}

std::string format_size(int64_t bytes) {
  const auto in = [&](int64_t unit) {
    return static_cast<double>(bytes) / static_cast<double>(unit);
  };
  if (bytes >= k_gibibyte) return format("{:.1f} GiB", in(k_gibibyte));
  if (bytes >= k_mebibyte) return format("{:.0f} MiB", in(k_mebibyte));
  return format("{:.0f} KiB", in(k_kibibyte));
}

std::string format_duration(double seconds) {
  return seconds < 59.95 ? format("{:.1f}s", seconds) : format_whole_duration(seconds);
}

std::string format_whole_duration(double seconds) {
  const auto whole = std::llround(seconds);
  if (whole < 60) return format("{}s", whole);
  if (whole < 3600) return format("{}m{:02}s", whole / 60, whole % 60);
  return format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

int compare_versions(std::string_view a, std::string_view b) {
  while (!a.empty() || !b.empty()) {
    const int64_t left = take_number(a);
    const int64_t right = take_number(b);
    if (left != right) return left < right ? -1 : 1;
  }
  return 0;
}

std::string find_version(std::string_view text) {
  for (size_t at = 0; (at = text.find_first_of("0123456789", at)) != std::string_view::npos;) {
    const size_t end = std::min(text.find_first_not_of("0123456789.", at), text.size());
    const std::string_view number = trim(text.substr(at, end - at), ".");
    if (has_text(number, ".")) return std::string(number);
    at = end;
  }
  return {};
}

}  // namespace gpubuild
