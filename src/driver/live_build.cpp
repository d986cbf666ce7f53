#include "live_build.hpp"

#include "gpubuild/base/json.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/configure/hidden_variables.hpp"
#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/cmake/ninja_files.hpp"
#include "gpubuild/model/host/limits.hpp"
#include "gpubuild/schedule/protocol.hpp"
#include "step_commands.hpp"

namespace gpubuild::driver {
namespace {

using Tool = settings::Generator::Kind;

Tool tool_of(const settings::Settings& settings) {
  return settings.configuration.generator.kind;
}

// The build tool's -j. Jobs that wait beside the running ones find the long ones earlier, but each
// costs a descriptor and a few processes. Make runs CMake twice for each job before it waits, so it
// gets fewer; and none beside a single core, because it gives its input to only one job at a time.
// `builds` may run at once, and share what there is.
int build_width(const settings::Settings& settings, int64_t builds) {
  constexpr int64_t k_processes_per_waiting_job = 4;
  constexpr int64_t k_processes_per_running_job = 12;
  constexpr int64_t k_descriptors_for_other_uses = 40;
  const int64_t cores = settings.scheduling.cores;
  const int64_t ahead = tool_of(settings) == Tool::ninja
                            ? std::clamp<int64_t>(384 / builds, 32, 192)
                        : cores == 1 ? 0
                                     : 32;
  const int64_t wanted = builds * (cores + ahead) - cores;
  const int64_t for_running = (cores + builds) * k_processes_per_running_job;
  const int64_t processes =
      host::spare_processes(os::environment(), for_running + wanted * k_processes_per_waiting_job);
  const int64_t for_others = k_descriptors_for_other_uses + 6 * cores + 4 * (builds - 1);
  const int64_t waiting =
      std::max<int64_t>(0, std::min((processes - for_running) / k_processes_per_waiting_job,
                                    os::descriptor_limit(for_others + wanted) - for_others));
  return static_cast<int>(std::max<int64_t>(1, (cores + waiting) / builds));
}

// Whether MAKEFLAGS has -k or -i, as in "k" or "-i -j4".
bool make_goes_on_after_errors(const Environment& environment) {
  const Words words = split(lookup(environment, "MAKEFLAGS"));
  return find_where(words, [](const std::string& word) {
    const bool are_switches = word.find_first_not_of("-BdeiknrRsSw") == std::string::npos;
    return word == "--keep-going" || word == "--ignore-errors" ||
           (are_switches && word.find_first_of("ik") != std::string::npos);
  });
}

// Machine code and PTX for one processor come from one pass of the compiler.
Words processor_of_each_pass(const gpu::Targets& targets) {
  gpu::Targets passes;
  Words processors;
  for (gpu::Target target : targets) {
    target.ptx = false;
    if (contains(passes, target)) continue;
    passes.push_back(target);
    processors.push_back(target.processor);
  }
  return processors;
}

// The timeline is on the steady clock, and files get their times from the system's, a tick late.
std::vector<builddir::Run> runs_of(schedule::Role role, const schedule::Timeline& timeline) {
  const double tick = role == schedule::Role::custom ? 0.02 : 0;  // only their files are dated
  const os::FileTime now = std::chrono::system_clock::now();
  const os::Seconds steady_now = std::chrono::steady_clock::now().time_since_epoch();
  const auto file_time = [&](double seconds) {
    const os::Seconds ago = steady_now - os::Seconds(timeline.began + seconds);
    return now - std::chrono::duration_cast<std::chrono::nanoseconds>(ago);
  };
  std::vector<builddir::Run> runs;
  for (const schedule::Span& span : timeline.spans) {
    if (span.role == role)
      runs.push_back(
          {span.name, file_time(span.start - tick), file_time(span.start + span.seconds)});
  }
  return runs;
}

}  // namespace

LiveBuild::LiveBuild(const settings::Settings& settings, Execution& execution,
                     const Path& deferral_folder)
    : m_settings(settings),
      m_execution(execution),
      m_context(planned_context(settings)),
      m_context_file(compiler::context_file(m_context.build_dir)),
      m_sccache_totals(sccache_totals()),
      m_cache_stamp(cache_stamp()),
      m_is_whole(settings.work.targets.empty() && settings.work.builds_targets()) {
  const bool keeps_going = settings.work.keep_going || !deferral_folder.empty();
  const auto state = builddir::read_state(m_context.build_dir);
  if (state->configured) m_context.project = state->configured->project;
  m_context.deferral_folder = deferral_folder;
  m_context.cores = settings.scheduling.cores;
  connect(keeps_going);
  m_context.run_folder = m_context.socket_file.parent_path();
  if (!m_context.run_folder.empty())
    m_context.log_file = m_context.run_folder / (digest(m_context.build_dir.string()) + ".log");
  const int jobs = scheduler() != nullptr
                       ? build_width(settings, execution.services().builds_at_once)
                       : settings.jobs;
  m_command = with_credentials(build_command(settings, jobs, keeps_going), settings);
  m_command.env[compiler::k_context_variable] = m_context_file.string();
  if (scheduler() != nullptr) put_under_scheduler();

  const Environment environment = os::environment_of(m_command);
  // On a terminal the build tool would draw a progress line of its own.
  if (execution.services().is_on_terminal && environment.contains("TERM")) {
    m_context.restored["TERM"] = environment.at("TERM");
    m_command.env["TERM"] = "dumb";
  }
  write_file(m_context_file, context_text(m_context));
  builddir::begin_build(m_context.build_dir);
  // Only the scheduler knows when each generator ran.
  if (scheduler() == nullptr) return;
  const Words folders = builddir::folders_for_generators(m_context.build_dir, m_is_whole);
  if (folders.empty()) return;
  m_watch.emplace(folders);
  poll_watch();
}

// The polls date the reads, which tells one generator's from the next one's.
void LiveBuild::poll_watch() {
  constexpr os::Seconds k_between_polls{0.005};
  if (!m_watch) return;
  m_watch->poll();
  m_watch_timer.start(k_between_polls);
}

void LiveBuild::connect(bool keeps_going) {
  const settings::Settings& settings = m_settings;
  const auto do_without_turns = [&](const std::string& reason) {
    if (!std::exchange(m_context.takes_turns, false)) return;
    m_execution.warn(
        format("building with a plain -j{}, without the scheduler: {}", settings.jobs, reason));
  };
  if (m_context.socket_file = compiler::outer_scheduler(); !m_context.socket_file.empty()) {
    m_context.takes_turns = true;
    return;
  }
  m_context.takes_turns = settings.scheduling.enabled && tool_of(settings) != Tool::other;
  if (!path_exists(builddir::state_folder(m_context.build_dir) / builddir::k_launchers_marker))
    do_without_turns("the project replaces CMAKE_PROJECT_INCLUDE_BEFORE");
  try {
    schedule::Server& server = m_execution.services().server();
    m_scheduler = &server.scheduler();
    m_context.socket_file = server.socket_file();
  } catch (const Error& error) {
    return do_without_turns(error.what());
  }
  m_context_file = m_context.socket_file.parent_path() / digest(m_context.build_dir.string());
  const bool make_goes_on = tool_of(settings) == Tool::make &&
                            make_goes_on_after_errors(overlaid(
                                os::environment(), settings.configuration.environment_changes()));
  schedule::BuildSetup setup = m_execution.setup();
  setup.processors = processor_of_each_pass(settings.architectures.targets);
  setup.keeps_going = keeps_going || make_goes_on;
  setup.has_cache = !m_context.cache.empty();
  setup.is_scheduled = m_context.takes_turns;
  m_scheduler->begin_build(setup);
}

// A nested build gets the safe job count, and if it is CMake's, the launcher too.
void LiveBuild::put_under_scheduler() {
  m_context.parallel_flag = m_settings.toolchain.parallel_flag;
  if (tool_of(m_settings) == Tool::make) {
    m_context.jobserver = m_execution.services().server().jobserver(m_settings.jobs);
    m_context.restored["MAKEFLAGS"] = format(
        "-j{}{}", m_settings.jobs, m_context.jobserver.empty() ? "" : " --jobserver-auth=8,8");
  }
  m_command.env["CMAKE_BUILD_PARALLEL_LEVEL"] = std::to_string(m_settings.jobs);
  const Path launcher = builddir::launcher_of(m_context.build_dir);
  for (const char* language : {"C", "CXX", "CUDA", "HIP"}) {
    const std::string name = format("CMAKE_{}_COMPILER_LAUNCHER", language);
    if (!os::environment().contains(name))
      m_command.env.emplace(name, format("{};launch", launcher));
  }
}

schedule::Scheduler* LiveBuild::scheduler() const {
  return m_context.takes_turns ? m_scheduler : nullptr;
}

void LiveBuild::count_cache_results() {
  schedule::CacheFigures& figures = m_execution.outcome().cache;
  if (m_scheduler != nullptr) {
    figures.add(m_scheduler->take_cache_figures(m_context.build_dir));
  } else if (!m_context.socket_file.empty()) {
    figures.add(schedule::Client(m_context.socket_file).cache_figures(m_context.build_dir));
  }
  const schedule::CacheFigures before = std::exchange(m_sccache_totals, sccache_totals());
  figures.add({std::max<int64_t>(0, m_sccache_totals.hits - before.hits),
               std::max<int64_t>(0, m_sccache_totals.misses - before.misses)});
}

// A launcher reads its sources before its turn, to look in the cache, and after it, to explain a
// miss. Make says when it starts one, and Ninja how long it took.
std::vector<builddir::Run> LiveBuild::compile_runs(const schedule::Timeline& timeline) const {
  constexpr std::chrono::milliseconds k_after_its_turn(250);
  std::map<std::string, builddir::Run> by_object;
  for (const builddir::Run& part : runs_of(schedule::Role::compile, timeline)) {
    const std::string object = schedule::object_in(part.output);
    builddir::Run& run = by_object.try_emplace(object, part).first->second;
    run = {object, std::min(run.from, part.from), std::max(run.until, part.until)};
  }
  const auto log = cmake::read_ninja_log(m_context.build_dir);
  std::vector<builddir::Run> runs;
  for (auto& [object, run] : by_object) {
    if (const auto entry = log.find(object); entry != log.end()) {
      const os::Seconds taken(entry->second.seconds);
      run.from = std::min<os::FileTime>(
          run.from, run.until - std::chrono::ceil<std::chrono::milliseconds>(taken));
    } else if (tool_of(m_settings) == Tool::make) {
      const auto start = m_announced.find(object);
      run.from = start == m_announced.end() ? os::FileTime() : std::min(run.from, start->second);
    }
    run.until += k_after_its_turn;
    runs.push_back(run);
  }
  return runs;
}

void LiveBuild::read(std::string_view line) {
  if (m_watch && tool_of(m_settings) == Tool::make && has_text(line, "Building "))
    m_announced.emplace(trim(split_once(line, " object ").second),
                        std::chrono::system_clock::now());
  const std::string_view target = trim(split_once(line, "Built target ").second);
  if (!target.empty()) m_finished_targets.emplace_back(target);
}

bool LiveBuild::finish(bool has_succeeded) {
  // The build tool may run several times, and the log has all of those runs.
  report::keep_compile_log(read_file(m_context.log_file).value_or(""), m_context.build_dir,
                           m_execution.outcome());
  if (cache_stamp() != m_cache_stamp) configure::hide_secrets_in_cache(m_settings.configuration);
  builddir::BuildEnd end{.has_succeeded = has_succeeded,
                         .finished_targets = m_finished_targets,
                         .reads = m_watch ? m_watch->batches() : std::nullopt,
                         .is_whole = m_is_whole};
  m_watch.reset();
  if (m_scheduler != nullptr) {
    const schedule::Timeline timeline = m_scheduler->finish_build(
        m_context.build_dir, has_succeeded && m_context.deferral_folder.empty());
    if (m_context.takes_turns) end.runs = runs_of(schedule::Role::custom, timeline);
    if (end.reads) end.compiles = compile_runs(timeline);
    if (m_context.deferral_folder.empty()) m_execution.outcome().timeline.add(timeline);
  }
  return builddir::end_build(m_context.build_dir, end, m_execution.teller());
}

std::string LiveBuild::cache_stamp() const {
  return os::file_stamp(m_context.build_dir / "CMakeCache.txt");
}

// sccache's server does the compiling, so only its own statistics show the hits.
schedule::CacheFigures LiveBuild::sccache_totals() const {
  const Path& program = m_settings.cache.program;
  if (!host::is_sccache(program)) return {};
  const Json json =
      parse_json(os::capture({{program.string(), "--show-stats", "--stats-format=json"}},
                             std::chrono::seconds(10))
                     .output);
  try {
    const auto total = [&](const char* key) {
      int64_t sum = 0;
      for (const Json& count : json.at("stats").at(key).at("counts")) sum += count.get<int64_t>();
      return sum;
    };
    return {total("cache_hits"), total("cache_misses")};
  } catch (const Json::exception&) {
    return {};
  }
}

}  // namespace gpubuild::driver
