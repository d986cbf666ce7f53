#include "gpubuild/run/session.hpp"

#include "gpubuild/os/file.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/report/console.hpp"
#include "gpubuild/report/log_file.hpp"
#include "gpubuild/report/messages.hpp"
#include "gpubuild/report/outcome.hpp"
#include "gpubuild/run/build_step.hpp"
#include "gpubuild/settings/readiness.hpp"
#include "gpubuild/tree/verify.hpp"

namespace gpubuild::run {
namespace {

os::FileLock lock_directory(const Path& build_dir) {
  make_folder(tree::state_folder(build_dir));
  return {
      tree::state_folder(build_dir) / "lock", [&] {
        report::print_notice({Notice::Level::note,
                              format("waiting for another gpubuild to finish in {}", build_dir)});
      }};
}

class Session {
public:
  Session(const settings::Settings& settings, bool json)
      : m_settings(settings),
        m_json(json),
        m_channel(json ? os::Channel::error : os::Channel::output),
        m_lock(lock_directory(settings.configuration.build_dir)),
        m_outcome{.plan = plan::make_plan(settings, tree::assess(settings, os::environment())),
                  .log = tree::state_folder(settings.configuration.build_dir) / "build.log"},
        m_log(m_outcome.log),
        m_console(report::make_console(m_channel, settings.work.verbose)),
        m_runner({m_console.get(), &m_log}) {}

  void run() {
    os::print(m_channel, report::opening_line(m_settings, m_channel));
    for (const Notice& notice : m_settings.notices.all()) m_log.notice(notice);
    try {
      for (const plan::Step& step : m_outcome.plan.steps) run_step(step);
    } catch (const Error& error) {
      conclude(error.exit_status());
      throw Error(error.exit_status(), format("{}\n  full log: {}", error.what(), m_outcome.log),
                  error.hint(), error.place());
    }
    conclude(0);
  }

private:
  void run_step(const plan::Step& step) {
    if (step.name == "configure" && step.skip.empty()) {
      configure(step);
    } else if (step.name == "build") {
      build(step);
    } else {
      m_runner.run(step);
    }
  }

  void configure(const plan::Step& step) {
    if (const auto problem = settings::empty_submodules(m_outcome.plan.source_dir)) {
      m_runner.tell({Notice::Level::warning, report::describe(*problem)});
    }
    const auto started = std::filesystem::file_time_type::clock::now();
    m_runner.run(step);
    tree::record_configure(m_settings, os::environment(), started);
  }

  void build(const plan::Step& step) {
    const bool has_device_code = m_settings.toolchain.backend != host::Backend::cpu;
    const auto configured =
        has_device_code ? tree::read_configured(m_outcome.plan.build_dir) : std::nullopt;
    const std::string before = configured ? tree::link_stamp(*configured) : "";
    run_build_step(step, m_settings, m_runner, m_outcome);
    // A project that ignores a new list links nothing again.
    const bool was_configured =
        m_runner.results().end()[-2].status == report::StepResult::Status::done;
    if (!configured || (!was_configured && tree::link_stamp(*configured) == before)) return;
    for (const tree::Verdict& verdict : tree::verify(*configured)) {
      if (!verdict.ok())
        m_runner.tell({Notice::Level::warning, format("{} {}", verdict.file, verdict.describe())});
    }
  }

  void conclude(int exit_status) {
    m_outcome.exit_status = exit_status;
    m_outcome.steps = m_runner.results();
    if (exit_status == 0) os::print(m_channel, report::summary(m_outcome, m_channel));
    if (m_json) os::print(os::Channel::output, report::outcome_json(m_outcome));
  }

  const settings::Settings& m_settings;
  bool m_json;
  os::Channel m_channel;
  os::FileLock m_lock;
  report::Outcome m_outcome;
  report::LogFile m_log;
  std::unique_ptr<report::Observer> m_console;
  Runner m_runner;
};

}  // namespace

void run_session(const settings::Settings& settings, bool json) {
  Session(settings, json).run();
}

}  // namespace gpubuild::run
