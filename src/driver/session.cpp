// The projects of a run go through three phases:
//
// 1. Each installs its dependencies, in turn.
// 2. Each is a task that waits until what it needs is staged, and then configures and builds. All
//    their commands take turns from the one scheduler. If a configure shows that the order was
//    wrong, they stop as after an error, and the phase begins again with what has been built.
// 3. Each tests, installs and packages, in turn.
//
// After an error no step and no job starts. With --keep-going, only what needs the failed member
// is left out.
#include "gpubuild/driver/session.hpp"

#include <list>

#include "gpubuild/base/os/system.hpp"
#include "gpubuild/builddir/tidy.hpp"
#include "gpubuild/compiler/context.hpp"
#include "gpubuild/driver/testing/results.hpp"
#include "project_run.hpp"

namespace gpubuild::driver {
namespace {

using options::Invocation;

// Each build costs a build tool and its waiting launchers.
constexpr size_t k_most_builds_at_once = 16;

struct Project {
  enum class Status { waiting, building, built, failed, stopped };

  Project(const Invocation& its_invocation, settings::Settings settings, const Services& services,
          const std::function<ProjectRun::Hooks(Project&)>& hooks)
      : invocation(its_invocation), run(std::move(settings), services, hooks(*this)) {}

  report::Outcome& outcome() { return run.outcome(); }
  const report::Outcome& outcome() const { return run.outcome(); }
  const std::string& name() const { return invocation.membership.name; }
  bool needs(const Project& other) const {
    return contains(invocation.membership.needs, other.name());
  }

  const Invocation& invocation;
  ProjectRun run;
  std::optional<os::FileLock> lock;
  Status status = Status::waiting;
  bool has_configured = false;  // in this run, however that ended
  bool lacks_package = false;
  std::optional<double> seconds_behind;
};

using Status = Project::Status;

class Session {
public:
  Session(stack::Stack& stack, const Resolve& resolve, Display& display, report::Outcome& outcome)
      : m_stack(stack), m_resolve(resolve), m_display(display), m_outcome(outcome) {
    m_services.is_on_terminal = display.is_on_terminal();
    m_services.server = [this]() -> schedule::Server& { return server(); };
  }

  void run() {
    gather_projects();
    if (m_order.empty()) return;
    for (const Project* project : m_order) {
      if (!project->run.settings().work.only_tests) m_display.announce(project->run.settings());
    }
    open();
    run_in_turn(Phase::prepare);
    for (build_all(); !m_change.empty() && !was_interrupted(); build_all()) arrange_again();
    run_in_turn(Phase::deliver);
    conclude();
  }

private:
  void gather_projects() {
    m_order.clear();
    for (const Invocation* member : m_stack.projects()) {
      Project* known =
          find_where(m_projects, [&](const Project& one) { return &one.invocation == member; });
      settings::Settings settings = resolved(*member);
      if (!settings.skip.empty() && !settings.work.only_tests)
        settings.notices.note("nothing is built: " + settings.skip);
      for (const Notice& notice : known == nullptr ? settings.notices.all() : std::vector<Notice>())
        tell(member->membership.name, notice);
      if (!settings.skip.empty()) continue;
      if (known == nullptr) {
        known = &m_projects.emplace_back(*member, std::move(settings), m_services,
                                         [this](Project& project) { return hooks_for(project); });
      } else {
        known->run.start_over(std::move(settings));
      }
      m_order.push_back(known);
    }
  }

  settings::Settings resolved(const Invocation& member) const {
    try {
      return m_resolve(member, std::nullopt);
    } catch (const Error& error) {
      throw stack::in_member(member, error);
    }
  }

  // What concerns the host is the same for every member, and is said once.
  void tell(const std::string& member, const Notice& notice) {
    if (m_told.insert(notice.text).second) m_display.tell(member, notice);
  }

  ProjectRun::Hooks hooks_for(Project& project) {
    const auto review = [&](const project::ConfigureResult& result) {
      project.has_configured = true;
      const stack::Review found = m_stack.review(project.invocation, result);
      project.lacks_package = found.lacks_package;
      if (found.change.empty()) return configure::Review{found.taken, found.warnings};
      m_change = found.change;
      stop();
      throw Stopped();
    };
    return {[&](const auto& findings) { return m_resolve(project.invocation, findings); }, review,
            [&] { return m_is_stopping; }, [&] { return seconds_behind(project); }};
  }

  os::FileLock lock(const Path& build_dir) {
    return lock_directory(build_dir, [&](const Notice& notice) { m_display.tell("", notice); });
  }

  void open() {
    m_home =
        m_stack.has_members() ? m_stack.home() : m_order[0]->run.settings().configuration.build_dir;
    m_lock = lock(m_home);
    const settings::Work& work = m_order[0]->run.settings().work;
    m_outcome.log = builddir::state_folder(m_home) /
                    (work.only_tests ? builddir::k_test_log_file : builddir::k_log_file);
    m_services.observers = m_display.open(m_home, m_outcome.log, work.verbose);
    const Notices notices = m_stack.note_members();
    for (const Notice& notice : notices.all()) tell("", notice);
    lock_projects();
  }

