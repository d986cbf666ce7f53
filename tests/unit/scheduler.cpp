#include "gpubuild/schedule/scheduler.hpp"

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/units.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

using namespace schedule;

struct Work {
  JobSpec spec;
  double seconds = 1;
  int64_t bytes = 1;
  std::vector<size_t> after;
  std::optional<size_t> inside;  // the custom command whose nested build it belongs to
  bool takes_lock = false;       // a custom command holds it for all its time
  bool fails = false;

  enum class Stage { unborn, waiting, running, done, cancelled };
  Stage stage = Stage::unborn;
  JobId id = 0;
  int threads = 1;
  double worked = 0;
  double cpu_seconds = 0;
  bool was_killed = false;
};

using Stage = Work::Stage;

// A build tool, its launchers and a machine. A job's process is its index and 2.
class World : public Machine {
public:
  World(Capacity limits, BuildSetup build) : capacity(limits), setup(std::move(build)) {}

  Capacity capacity;
  BuildSetup setup;
  std::vector<Work> jobs;
  double time = 0;
  int most_cores = 0;
  int64_t most_bytes = 0;  // while several jobs were working
  int starts = 0;
  std::function<void()> on_tick = [] {};

  Work& add(Work work) {
    work.spec.process = std::ssize(jobs) + 2;
    work.spec.name = format("job{}", jobs.size());
    return jobs.emplace_back(work);
  }

  size_t count(Stage stage) const {
    return static_cast<size_t>(std::ranges::count(jobs, stage, &Work::stage));
  }

  Timeline run() {
    for (Work& job : jobs) job.stage = Stage::unborn;
    most_bytes = most_cores = starts = 0;
    m_has_failed = false;
    Scheduler scheduler(capacity.cores, *this);
    scheduler.begin_build(setup);
    const double deadline = time + 5000;
    do {
      REQUIRE_MESSAGE(time < deadline, "the build hangs");
      time += k_tick;
      on_tick();
      for (size_t at = 0; at < jobs.size(); ++at) work_on(at, scheduler);
      for (size_t at = 0; at < jobs.size(); ++at) submit_if_ready(at, scheduler);
      scheduler.advance();
      take_stock();
    } while (count(Stage::waiting) + count(Stage::running) > 0);
    return scheduler.finish_build(setup.build_dir, !m_has_failed);
  }

  double seconds() override { return time; }
  void exclusively(const std::function<void()>& decide) override { decide(); }
  Budget budget(int64_t /*used*/) override { return {capacity.bytes}; }
  void publish(Claim /*claim*/) override {}
  os::Usage usage(const JobSpec& spec, const std::set<os::ProcessId>& /*others*/) override {
    return {bytes_of(of(spec.process)), of(spec.process).cpu_seconds};
  }
  os::ProcessId parent_of(os::ProcessId process) override {
    return of(process).inside ? jobs[*of(process).inside].spec.process : 0;
  }
  bool is_running(os::ProcessId process) override { return of(process).stage == Stage::running; }
  void kill_below(os::ProcessId process) override { of(process).was_killed = true; }

private:
  static constexpr double k_tick = 0.11;

  Work& of(os::ProcessId process) { return jobs.at(static_cast<size_t>(process - 2)); }

  // It grows during the first half of its time.
  static int64_t bytes_of(const Work& job) {
    if (job.stage != Stage::running) return 0;
    return static_cast<int64_t>(static_cast<double>(job.bytes * job.threads) *
                                std::min(1.0, 2 * job.worked / job.seconds));
  }

  bool is_locked_out(size_t at) const { return jobs[at].takes_lock && m_lock_holder != at; }

  bool awaits_nested_build(size_t at) const {
    return find_where(
        jobs, [&](const Work& job) { return job.inside == at && job.stage != Stage::done; });
  }

  bool is_working(size_t at) const {
    return jobs[at].stage == Stage::running && !is_locked_out(at) && !awaits_nested_build(at);
  }

