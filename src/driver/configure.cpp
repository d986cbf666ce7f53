// Runs CMake, as often as it takes to fit the project to what was asked for.
#include "common.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/builddir/by_hand.hpp"
#include "gpubuild/builddir/checks.hpp"
#include "gpubuild/builddir/editors.hpp"
#include "gpubuild/builddir/generators.hpp"
#include "gpubuild/builddir/headers.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "gpubuild/compiler/store.hpp"
#include "gpubuild/config/settings/settings.hpp"
#include "gpubuild/model/cmake/listfile.hpp"
#include "reset.hpp"

namespace gpubuild::steps {
namespace {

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

Recipe cmake_recipe(const Settings& settings, builddir::Reset reset) {
  const settings::Configuration& configuration = settings.configuration;
  const auto with_generator = [&](const Words& generator) {
    Words argv =
        with({configuration.program("cmake"), "-S", configuration.source_dir.generic_string(), "-B",
              configuration.build_dir.generic_string()},
             generator);
    for (const settings::Variable& variable : configuration.variables)
      argv.push_back(variable.argument());
    return with(argv, configuration.arguments);
  };
  const std::vector<Words>& choices = configuration.generator.choices;
  Recipe recipe{in_build_dir(settings, with_generator(choices[0]))};
  std::transform(choices.begin() + 1, choices.end(), std::back_inserter(recipe.alternatives),
                 with_generator);
  if (reset != builddir::Reset::none)
    recipe.before = {action::Prepare{reset, configuration.build_dir, configuration.source_dir}};
  return recipe;
}

// --reconfigure has the compilers identified again.
Recipe first_recipe(const Settings& settings, builddir::Reset reset) {
  Recipe recipe = cmake_recipe(settings, reset);
  if (settings.work.reconfigure && reset != builddir::Reset::none) {
    const Path answers =
        builddir::state_folder(settings.configuration.build_dir) / builddir::k_answers_folder;
    recipe.before.insert(recipe.before.begin(), action::Remove{{answers.generic_string()}});
  }
  return recipe;
}

Listing configure_listing(const Settings& settings, const builddir::Staleness& staleness) {
  Listing listing{"configure", first_recipe(settings, staleness.reset), staleness.reason};
  if (staleness.reset == builddir::Reset::none) {
    listing.skip = "up to date";
  } else {
    listing.recipe.after = {action::NoteConfigure{settings.configuration.build_dir,
                                                  settings.configuration.build_type,
                                                  staleness.fingerprint}};
  }
  return listing;
}

project::ConfigureResult read_answer(const Settings& settings,
                                     const std::optional<Error>& failure) {
  const settings::Configuration& configuration = settings.configuration;
  project::ConfigureResult answer{settings.request, failure,
                                  cmake::read_cache_entries(configuration.build_dir)};
  if (failure) return answer;
  answer.reply = cmake::read_reply(configuration.build_dir, configuration.build_type);
  answer.compiles = project::gpu_compiles(
      answer.reply, overlaid(os::environment(), configuration.environment_changes()));
  answer.tests = count_tests(answer.reply);
  return answer;
}

// Checks are small and run one at a time, so they do without the remote cache.
Recipe with_cache_for_checks(Recipe recipe, const Settings& settings, const Path& folder) {
  if (settings.cache.program.empty() || host::is_sccache(settings.cache.program)) return recipe;
  write_file(folder / "context",
             context_text(compiler::Context{.cache = settings.cache.program,
                                            .is_per_gpu = settings.scheduling.is_per_gpu,
                                            .run_folder = folder,
                                            .restored = {{compiler::k_remote_variable, ""}}}));
  recipe.command.env[builddir::k_checks_variable] = (folder / "context").string();
  return recipe;
}

project::ConfigureResult run_cmake(const Settings& settings, const Recipe& recipe,
                                   Execution& execution, UnusedVariables& unused) {
  unused = {};
  bool awaits_member = false;  // what follows is an error only in form
  const auto on_line = [&](std::string_view line) {
    unused.take(line);
    awaits_member = awaits_member || line.starts_with("-- gpubuild: waiting for ");
    if (!awaits_member) execution.say(line);
  };
  std::optional<Error> failure;
  try {
    const os::PrivateFolder folder;
    execution.execute(with_cache_for_checks(recipe, settings, folder.path()), {.on_line = on_line});
  } catch (const Stopped&) {
    throw;
  } catch (const Error& error) {
    failure = error;
  }
  // Only the action that begins the recipe makes that folder, and it may have refused.
  const Path& build_dir = settings.configuration.build_dir;
  if (path_exists(builddir::state_folder(build_dir) / builddir::k_launcher_file))
    builddir::note_cache_as_left(build_dir);
  if (failure && failure->exit_status() != k_exit_failed) throw Error(*failure);
  return read_answer(settings, failure);
}

// Nothing if that shows: a project may do more in a check's branch than set the result.
std::optional<project::ConfigureResult> run_with_known_checks(const Settings& settings,
                                                              Recipe recipe, Execution& execution,
                                                              UnusedVariables& unused) {
  const Path& build_dir = settings.configuration.build_dir;
  const TextMap before = cmake::read_cache(build_dir);
  recipe.before.emplace_back(action::Write{
      build_dir / "CMakeCache.txt", builddir::check_results(cmake::read_cache_entries(build_dir))});
  project::ConfigureResult answer = run_cmake(settings, recipe, execution, unused);
  if (answer.failure || cmake::read_cache(build_dir) != before ||
      builddir::lacks_a_header(build_dir))
    return std::nullopt;
  return answer;
}

// A built-in preset serves many releases, and passes what any of them reads. So only a flag that
// did nothing at all is worth a word, and any variable that a project's own file sets in vain.
Words ineffective_variables(const Settings& settings, const project::ConfigureResult& answer,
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
           (answer.tests > 0 || find_where(settings.findings.adjustments, is_for_tests));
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

class ConfigureStep : public Step {
public:
  ConfigureStep(const SharedSettings& settings, const builddir::Staleness& staleness)
      : Step(configure_listing(*settings, staleness)),
        m_settings(settings),
        m_staleness(staleness),
        m_build_dir(settings->configuration.build_dir) {}

  bool is_needed(Execution& execution) const override {
    if (m_staleness.reset != builddir::Reset::none) return true;
    if (m_staleness.was_pasted && !adopt_pasted_configure(execution)) return true;
    conclude(*m_settings, execution);
    return false;
  }

  void run(Execution& execution) const override {
    if (const auto problem = settings::empty_submodules(m_settings->configuration.source_dir))
      execution.warn(report::describe(*problem));
    warn_of_reset(*m_settings, m_staleness, execution);
    // The project's list may have changed. Finding out changes every flag and changes it back,
    // which Make and FindCUDA take for a reason to compile.
    project::Findings start = m_settings->findings;
    if (!m_staleness.only_comments && !m_staleness.only_cmake_ran) start.buildable.clear();
    fit(start, m_staleness, execution);
    // The command that the earlier job count was kept for is going to run anyway.
    if (const auto kept = current(execution).kept_jobs;
        kept && !builddir::has_finished_command_taking(m_build_dir, *kept)) {
      project::Findings findings = current(execution).findings;
      findings.jobs.reset();
      fit(findings, {}, execution);
    }

    const Settings& settings = current(execution);
    const std::string lost = builddir::take_lost_values(settings.configuration);
    if (!lost.empty()) execution.warn(lost);
    conclude(settings, execution);
    if (!lost.empty() || !m_staleness.is_deliberate)
      warn_of_new_commands(settings, m_staleness.reason, execution);
  }

private:
  const Settings& current(const Execution& execution) const {
    const std::optional<Settings>& changed = execution.project().new_settings;
    return changed ? *changed : *m_settings;
  }

  // Returns the least reset that the change needs.
  builddir::Reset follow(const project::Findings& findings, const Execution& execution) const {
    const Words earlier_list = current(execution).architectures.names();
    if (findings != current(execution).findings) {
      // A preset may name the directory after the backend or the list.
      Settings next = execution.project().refresh(findings);
      if (next.configuration.build_dir == m_build_dir)
        execution.project().new_settings = std::move(next);
    }
    const bool has_new_list = current(execution).architectures.names() != earlier_list;
    return has_new_list ? builddir::Reset::nested : builddir::Reset::cache;
  }

  // `staleness` holds for the first run of CMake.
  void fit(const project::Findings& start, const builddir::Staleness& staleness,
           Execution& execution) const {
    const auto started = std::filesystem::file_time_type::clock::now();
    bool is_first = true;
    UnusedVariables unused;
    stack::Review review;
    const auto configure = [&](const project::Findings& findings) {
      const builddir::Reset least = follow(findings, execution);
      const Settings& settings = current(execution);
      const Recipe recipe = is_first ? first_recipe(settings, std::max(staleness.reset, least))
                                     : cmake_recipe(settings, least);
      std::optional<project::ConfigureResult> answer;
      if (std::exchange(is_first, false) && staleness.only_comments)
        answer = run_with_known_checks(settings, recipe, execution, unused);
      if (!answer) answer = run_cmake(settings, recipe, execution, unused);
      if (!answer->failure)
        builddir::settle_headers(m_build_dir, settings.configuration.source_dir,
                                 answer->reply.inputs);
      review = execution.project().review(*answer);
      return *answer;
    };
    const project::Fitted fitted = project::fit_project(
        start, {configure, [&](const Notice& notice) { execution.tell(notice); }});

    const Settings& settings = current(execution);
    builddir::complete_compile_commands(settings);
    builddir::record_configure(settings, fitted, os::environment(), started);
    for (const auto& [name, folder] : cmake::found_packages(fitted.answer.cache)) {
      const auto is_it = [&, name = lower(name)](const std::string& line) {
        return line.starts_with(format("-- Package {}:", name));
      };
      if (!find_where(review.taken, is_it))
        execution.say(format("-- Package {}: {}", name, folder));
    }
    for (const std::string& line : review.taken) execution.say(line);
    for (const std::string& warning : review.warnings) execution.warn(warning);
    if (const Words names = ineffective_variables(settings, fitted.answer, unused.names());
        !names.empty()) {
      const std::string advice =
          settings.has_generic_preset()
              ? format("`cmake -LH {}` lists the options that it has",
                       shell_quote(m_build_dir.generic_string()))
              : format("the preset {} may not fit this version of it", settings.preset);
      execution.warn(format("the project does not read {}; {}", join(names, ", "), advice));
    }
  }

  // It stands if CMake was given exactly the plan's variables, and a run of ours would have had
  // nothing to add or to say.
  bool adopt_pasted_configure(const Execution& execution) const {
    const TextMap cache = cmake::read_cache(m_build_dir);
    const auto was_altered = [&](const settings::Variable& variable) {
      const std::string value = lookup(cache, variable.name);
      // CMake stores a program with its folder.
      return value != variable.value && !value.ends_with("/" + variable.value);
    };
    const settings::Variables& planned = m_settings->configuration.variables;
    const auto was_added = [&](const std::string& name) { return !find_named(planned, name); };
    const Words given = split(lookup(cache, "GPUBUILD_GIVEN"), ";");
    if (find_where(planned, was_altered) || find_where(given, was_added)) return false;

    // Ends the search where it would configure again, or has something to say.
    struct NeedsCMake {};
    bool has_answered = false;
    const auto answer_once = [&](const project::Findings& findings) {
      if (std::exchange(has_answered, true) || findings != m_settings->findings) throw NeedsCMake();
      return read_answer(*m_settings, std::nullopt);
    };
    try {
      const project::Fitted fitted = project::fit_project(
          m_settings->findings, {answer_once, [](const Notice&) { throw NeedsCMake(); }});
      execution.project().review(fitted.answer);
      builddir::record_configure(*m_settings, fitted, os::environment(),
                                 std::filesystem::file_time_type::clock::now());
      builddir::note_cache_as_left(m_build_dir);
      builddir::complete_compile_commands(*m_settings);
      return true;
    } catch (const NeedsCMake&) {
      return false;
    }
  }

  void conclude(const Settings& settings, Execution& execution) const {
    const builddir::Configured& configured = execution.project().configured =
        builddir::read_configured(m_build_dir).value_or(builddir::Configured());
    builddir::link_compile_commands(settings.configuration);
    execution.outcome().overview = report::overview_of(settings);
    if (configured.objection) raise_objection(*configured.objection, settings, execution);
  }

  SharedSettings m_settings;
  builddir::Staleness m_staleness;
  Path m_build_dir;
};

}  // namespace

StepPointer configure_step(const SharedSettings& settings, const builddir::Staleness& staleness) {
  return std::make_shared<ConfigureStep>(settings, staleness);
}

void raise_objection(const Error& objection, const Settings& settings, Execution& execution) {
  if (settings.work.checks_targets) {
    throw failure(objection.what(), objection.hint() + "; --no-target-check goes on regardless")
        .at(objection.place());
  }
  execution.warn(report::describe(failure(objection.what()).at(objection.place())));
}

}  // namespace gpubuild::steps