  void lock_projects() {
    for (Project* project : m_order) {
      const settings::Configuration& configuration = project->run.settings().configuration;
      const Path& build_dir = configuration.build_dir;
      if (!project->lock && build_dir != m_home) project->lock = lock(build_dir);
      // A preset's step may write there before CMake does.
      if (builddir::owner_of(build_dir).source_dir.empty())
        builddir::claim(build_dir, configuration.source_dir);
    }
  }

  void arrange_again() {
    tell("",
         {Notice::Level::note, format("{}, so that is built first", std::exchange(m_change, {}))});
    m_is_stopping = false;
    if (m_server) m_server->scheduler().set_stopping(false);
    m_stack.arrange();
    gather_projects();
    for (Project& project : m_projects) {
      project.status = Status::waiting;
      project.outcome().error.reset();
      project.seconds_behind.reset();
    }
    lock_projects();
  }

  // The strictest member's limits hold for all.
  schedule::Server& server() {
    if (m_server) return *m_server;
    settings::Scheduling limits = m_order[0]->run.settings().scheduling;
    for (const Project* project : m_order) {
      const settings::Scheduling& own = project->run.settings().scheduling;
      limits.cores = std::min(limits.cores, own.cores);
      if (own.memory) limits.memory = std::min(*own.memory, limits.memory.value_or(*own.memory));
    }
    return m_server.emplace(limits.cores, limits.memory);
  }

  // How many members may build at once. Without the scheduler only one may, or they would exceed
  // -j.
  size_t most_at_once() {
    const auto is_unscheduled = [](const Project* project) {
      const settings::Settings& settings = project->run.settings();
      return !settings.scheduling.enabled || settings.distribution ||
             settings.configuration.generator.kind == settings::Generator::Kind::other;
    };
    if (m_order.size() == 1 || find_where(m_order, is_unscheduled)) return 1;
    try {
      server();
    } catch (const Error&) {
      return 1;  // each build says why
    }
    return std::min(m_order.size(), k_most_builds_at_once);
  }

  // The expected time of the longest chain of members that wait for this one.
  double seconds_behind(Project& project) {
    constexpr double k_without_history = 600;
    if (project.seconds_behind) return *project.seconds_behind;
    double longest = 0;
    for (Project* user : m_order) {
      if (!user->needs(project)) continue;
      const settings::Scheduling& scheduling = user->run.settings().scheduling;
      const double own =
          build_seconds(schedule::read_history(scheduling.history_file), scheduling.cores);
      longest = std::max(longest, (own > 0 ? own : k_without_history) + seconds_behind(*user));
    }
    return project.seconds_behind.emplace(longest);
  }

  void build_all() {
    m_services.builds_at_once = static_cast<int>(most_at_once());
    if (m_order.size() == 1) return build(*m_order[0]);
    std::list<os::Task> tasks;
    for (Project* project : m_order) tasks.emplace_back([this, project] { build(*project); });
    os::wait_until(
        [&] { return std::all_of(tasks.begin(), tasks.end(), std::mem_fn(&os::Task::is_done)); });
  }

  bool needs_any(const Project& project, std::initializer_list<Status> statuses) const {
    return find_where(m_order, [&](const Project* other) {
      return contains(statuses, other->status) && project.needs(*other);
    });
  }

  bool may_begin(const Project& project) const {
    const auto is_building = [](const Project* other) { return other->status == Status::building; };
    return !needs_any(project, {Status::waiting, Status::building}) &&
           std::count_if(m_order.begin(), m_order.end(), is_building) < m_services.builds_at_once;
  }

  // Whether a member is about to show for the first time what it provides.
  bool is_first_configure_coming() const {
    return find_where(m_order, [&](const Project* other) {
      const bool is_next = other->status == Status::waiting && may_begin(*other);
      return !other->has_configured && other->outcome().steps.empty() &&
             (is_next || other->status == Status::building);
    });
  }

  void build(Project& project) {
    if (project.status != Status::waiting) return;
    attempt(project, [&] {
      os::wait_until([&] { return m_is_stopping || may_begin(project); });
      if (m_is_stopping || needs_any(project, {Status::failed, Status::stopped})) throw Stopped();
      project.status = Status::building;
      project.run.run(Phase::build);
      project.status = Status::built;
    });
  }

  void run_in_turn(Phase phase) {
    for (Project* project : m_order) {
      if (project->status == (phase == Phase::prepare ? Status::waiting : Status::built))
        attempt(*project, [&] { project->run.run(phase); });
    }
  }

  void attempt(Project& project, const std::function<void()>& work) {
    try {
      return work();
    } catch (const Stopped&) {
      project.status = Status::stopped;
      return;
    } catch (const std::exception& exception) {
      project.status = Status::failed;
      project.outcome().error = as_error(exception);
    }
    if (project.run.settings().work.keep_going && !was_interrupted()) return;
    try {
      if (project.lacks_package)
        os::wait_until([&] { return m_is_stopping || !is_first_configure_coming(); });
    } catch (const Error&) {
      // The run is ending anyway.
    }
    stop();
  }

