#include "gpubuild/configure/configure.hpp"

#include "around_cmake.hpp"
#include "globs.hpp"
#include "gpubuild/base/os/read_watch.hpp"
#include "gpubuild/builddir/configured_files.hpp"
#include "gpubuild/compiler/store.hpp"
#include "gpubuild/configure/checks.hpp"
#include "gpubuild/configure/hidden_variables.hpp"
#include "gpubuild/model/cmake/listfile.hpp"

namespace gpubuild::configure {
namespace {

using builddir::Reset;
using settings::Settings;

size_t count_tests(const cmake::Reply& reply) {
  size_t count = 0;
  for (const Path& folder : reply.build_folders) {
    const std::string text = read_file(folder / "CTestTestfile.cmake").value_or("");
    for (const cmake::Call& call : cmake::parse_listfile(text))
      count += call.name == "add_test" || call.name == "include" ? 1 : 0;
  }
  return count;
}

// The variables that CMake reports as given but never read.
class UnusedVariables {
public:
  void take(std::string_view line) {
    if (m_is_listing && line.starts_with("    ")) {
      m_names.emplace_back(trim(line));
    } else if (!trim(line).empty()) {
      m_is_listing = has_text(line, "Manually-specified variables were not used");
    }
  }

  const Words& names() const { return m_names; }

private:
  bool m_is_listing = false;
  Words m_names;
};

project::ConfigureResult read_result(const Settings& settings,
                                     const std::optional<Error>& failure) {
  const settings::Configuration& configuration = settings.configuration;
  project::ConfigureResult result{settings.request, failure,
                                  cmake::read_cache_entries(configuration.build_dir)};
  if (failure) return result;
  result.reply = cmake::read_reply(configuration.build_dir, configuration.build_type);
  result.compiles = project::gpu_compiles(
      result.reply, overlaid(os::environment(), configuration.environment_changes()));
  result.tests = count_tests(result.reply);
  return result;
}

// Checks are small and run one at a time, so they do without the remote cache.
void give_checks_a_cache(const Settings& settings, const Path& folder, os::Command& command) {
  if (settings.cache.program.empty() || host::is_sccache(settings.cache.program)) return;
  write_file(folder / "context",
             context_text(compiler::Context{.cache = settings.cache.program,
                                            .is_per_gpu = settings.scheduling.is_per_gpu,
                                            .run_folder = folder,
                                            .restored = {{compiler::k_remote_variable, ""}}}));
  command.env[k_checks_variable] = (folder / "context").string();
}

// A built-in preset serves many releases, and passes what any of them reads. So only a flag that
// did nothing at all is worth a word, and any variable that a project's own file sets in vain.
Words ineffective_variables(const Settings& settings, const project::ConfigureResult& result,
                            const Words& unused) {
  const settings::Variables& variables = settings.configuration.variables;
  const auto is_unread = [&](const settings::Variable& variable) {
    return contains(unused, variable.name) && !variable.name.starts_with("CMAKE_") &&
           !variable.name.starts_with("CPACK_");
  };
  const auto reached_tests = [&](const settings::Variable& variable) {
    const auto is_for_tests = [](const project::Adjustment& adjustment) {
      return adjustment.kind == project::Adjustment::Kind::tests;
    };
    return variable.name == "BUILD_TESTING" &&
           (result.tests > 0 || find_where(settings.findings.adjustments, is_for_tests));
  };
  Words names;
  for (const settings::Variable& variable : variables) {
    if (!is_unread(variable) || reached_tests(variable)) continue;
    const std::string& flag = variable.origin.cause;
    const auto has_effect = [&](const settings::Variable& other) {
      return other.origin.cause == flag && !is_unread(other);
    };
    if (variable.origin.source == preset::Source::preset_file) {
      names.push_back(variable.name);
    } else if (variable.origin.source == preset::Source::built_in_preset &&
               contains(settings.own_flags, flag) && !find_where(variables, has_effect) &&
               !find_where(settings.configuration.environment, has_effect)) {
      names.push_back(format("{} (from {})", variable.name, flag));
    }
  }
  return names;
}

Words folders_to_watch(const Settings& settings) {
  const auto state = builddir::read_state(settings.configuration.build_dir);
  return with(builddir::git_folders(settings.configuration.source_dir),
              builddir::folders_to_watch(state->snapshot));
}

class Phase {
public:
  Phase(Settings settings, const builddir::Actions& actions, const Session& session)
      : m_settings(std::move(settings)),
        m_actions(actions),
        m_session(session),
        m_build_dir(m_settings.configuration.build_dir),
        m_files(m_build_dir),
        m_carries_checks(actions.only_comments) {}

