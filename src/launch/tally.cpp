#include "gpubuild/launch/tally.hpp"

#include <algorithm>

#include "gpubuild/os/file.hpp"

namespace gpubuild::launch {

void Tally::clear() const {
  remove_tree(m_file);
  remove_tree(failure_marker());
}

void Tally::add(CacheResult result) const {
  if (!m_file.empty() && result != CacheResult::not_asked)
    os::append_to_file(m_file, std::string(1, static_cast<char>(result)));
}

int64_t Tally::count(CacheResult result) const {
  const std::string results = read_file(m_file).value_or("");
  return std::count(results.begin(), results.end(), static_cast<char>(result));
}

void Tally::add_remote_failure() const {
  if (!m_file.empty()) os::append_to_file(failure_marker(), "");
}

bool Tally::has_remote_failure() const {
  return !m_file.empty() && path_exists(failure_marker());
}

}  // namespace gpubuild::launch
