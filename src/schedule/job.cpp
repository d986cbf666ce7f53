#include "gpubuild/schedule/job.hpp"

#include "gpubuild/base/format.hpp"

namespace gpubuild::schedule {

std::string part_name(std::string_view object, std::string_view part) {
  return format("{} [{}]", object, part);
}

std::string object_in(std::string_view name) {
  return std::string(name.ends_with(']') ? name.substr(0, name.rfind(" [")) : name);
}

std::string part_in(std::string_view name) {
  return std::string(trim(name.substr(object_in(name).size()), " []"));
}

void CacheFigures::add(const CacheFigures& more) {
  hits += more.hits;
  misses += more.misses;
  bypassed += more.bypassed;
  audited += more.audited;
  misses_for_paths += more.misses_for_paths;
  remote_failed = remote_failed || more.remote_failed;
  for (const auto& [reason, count] : more.bypass_reasons) bypass_reasons[reason] += count;
}

}  // namespace gpubuild::schedule