  Settings run() {
    // The project's list of architectures may have changed, so its buildable part is found again.
    // That changes every flag and changes it back, which makes Make and FindCUDA compile again, so
    // it is left out where the list cannot have changed.
    project::Findings findings = m_settings.findings;
    if (!m_actions.only_comments && !m_actions.only_cmake_ran) findings.buildable.clear();
    if (!fit(findings)) fit(m_settings.findings);
    // The command that the earlier job count was kept for is going to run anyway.
    if (m_settings.kept_jobs && !builddir::keeps_command_with_jobs(m_build_dir, {})) {
      findings = m_settings.findings;
      findings.jobs.reset();
      fit(findings);
    }
    return m_settings;
  }

private:
  // False if CMake has to run once more.
  bool fit(const project::Findings& start) {
    const os::FileTime started = os::file_clock_now();
    os::ReadWatch watch(folders_to_watch(m_settings));
    m_globs = GlobTrace(m_settings.configuration);
    const auto attempt = [&](const project::Findings& findings) {
      follow(findings);
      project::ConfigureResult result = run_cmake(watch);
      m_review = m_session.review(result);
      return result;
    };
    const project::Fitted fitted = project::fit_project(start, {attempt, m_session.tell});
    complete_compile_commands(m_settings);
    builddir::ConfigureRecord record =
        record_of(m_settings, fitted, watch.opened(), m_has_run_checks);
    record.started = started;
    record.inputs.are_globs_known = m_globs.is_complete();
    record.listed_folders.insert(record.listed_folders.end(), m_globs.folders().begin(),
                                 m_globs.folders().end());
    report(fitted.result);
    if (fitted.doubt && m_settings.work.configure_only &&
        !(record.configured.has_only_headers && m_settings.has_use_for_headers())) {
      m_session.tell({Notice::Level::warning,
                      format("only a build can show whether there is GPU code: {}\n  hint: {}",
                             fitted.doubt->what(), fitted.doubt->hint())});
    }
    if (const std::string leaks =
            describe_leaks(m_settings.configuration, started, record.inputs.variables);
        !leaks.empty())
      m_session.tell({Notice::Level::warning, leaks});
    return builddir::record_configure(m_settings, fitted.result.reply, record, os::environment(),
                                      m_session.tell);
  }

  void follow(const project::Findings& findings) {
    if (findings == m_settings.findings) return;
    Settings next = m_session.resolve(findings);
    // A preset may name the directory after the backend or the list.
    if (next.configuration.build_dir != m_build_dir) return;
    if (next.architectures.names() != m_settings.architectures.names())
      builddir::reset(m_build_dir, next.configuration.source_dir, Reset::nested, m_session.tell);
    m_settings = std::move(next);
  }

  project::ConfigureResult run_cmake(os::ReadWatch& watch) {
    const bool carries_checks = std::exchange(m_carries_checks, false);
    const cmake::Cache before =
        carries_checks ? cmake::read_cache_entries(m_build_dir) : cmake::Cache();
    const TextMap values = carries_checks ? cmake::read_cache(m_build_dir) : TextMap();
    m_files.hold_back();
    std::optional<Error> failure = try_choices(check_results(before), watch);
    m_has_run_checks = m_has_run_checks || !carries_checks;
    // A project may do more in a check's branch than set its result.
    if (carries_checks &&
        (failure || cmake::read_cache(m_build_dir) != values || m_files.lacks_any())) {
      m_has_run_checks = true;
      failure = try_choices({}, watch);
    }
    while (true) {
      project::ConfigureResult result = read_result(m_settings, failure);
      if (m_files.release(failure ? std::nullopt : std::optional(result.reply.inputs),
                          m_session.tell))
        return result;
      m_session.say("-- gpubuild: configuring again, to see whether a file is still generated");
      failure = try_choices({}, watch);
    }
  }

  std::optional<Error> try_choices(const Words& first_cache, os::ReadWatch& watch) {
    std::optional<Error> failure;
    for (os::Command command : cmake_commands(m_settings)) {
      if (failure)
        m_session.tell(
            {Notice::Level::note, "the configure step failed; trying the preset's next choice"});
      builddir::prepare_for_cmake(m_build_dir, m_settings.configuration.source_dir);
      if (!first_cache.empty())
        write_file(m_build_dir / "CMakeCache.txt", join(first_cache, "\n") + "\n");
      const os::PrivateFolder folder;
      give_checks_a_cache(m_settings, folder.path(), command);
      m_globs.add_to(command, folder.path());
      failure = execute(command, watch);
      m_globs.read(folder.path());
      hide_secrets_in_cache(m_settings.configuration);
      note_cache_as_left(m_build_dir);
      if (failure && failure->exit_status() != k_exit_failed) throw Error(*failure);
      if (!failure) break;
    }
    return failure;
  }

