#include "gpubuild/run/session.hpp"

#include "build_steps.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/report/console.hpp"
#include "gpubuild/report/log_file.hpp"
#include "gpubuild/report/messages.hpp"
#include "gpubuild/report/unused_variables.hpp"
#include "gpubuild/settings/readiness.hpp"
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
      m_settings = refresh();
      make_plan();
    }
    for (const plan::Step& step : m_outcome.plan.steps) {
      if (step.name != "dependencies") run_step(step);
    }
  }

private:
  void make_plan() {
    m_outcome.plan = plan::make_plan(m_settings, tree::assess(m_settings, os::environment()));
  }
  void warn(const std::string& text) { m_runner.tell({Notice::Level::warning, text}); }

  void run_step(const plan::Step& step) {
    if (step.name == "configure" && step.skip.empty()) return configure(step);
    if (step.name == "distribute") return distribute(step);
    if (step.name == "build") return build(step);
    if (step.name == "install") return install(step);
    if (step.name == "package") return package(step);
    if (step.name == "test") m_outcome.test_results = m_build_dir / plan::k_junit_file;
    m_runner.run(step);
  }

  void configure(const plan::Step& step) {
    if (const auto problem = settings::empty_submodules(m_outcome.plan.source_dir))
      warn(report::describe(*problem));
    const auto started = std::filesystem::file_time_type::clock::now();
    m_runner.run(step);
    tree::record_configure(m_settings, os::environment(), started);
    m_was_configured = true;

    // CMake's own variables, and those that every ROCm driver passes, are often not read.
    Words unused = m_unused.names();
    std::erase_if(unused, [&](const std::string& name) {
      const settings::Variable* variable = find_named(m_settings.configuration.variables, name);
      return variable == nullptr || variable->origin.source == preset::Source::other ||
             contains(Words{"CMAKE", "CPACK", "ROCM", "GPUBUILD"}, split_once(name, "_").first);
    });
    if (!unused.empty()) {
      warn(format("the project does not read {}; the preset {} may not fit this version of it",
                  join(unused, ", "), m_settings.preset));
    }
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
    const auto configured = tree::read_configured(m_build_dir).value_or(tree::Configured());
    const std::string before = tree::link_stamp(configured);
    run_build_tool([&] { run_build_step(step, m_settings, m_runner, m_outcome); });
    m_outcome.libraries = configured.libraries;
    std::erase_if(m_outcome.libraries, [](const Path& file) { return !path_exists(file); });

    // A project that ignores a new list links nothing again.
    const bool has_changed = m_was_configured || tree::link_stamp(configured) != before;
    if (!has_changed || m_settings.toolchain.backend == host::Backend::cpu) return;
    for (const tree::Verdict& verdict : tree::verify(configured)) {
      if (!verdict.ok()) warn(format("{} {}", verdict.file, verdict.describe()));
    }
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
  bool m_was_configured = false;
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
