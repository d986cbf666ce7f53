// The observers that show a run: the console, with one live status line on a terminal and plain
// lines anywhere else, and the log file.
#pragma once

#include <fstream>
#include <memory>

#include "gpubuild/base/os/system.hpp"
#include "gpubuild/driver/report/events.hpp"

namespace gpubuild::report {

std::unique_ptr<Observer> make_console(os::Channel channel, bool verbose);

// The full record of a run: every command and all its output.

class LogFile : public Observer {
public:
  // A log that cannot be written does not stop the build.
  explicit LogFile(const Path& file) : m_stream(file, std::ios::binary) {}

  void step_started(const StepId& step, const std::string& reason, const Words& argv) override;
  void output(const StepId& step, std::string_view line) override;
  void tick(const ActivityProbe& /*probe*/) override { m_stream.flush(); }
  void step_finished(const StepResult& result) override;
  void notice(const StepId& step, const Notice& notice) override;

private:
  std::ofstream m_stream;
};

}  // namespace gpubuild::report