  std::optional<Error> execute(const os::Command& command, os::ReadWatch& watch) {
    m_unused = {};
    bool awaits_member = false;  // what follows is an error only in form
    try {
      m_session.execute(command, [&](std::string_view line) {
        watch.poll();
        m_unused.take(line);
        awaits_member = awaits_member || line.starts_with("-- gpubuild: waiting for ");
        if (!awaits_member && !m_globs.has_caused(line)) m_session.say(line);
      });
      return std::nullopt;
    } catch (const Error& error) {
      return error;
    }
  }

  void report(const project::ConfigureResult& result) const {
    const auto warn = [&](const std::string& text) {
      m_session.tell({Notice::Level::warning, text});
    };
    for (const auto& [name, folder] : cmake::found_packages(result.cache)) {
      const auto is_it = [&, name = lower(name)](const std::string& line) {
        return line.starts_with(format("-- Package {}:", name));
      };
      if (!find_where(m_review.taken, is_it))
        m_session.say(format("-- Package {}: {}", name, folder));
    }
    for (const std::string& line : m_review.taken) m_session.say(line);
    for (const std::string& warning : m_review.warnings) warn(warning);
    const Words names = ineffective_variables(m_settings, result, m_unused.names());
    if (names.empty()) return;
    warn(format("the project does not read {}; {}", join(names, ", "),
                m_settings.has_generic_preset()
                    ? format("`cmake -LH {}` lists the options that it has",
                             shell_quote(m_build_dir.generic_string()))
                    : format("the preset {} may not fit this version of it", m_settings.preset)));
  }

  Settings m_settings;
  const builddir::Actions& m_actions;
  const Session& m_session;
  Path m_build_dir;
  builddir::ConfiguredFiles m_files;
  bool m_carries_checks;
  bool m_has_run_checks = false;
  GlobTrace m_globs;
  UnusedVariables m_unused;
  Review m_review;
};

}  // namespace

std::vector<os::Command> cmake_commands(const Settings& settings) {
  const settings::Configuration& configuration = settings.configuration;
  std::vector<os::Command> commands;
  for (const Words& generator : configuration.generator.choices) {
    Words argv =
        with({configuration.program("cmake"), "-S", configuration.source_dir.generic_string(), "-B",
              configuration.build_dir.generic_string()},
             generator);
    for (const settings::Variable& variable : configuration.variables)
      argv.push_back(variable.argument());
    commands.push_back({with(argv, configuration.arguments), configuration.build_dir,
                        configuration.environment_changes()});
  }
  return commands;
}

void ready_directory(const Settings& settings, const builddir::Assessment& assessment,
                     const Session& session) {
  const Path& build_dir = settings.configuration.build_dir;
  const builddir::Actions& actions = assessment.actions;
  if (actions.reset >= Reset::links && actions.reset != Reset::all)
    warn_of_loss(outputs_lost_by(actions.reset, build_dir), settings, actions.reason, true,
                 session);
  if (actions.reset != Reset::none && actions.reset != Reset::all)
    note_values_set_by_hand(build_dir);
  builddir::apply(settings, assessment, session.tell);
  if (settings.work.reconfigure) builddir::remove_state(build_dir, builddir::k_answers_folder);
}

Settings configure(Settings settings, const builddir::Actions& actions, const Session& session) {
  const Path build_dir = settings.configuration.build_dir;
  if (const auto problem = settings::empty_submodules(settings.configuration.source_dir))
    session.tell(
        {Notice::Level::warning, format("{}\n  hint: {}", problem->what(), problem->hint())});
  const auto state = builddir::read_state(build_dir);
  const bool may_be_unasked =
      !actions.is_deliberate || !state->set_by_hand.empty() || !state->maybe_set_by_hand.empty();
  const auto before = may_be_unasked && actions.reset < Reset::compiles
                          ? read_compile_commands(build_dir)
                          : std::map<Path, std::string>();
  settings = Phase(std::move(settings), actions, session).run();

  const std::string lost = take_lost_values(settings.configuration);
  if (!lost.empty()) session.tell({Notice::Level::warning, lost});
  if (before.empty() || (lost.empty() && actions.is_deliberate)) return settings;
  std::set<Path> objects;
  for (const auto& [object, command] : read_compile_commands(build_dir)) {
    if (before.contains(object) && before.at(object) != command && path_exists(object))
      objects.insert(object);
  }
  // For Make, the objects are out of date as soon as CMake has written other flags.
  warn_of_loss(objects, settings, actions.reason,
               settings.configuration.generator.kind == settings::Generator::Kind::ninja, session);
  return settings;
}

}  // namespace gpubuild::configure