  void submit_if_ready(size_t at, Scheduler& scheduler) {
    Work& job = jobs[at];
    const bool has_its_tool =
        job.inside ? jobs[*job.inside].stage == Stage::running && !is_locked_out(*job.inside)
                   : !m_has_failed;
    if (job.stage != Stage::unborn || !has_its_tool) return;
    // The build tool starts a command only when its inputs are made.
    for (const size_t earlier : job.after) {
      if (jobs[earlier].stage != Stage::done) return;
    }
    job.stage = Stage::waiting;
    job.id = scheduler.submit(job.spec, [this, &job](JobId, Order order) {
      if (order.kind == Order::Kind::over) job.stage = Stage::done;
      if (order.kind == Order::Kind::cancel) job.stage = Stage::cancelled;
      if (order.kind != Order::Kind::run) return;
      ++starts;
      job.stage = Stage::running;
      job.threads = order.threads;
      job.worked = 0;
      job.was_killed = false;
    });
  }

  void work_on(size_t at, Scheduler& scheduler) {
    Work& job = jobs[at];
    if (job.stage == Stage::running && job.takes_lock && !m_lock_holder) m_lock_holder = at;
    if (!is_working(at)) return;
    job.worked += k_tick * job.threads;
    job.cpu_seconds += k_tick;
    if (job.worked < job.seconds && !job.was_killed) return;

    if (m_lock_holder == at) m_lock_holder.reset();
    const bool is_seen_to_fail = job.was_killed || (job.fails && job.spec.role != Role::custom);
    job.stage = Stage::waiting;
    scheduler.end(
        job.id, {is_seen_to_fail ? Ending::failed : Ending::done, job.was_killed ? 0 : job.bytes});
    if (!job.fails || job.stage != Stage::done) return;
    REQUIRE(scheduler.confirm_failure(setup.build_dir, job.spec.name));
    m_has_failed = !setup.keeps_going;
  }

  void take_stock() {
    int working = 0;
    int cores = 0;
    int64_t bytes = 0;
    for (size_t at = 0; at < jobs.size(); ++at) {
      if (!is_working(at) || jobs[at].was_killed) continue;
      ++working;
      cores += jobs[at].threads;
      bytes += bytes_of(jobs[at]);
    }
    if (working < 2) return;
    most_cores = std::max(most_cores, cores);
    most_bytes = std::max(most_bytes, bytes);
  }

  std::optional<size_t> m_lock_holder;
  bool m_has_failed = false;
};

void add_random_graph(World& world, std::mt19937& random, bool has_locks) {
  std::vector<size_t> top_level;
  const auto random_work = [&](Role role) {
    Work work{{.role = role},
              1 + static_cast<double>(random() % 40) / 8,
              static_cast<int64_t>(1 + (random() % 8 == 0 ? random() % 1500 : random() % 60))};
    if (role == Role::compile && random() % 4 == 0) work.spec.most_threads = 4;
    return work;
  };
  for (int left = 25; left > 0; --left) {
    const Role role = random() % 3 != 0   ? Role::compile
                      : random() % 2 != 0 ? Role::link
                                          : Role::custom;
    Work work = random_work(role);
    for (auto edges = random() % 3; edges > 0 && !top_level.empty(); --edges)
      work.after.push_back(top_level[random() % top_level.size()]);
    const bool nests = role == Role::custom && random() % 3 != 0;
    if (nests) work = {work.spec, 0.1, 1, work.after, {}, has_locks};
    top_level.push_back(world.jobs.size());
    world.add(work);
    for (auto inner = nests ? 1 + random() % 4 : 0; inner > 0; --inner)
      world.add(random_work(Role::compile)).inside = top_level.back();
  }
}

}  // namespace

TEST_CASE("any graph of jobs finishes, inside the cores, and once it is known inside the budget") {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const os::PrivateFolder folder;
    World world({static_cast<int>(1 + random() % 8), 1000}, {"/b", folder.path() / "h/history"});
    add_random_graph(world, random, false);
    for (const bool has_history : {false, true}) {
      const Timeline timeline = world.run();
      REQUIRE(world.count(Stage::done) == world.jobs.size());
      CHECK(world.most_cores <= world.capacity.cores);
      if (!has_history) continue;
      CHECK(world.most_bytes <= world.capacity.bytes);
      CHECK(timeline.count(Ending::stopped) <= 1);
    }
  }
}

TEST_CASE("any graph finishes although its nested builds wait for one lock") {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    World world({static_cast<int>(1 + random() % 3), 1000}, {"/b"});
    add_random_graph(world, random, true);
    world.run();
    CHECK(world.count(Stage::done) == world.jobs.size());
  }
}

