#include "gpubuild/run/session.hpp"

#include "build_steps.hpp"
#include "configure_step.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/report/console.hpp"
#include "gpubuild/report/log_file.hpp"
#include "gpubuild/report/messages.hpp"
#include "gpubuild/report/unused_variables.hpp"
#include "gpubuild/settings/folder_checks.hpp"
#include "gpubuild/tree/built.hpp"
#include "gpubuild/tree/packages.hpp"
#include "gpubuild/tree/unfinished.hpp"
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
  Session(const settings::Settings& settings, os::Channel channel, report::Outcome& outcome)
      : m_settings(settings),
        m_build_dir(settings.configuration.build_dir),
        m_outcome(outcome),
        m_lock(lock_directory(m_build_dir)),
        m_log(outcome.log = tree::state_folder(m_build_dir) / "build.log"),
        m_console(report::make_console(channel, settings.work.verbose)),
        m_runner({m_console.get(), &m_log, &m_unused}, outcome.steps) {}

  void run(const Refresh& refresh) {
    for (const Notice& notice : m_settings.notices.all()) m_log.notice(notice);
    make_plan();
    for (const plan::Step& step : m_outcome.plan.steps) {
      if (step.name == "dependencies") m_runner.run(step);
    }
    if (m_settings.work.installs_dependencies()) {
      m_settings = refresh(m_settings.findings);
      make_plan();
    }
    const std::vector<plan::Step>& steps = m_outcome.plan.steps;
    for (const plan::Step* step = steps.data(); step->name != "configure"; ++step) {
      if (step->name != "dependencies") run_step(*step);
    }
    configure(*find_named(steps, "configure"), refresh);
    for (const auto* step = find_named(steps, "configure") + 1; step != steps.data() + steps.size();
         ++step)
      run_step(*step);
  }

private:
  void make_plan() {
    m_staleness = tree::assess(m_settings, os::environment());
    m_outcome.plan = plan::make_plan(m_settings, m_staleness);
  }

  void warn(const std::string& text) { m_runner.tell({Notice::Level::warning, text}); }

  void run_step(const plan::Step& step) {
    if (step.name == "distribute") return distribute(step);
    if (step.name == "build") return build(step);
    if (step.name == "install") return install(step);
    if (step.name == "package") return package(step);
    if (step.name == "test") m_outcome.test_results = m_build_dir / plan::k_junit_file;
    m_runner.run(step);
  }

  // The rest of the plan follows from what CMake has shown.
  void configure(const plan::Step& step, const Refresh& refresh) {
    if (step.skip.empty()) {
      run_configure_step(step, m_settings, refresh, m_runner, m_unused);
      m_configured = tree::read_configured(m_build_dir).value_or(tree::Configured());
      m_outcome.plan = plan::make_plan(m_settings, m_staleness);
      return;
    }
    m_runner.run(step);
    m_configured = tree::read_configured(m_build_dir).value_or(tree::Configured());
    if (m_configured.objection) raise_objection(*m_configured.objection, m_settings, m_runner);
  }

  // Make tidies up after an error or an interruption, so only being killed leaves the mark.
  void run_build_tool(const std::function<void()>& work) const {
    if (m_settings.configuration.generator.kind != settings::Generator::Kind::make) return work();
    const Path mark = tree::build_mark(m_build_dir);
    write_file(mark, "");
    try {
      work();
    } catch (const Error&) {
      remove_tree(mark);
      throw;
    }
    remove_tree(mark);
  }

  void distribute(const plan::Step& step) {
    const plan::Step& build = *find_named(m_outcome.plan.steps, "build");
    run_build_tool([&] { run_distribute_step(step, build, m_settings, m_runner, m_outcome); });
  }

  void build(const plan::Step& step) {
    if (m_settings.work.install) {
      m_destination = cmake::install_destination(m_build_dir, m_settings.configuration.destdir);
      if (const auto problem = settings::unwritable_destination(m_destination))
        throw Error(*problem);
    }
    try {
      run_build_tool([&] { run_build_step(step, m_settings, m_runner, m_outcome); });
    } catch (const Error&) {
      note_failed_build();
      throw;
    }
    m_outcome.libraries = m_configured.libraries;
    std::erase_if(m_outcome.libraries, [](const Path& file) { return !path_exists(file); });
    check_binaries();
  }

  void note_failed_build() const {
    try {
      tree::record_failed_build(m_build_dir, m_configured);
    } catch (const Error&) {
      // On a full disk, the build's own failure is the one to report.
    }
  }

  // What a generator or a nested project has made was not known before.
  void check_binaries() {
    auto built = tree::recall_built(m_build_dir, m_configured);
    if (!built) {
      const std::vector<tree::Verdict> verdicts = tree::verify(m_build_dir, m_configured);
      built = {tree::found_in(verdicts), tree::found_nowhere(verdicts, m_configured)};
      tree::record_built(m_build_dir, m_configured, *built);
      for (const tree::Verdict& verdict : verdicts) {
        if (!verdict.ok() && m_settings.toolchain.backend != host::Backend::cpu)
          warn(format("{} {}", verdict.file, verdict.describe()));
      }
    }
    m_outcome.gpu_was_asked_for = m_settings.goal.wishes.gpu;
    m_outcome.built_architectures = built->architectures;
    const bool is_whole = m_settings.work.targets.empty() && !m_configured.objection;
    if (built->lacking.empty() || !is_whole || m_settings.goal.wishes.targets.empty()) return;
    raise_objection(
        failure(format("what was built holds {}, and no code for {}",
                       join(built->architectures, " "), join(built->lacking, " ")),
                "a custom command or a nested project has a list of its own; `gpubuild verify` "
                "names the files"),
        m_settings, m_runner);
  }

  void install(plan::Step step) {
    // CMake compares times to the second, and would keep a file that was linked again, or left half
    // copied, within one.
    if (!tree::begin_install(m_build_dir)) step.command.env["CMAKE_INSTALL_ALWAYS"] = "1";
    m_runner.run(step);
    tree::finish_install(m_build_dir);
    m_outcome.installed_in = m_destination;
  }

  void package(plan::Step step) {
    const std::string request = join(step.command.argv, "\n") + join(step.after[0], "\n") +
                                lookup(os::environment(), "SOURCE_DATE_EPOCH") +
                                tree::source_commit(m_outcome.plan.source_dir);
    if (tree::packages_are_current(m_build_dir, request)) step.skip = "up to date";
    m_runner.run(step);
    if (step.skip.empty()) tree::record_packages(m_build_dir, request);
    m_outcome.packages = tree::current_packages(m_build_dir);
  }

  settings::Settings m_settings;
  Path m_build_dir;
  report::Outcome& m_outcome;
  os::FileLock m_lock;
  report::LogFile m_log;
  std::unique_ptr<report::Observer> m_console;
  report::UnusedVariables m_unused;
  Runner m_runner;
  Path m_destination;
  tree::Staleness m_staleness;
  tree::Configured m_configured;
};

}  // namespace

void run_session(const settings::Settings& settings, const Refresh& refresh, os::Channel channel,
                 report::Outcome& outcome) {
  Session session(settings, channel, outcome);
  try {
    session.run(refresh);
  } catch (const Error& error) {
    throw Error(error.exit_status(), format("{}\n  full log: {}", error.what(), outcome.log),
                error.hint(), error.place());
  }
}

}  // namespace gpubuild::run
