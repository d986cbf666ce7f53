// Reads what Ninja or Make prints. It learns which command failed, and leaves out what the tool
// says about the jobs that were cancelled after that, which look like failures to it.
#pragma once

#include <set>

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::driver {

class BuildOutput {
public:
  // Gets a file that the tool failed to make, and says whether that is the build's own failure.
  using Confirm = std::function<bool(const std::string& file)>;

  // `is_stopping`: jobs are being cancelled, perhaps for another build's failure.
  BuildOutput(Say say, Confirm confirm, std::function<bool()> is_stopping = {})
      : m_say(std::move(say)),
        m_confirm(std::move(confirm)),
        m_is_stopping(std::move(is_stopping)) {}

  void take(std::string_view line);
  // Passes on what is held back.
  void flush();

private:
  void look_for_failure(std::string_view line);
  bool expects_cancellations() const { return m_has_failed || (m_is_stopping && m_is_stopping()); }
  bool is_makes_echo(std::string_view line);

  Say m_say;
  Confirm m_confirm;
  std::function<bool()> m_is_stopping;
  bool m_has_failed = false;
  bool m_follows_echo = false;
  Words m_held;  // Ninja's progress line, "FAILED: " and the command, as far as they have come
  std::set<std::string> m_failed_folders;  // of Make's targets: "CMakeFiles/lib.dir"
  std::set<std::string> m_cancelled_folders;
};

}  // namespace gpubuild::driver