TEST_CASE("compiles without history stay inside the budget") {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    World world({8, 1000}, {"/b"});
    for (int left = 30; left > 0; --left)
      world.add({{}, 8, static_cast<int64_t>(1 + random() % (left % 4 == 0 ? 700 : 50))});
    world.run();
    CHECK(world.count(Stage::done) == 30);
    CHECK(world.most_bytes <= 1000);
  }
}

TEST_CASE("after the first error no job starts, unless the build keeps going") {
  for (const Role role : {Role::compile, Role::link, Role::custom}) {
    const os::PrivateFolder folder;
    World world({2, 1000}, {"/b", folder.path() / "h/history"});
    world.add({.spec = {.role = role, .size_hint = 1}, .fails = true});
    for (int left = 20; left > 0; --left) world.add({.seconds = 3});
    CHECK(world.run().count(Ending::failed) == 1);
    CHECK(world.starts == 2);
    CHECK(world.count(Stage::cancelled) == 19);
    CHECK_FALSE(read_history(world.setup.history_file).contains("job0"));

    world.setup.keeps_going = true;
    world.run();
    CHECK(world.count(Stage::done) == 21);
  }
}

TEST_CASE("the time that gpubuild was suspended, as by Ctrl-Z, is not learned") {
  const os::PrivateFolder folder;
  World world({1, 1000}, {"/b", folder.path() / "h/history"});
  world.add({.seconds = 4});
  world.on_tick = [&] { world.time += world.time > 1 && world.time < 2 ? 600 : 0; };
  world.run();
  CHECK(read_history(world.setup.history_file).at("job0").seconds ==
        doctest::Approx(4).epsilon(0.1));

  // Under Ninja the job goes on meanwhile, and so seems shorter than it is.
  world.on_tick = [&] {
    Work& job = world.jobs[0];
    if (job.stage != Stage::running || job.worked < 1) return;
    world.time += 600;
    job.worked = job.seconds;
  };
  world.run();
  CHECK(read_history(world.setup.history_file).at("job0").seconds ==
        doctest::Approx(4).epsilon(0.1));
}

TEST_CASE("the budget follows the machine, and two builds share it") {
  const os::PrivateFolder folder;
  int64_t available = 10 * k_gibibyte;
  const auto setup = [&](const char* name, std::optional<int64_t> asked = {}) {
    return MemoryBudget::Setup{asked, [&] { return available; }, folder.path() / name};
  };
  MemoryBudget first(setup("first"));
  MemoryBudget second(setup("second"));
  MemoryBudget modest(setup("modest", 2 * k_gibibyte));
  CHECK(first.budget(0, 0).bytes == 9 * k_gibibyte);
  first.publish({k_gibibyte, 6 * k_gibibyte}, 0);
  CHECK(second.budget(0, 1).bytes == 8 * k_gibibyte);
  CHECK(second.budget(0, 1).promised_elsewhere == 5 * k_gibibyte);
  CHECK(modest.budget(0, 1).bytes == 2 * k_gibibyte);
  CHECK(modest.budget(0, 1).promised_elsewhere == 0);
  CHECK_MESSAGE(second.budget(0, 60).promised_elsewhere == 0, "a claim lapses");

  available = k_gibibyte;
  CHECK(modest.budget(0, 61).bytes == 768 * k_mebibyte);
  CHECK(first.budget(4 * k_gibibyte, 61).bytes == 4608 * k_mebibyte);
  available = 10 * k_gibibyte;
  CHECK(first.budget(4 * k_gibibyte, 62).bytes == 9 * k_gibibyte);
}

TEST_CASE("a build decides under a lock, and goes on if another never gives that up") {
  const os::PrivateFolder folder;
  const auto setup = [&](const char* name) {
    return MemoryBudget::Setup{{}, [] { return k_gibibyte; }, folder.path() / name};
  };
  MemoryBudget suspended(setup("suspended"));
  MemoryBudget other(setup("other"));
  bool has_decided = false;
  suspended.exclusively([&] {
    CHECK_FALSE(os::FileLock::try_lock(folder.path() / "lock"));
    other.exclusively([&] { has_decided = true; });
  });
  CHECK(has_decided);
  CHECK(os::FileLock::try_lock(folder.path() / "lock"));
}

}  // namespace gpubuild::test
