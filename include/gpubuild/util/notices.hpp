// What the user should hear about without the run being stopped.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace gpubuild {

// Takes one line of output, without its newline.
using Say = std::function<void(std::string_view line)>;

struct Notice {
  enum class Level { note, warning };
  Level level;
  std::string text;
};

class Notices {
public:
  void note(std::string text) { m_all.push_back({Notice::Level::note, std::move(text)}); }
  void warn(std::string text) { m_all.push_back({Notice::Level::warning, std::move(text)}); }
  void add(const Notices& more) { m_all.insert(m_all.end(), more.m_all.begin(), more.m_all.end()); }
  const std::vector<Notice>& all() const { return m_all; }

private:
  std::vector<Notice> m_all;
};

}  // namespace gpubuild