  void stop() {
    m_is_stopping = true;
    if (!m_server) return;
    m_server->scheduler().set_stopping(true);
    m_server->advance();
  }

  bool was_interrupted() const {
    return find_where(
        m_projects, [](const Project& one) { return one.outcome().exit_status() > k_exit_signal; });
  }

  void sum_up() {
    if (!m_stack.has_members()) {
      m_order[0]->outcome().log = m_outcome.log;
      m_outcome = m_order[0]->outcome();
      return;
    }
    m_outcome.overview = {.preset = m_stack.top().preset.name,
                          .source_dir = m_stack.top().source_dir,
                          .build_dir = m_home};
    Words names;
    for (Project* project : m_order) {
      if (project->status == Status::stopped)
        project->outcome().unfinished =
            needs_any(*project, {Status::failed}) ? "blocked" : "stopped";
      m_outcome.add_member(project->outcome());
      names.push_back(project->name());
    }
    m_outcome.seconds = os::Seconds(std::chrono::steady_clock::now() - m_started).count();
    m_outcome.timeline.title = join(names, ", ");
    report::keep_timeline(m_outcome, m_home);
  }

  // A member may have no tests, but the workspace must have some.
  std::optional<Error> gather_test_results() {
    std::vector<testing::MemberResults> files;
    for (const Project* project : m_order) {
      if (const Path& file = project->outcome().test_results; !file.empty())
        files.push_back({project->name(), read_file(file).value_or("")});
    }
    if (files.empty() || !m_stack.has_members()) return std::nullopt;
    const std::string name(testing::k_results_file);
    // Under --with, m_home is the project's own directory, and its file is one of those to merge.
    if (m_stack.top().is_workspace)
      builddir::make_way_for_report(m_home, name, [&](const Notice& notice) { tell("", notice); });
    const testing::Results merged = testing::merge_results(files);
    write_file(m_outcome.test_results = m_home / name, merged.xml);
    builddir::note_report(m_home, name);
    if (merged.tests > 0) return std::nullopt;
    return failure("no member has a test to run", "build them with -c, or change the filter");
  }

  // The last error is thrown, so that one place decides how the run ends.
  void conclude() {
    sum_up();
    std::vector<Error> errors;
    Words unfinished;
    for (const Project* project : m_order) {
      if (project->status == Status::stopped) unfinished.push_back(project->name());
      if (const auto& error = project->outcome().error)
        errors.push_back(stack::in_member(project->invocation, *error));
    }
    if (const auto none = gather_test_results(); none && errors.empty()) errors.push_back(*none);
    if (errors.empty()) return;
    const auto is_interruption = [](const Error& error) {
      return error.exit_status() > k_exit_signal;
    };
    const Error last = was_interrupted() ? *find_where(errors, is_interruption) : errors.back();
    if (!was_interrupted()) errors.pop_back();
    for (const Error& error : errors) {
      if (!is_interruption(error)) m_display.complain(error);
    }
    throw Error(last.exit_status(),
                format("{}{}\n  full log: {}", last.what(),
                       unfinished.empty() ? "" : "\n  not finished: " + join(unfinished, ", "),
                       m_outcome.log),
                last.hint(), last.place());
  }

  stack::Stack& m_stack;
  const Resolve& m_resolve;
  Display& m_display;
  report::Outcome& m_outcome;
  std::chrono::steady_clock::time_point m_started = std::chrono::steady_clock::now();
  Path m_home;
  std::optional<os::FileLock> m_lock;
  std::set<std::string> m_told;
  Services m_services;
  std::list<Project> m_projects;
  std::vector<Project*> m_order;
  std::optional<schedule::Server> m_server;
  bool m_is_stopping = false;
  std::string m_change;  // why the order has to be found again
};

}  // namespace

os::FileLock lock_directory(const Path& build_dir, const std::function<void(const Notice&)>& tell) {
  const auto on_wait = [&] {
    const Path outer = lookup(os::environment(), compiler::k_context_variable);
    const auto context = compiler::parse_context(read_file(outer).value_or(""));
    if (context && context->build_dir == build_dir) {
      throw usage_error(
          format("the build in {} has started another gpubuild in the same directory", build_dir),
          "give the nested one a --build_dir of its own");
    }
    tell({Notice::Level::note, format("waiting for another gpubuild to finish in {}", build_dir)});
  };
  make_folder(builddir::state_folder(build_dir));
  return {builddir::state_folder(build_dir) / builddir::k_lock_file, on_wait};
}

void run_session(stack::Stack& stack, const Resolve& resolve, Display& display,
                 report::Outcome& outcome) {
  Session(stack, resolve, display, outcome).run();
}

}  // namespace gpubuild::driver
