#include "gpubuild/report/console.hpp"

#include "gpubuild/os/system.hpp"
#include "gpubuild/report/messages.hpp"
#include "gpubuild/report/tool_output.hpp"

namespace gpubuild::report {
namespace {

class PlainConsole : public Observer {
public:
  explicit PlainConsole(os::Channel channel) : m_channel(channel) {}

  void step_started(const plan::Step& step) override {
    m_pending += format(
        "{}{}\n", paint(m_channel, Colour::bold, "==> " + step.name),
        step.reason.empty() ? "" : paint(m_channel, Colour::dim, format(" ({})", step.reason)));
    tick();
  }

  void output(std::string_view line) override {
    const auto diagnostic = has_text(line, "\x1b") ? std::nullopt : parse_diagnostic(line);
    if (diagnostic) {
      const auto at = static_cast<size_t>(diagnostic->keyword.data() - line.data());
      m_pending += paint(m_channel, Colour::bold, line.substr(0, at));
      m_pending += paint(m_channel, diagnostic->is_error ? Colour::red : Colour::yellow,
                         diagnostic->keyword);
      line.remove_prefix(at + diagnostic->keyword.size());
    }
    m_pending.append(line) += '\n';
  }

  void tick() override { os::print(m_channel, std::exchange(m_pending, {})); }
  void step_finished(const StepResult& /*result*/) override { tick(); }

  void notice(const Notice& notice) override {
    PlainConsole::tick();
    print_notice(notice);
  }

protected:
  os::Channel m_channel;
  std::string m_pending;
};

class LiveConsole : public PlainConsole {
public:
  using PlainConsole::PlainConsole;

  void output(std::string_view line) override {
    if (parse_progress(line) || line.starts_with("-- Up-to-date: ")) {
      m_status = line;
    } else {
      PlainConsole::output(line);
    }
  }

  void tick() override {
    const auto width = static_cast<size_t>(os::terminal_width(m_channel) - 1);
    draw(strip_escapes(m_status).substr(0, width));
  }

  void step_finished(const StepResult& /*result*/) override {
    m_status.clear();
    draw("");
  }

  void notice(const Notice& notice) override {
    draw("");
    print_notice(notice);
  }

private:
  void draw(const std::string& status) {
    if (m_pending.empty() && status == m_drawn) return;
    os::print(m_channel, format("{}{}{}", m_drawn.empty() ? "" : "\r\x1b[K",
                                std::exchange(m_pending, {}), status));
    m_drawn = status;
  }

  std::string m_status;
  std::string m_drawn;
};

}  // namespace

std::unique_ptr<Observer> make_console(os::Channel channel, bool verbose) {
  if (!verbose && os::is_terminal(channel) && lookup(os::environment(), "TERM") != "dumb") {
    return std::make_unique<LiveConsole>(channel);
  }
  return std::make_unique<PlainConsole>(channel);
}

}  // namespace gpubuild::report
