#include "configure_step.hpp"

#include "gpubuild/cmake/listfile.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/report/messages.hpp"
#include "gpubuild/settings/folder_checks.hpp"

namespace gpubuild::run {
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

project::Answer run_cmake(const plan::Step& step, const Settings& settings, Runner& runner) {
  const settings::Configuration& configuration = settings.configuration;
  project::Answer answer{.goal = settings.goal};
  try {
    runner.execute(step);
  } catch (const Error& error) {
    if (error.exit_status() != k_exit_failed) throw;
    answer.failure = error;
  }
  answer.cache = cmake::read_cache_entries(configuration.build_dir);
  if (answer.failure) return answer;
  answer.reply = cmake::read_reply(configuration.build_dir, configuration.build_type);
  answer.compiles = project::gpu_compiles(
      answer.reply, overlaid(os::environment(), configuration.environment_changes()));
  answer.tests = count_tests(answer.reply);
  return answer;
}

// A built-in preset serves many releases, and passes what any of them reads. So only a flag that
// did nothing at all is worth a word, and any variable that a project's own file sets in vain.
Words ineffective_variables(const Settings& settings, const project::Answer& answer,
                            const Words& unused) {
  const settings::Variables& variables = settings.configuration.variables;
  const auto is_unread = [&](const settings::Variable& variable) {
    return contains(unused, variable.name) && !variable.name.starts_with("CMAKE_") &&
           !variable.name.starts_with("CPACK_");
  };
  const auto reached_tests = [&](const settings::Variable& variable) {
    const auto is_for_tests = [](const project::Move& move) {
      return move.kind == project::Move::Kind::tests;
    };
    return variable.name == "BUILD_TESTING" &&
           (answer.tests > 0 || find_where(settings.findings.moves, is_for_tests));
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

}  // namespace

void run_configure_step(const plan::Step& step, Settings& settings, const Refresh& refresh,
                        Runner& runner, report::UnusedVariables& unused) {
  const auto warn = [&](const std::string& text) { runner.tell({Notice::Level::warning, text}); };
  if (const auto problem = settings::empty_submodules(settings.configuration.source_dir))
    warn(report::describe(*problem));
  const auto started = std::filesystem::file_time_type::clock::now();
  const Path build_dir = settings.configuration.build_dir;

  bool is_first = true;
  const auto configure = [&](const project::Findings& findings) {
    const Words earlier_list = settings.architectures.names();
    if (findings != settings.findings) {
      // A preset may name the directory after the backend or the list.
      Settings next = refresh(findings);
      if (next.configuration.build_dir == build_dir) settings = std::move(next);
    }
    const bool has_new_list = settings.architectures.names() != earlier_list;
    plan::Step again = plan::configure_step(
        settings, {.reset = has_new_list ? tree::Reset::nested : tree::Reset::cache});
    if (std::exchange(is_first, false)) again.before = step.before;
    unused.clear();
    return run_cmake(again, settings, runner);
  };

  runner.run_as(step, [&] {
    const project::Fitted fitted = project::fit_project(
        settings.findings, {configure, [&](const Notice& notice) { runner.tell(notice); }});
    tree::record_configure(settings, fitted, os::environment(), started);
    for (const auto& [name, folder] : cmake::found_packages(fitted.answer.cache))
      runner.say(format("-- Package {}: {}", name, folder));
    if (const Words names = ineffective_variables(settings, fitted.answer, unused.names());
        !names.empty()) {
      warn(format("the project does not read {}; the preset {} may not fit this version of it",
                  join(names, ", "), settings.preset));
    }
    if (fitted.objection) raise_objection(*fitted.objection, settings, runner);
  });
}

void raise_objection(const Error& objection, const Settings& settings, Runner& runner) {
  if (settings.work.checks_targets) {
    throw failure(objection.what(), objection.hint() + "; --no-target-check goes on regardless")
        .at(objection.place());
  }
  runner.tell(
      {Notice::Level::warning, report::describe(failure(objection.what()).at(objection.place()))});
}

}  // namespace gpubuild::run
