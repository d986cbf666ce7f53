// The test step: what is readied before CTest runs, and what is made of its results.
#include "../execution.hpp"
#include "gpubuild/base/secrets.hpp"
#include "gpubuild/builddir/tidy.hpp"
#include "gpubuild/driver/testing/results.hpp"

namespace gpubuild::driver {
namespace {

const std::string k_loaders_path = "LD_LIBRARY_PATH";

// The shared libraries of the build and of the members that it uses, under each of their names.
std::vector<Path> built_libraries(const settings::Settings& settings,
                                  const builddir::Configured& configured) {
  std::map<Path, std::set<std::string>> stems_by_folder;
  const auto stem_of = [](const Path& file) {
    const std::string name = file.filename().string();
    return has_text(name, ".so") ? name.substr(0, name.find(".so")) : "";
  };
  for (const Path& library : configured.libraries) {
    if (!stem_of(library).empty()) stems_by_folder[library.parent_path()].insert(stem_of(library));
  }
  std::vector<Path> files;
  for (const auto& [folder, stems] : stems_by_folder) {
    for (const Path& file : list_folder(folder)) {
      if (stems.contains(stem_of(file))) files.push_back(file);
    }
  }
  for (const Path& prefix : settings.membership.prefixes) {
    if (contains(prefix, os::k_state_folder)) append(files, glob(prefix / "lib*" / "*.so*"));
  }
  return files;
}

// The loader looks in LD_LIBRARY_PATH before it follows a program's RUNPATH, and either may name an
// installed copy first. Where there is another copy, the built library's folder goes before all.
void prefer_built_libraries(const settings::Settings& settings, os::Command& command,
                            Execution& execution) {
  const auto configured = builddir::read_state(settings.configuration.build_dir)->configured;
  if (!configured) return;
  const std::string inherited = lookup(os::environment_of(command), k_loaders_path);
  std::vector<Path> searched = os::search_path(inherited);
  for (const Path& prefix : {configured->prefix, settings.toolchain.root}) {
    if (!prefix.empty()) append(searched, {prefix / "lib", prefix / "lib64"});
  }
  Words first;
  std::map<Path, Path> preferred;  // by its name
  for (const Path& library : built_libraries(settings, *configured)) {
    const Path name = library.filename();
    const Path* folder = find_where(searched, [&](const Path& one) { return is_file(one / name); });
    if (folder == nullptr || real_path(*folder / name) == real_path(library)) continue;
    const Path& known = preferred.emplace(name, library).first->second;
    const std::string own = library.parent_path().string();
    if (real_path(known) != real_path(library) || own.find_first_of(":;") != std::string::npos) {
      if (!contains(os::search_path(inherited), *folder)) continue;
      throw failure(format("the tests would load {} in place of {}", *folder / name, library),
                    format("take {} out of {}", *folder, k_loaders_path));
    }
    if (contains(first, own)) continue;
    first.push_back(own);
    execution.say(format("gpubuild: {} goes first in {}, since {} has another {}", own,
                         k_loaders_path, *folder, name));
  }
  if (!first.empty())
    command.env[k_loaders_path] = join(first, ":") + (inherited.empty() ? "" : ":" + inherited);
}

// The text of this run's log, whose name has a date under -T. It stays in the build directory, so
// secrets are taken out of it.
std::string take_log(const Path& test_dir, os::FileTime started) {
  std::string log;
  for (const Path& file : glob(test_dir / "Testing/Temporary/LastTest*.log*")) {
    const auto times = os::times_of(file);
    if (!times || times->modified < started || file.filename().string().starts_with("LastTests"))
      continue;
    std::string text = read_file(file).value_or("");
    const auto has_secret = [](std::string_view line) { return redacted(line) != line; };
    if (const std::vector<std::string_view> all = lines(text); find_where(all, has_secret)) {
      std::string shown;
      for (const std::string_view line : all) shown += redacted(line) + "\n";
      write_file(file, text = std::move(shown));
    }
    if (text.size() > log.size()) log = std::move(text);
  }
  return log;
}

// The user's own --output-junit comes later, and wins.
Path junit_file(const os::Command& command, const Path& test_dir) {
  const auto option = std::find(command.argv.rbegin() + 1, command.argv.rend(), "--output-junit");
  return absolute_from(test_dir, *(option - 1));
}

// GoogleTest passes a run whose filter matches nothing.
bool ran_no_case(std::string_view log, size_t tests) {
  size_t empty_runs = 0;
  for (const std::string_view line : lines(log)) {
    if (!has_text(line, "[==========] ") || !has_text(line, " ran.")) continue;
    if (!has_text(strip_escapes(line), "] 0 tests from ")) return false;
    ++empty_runs;
  }
  return tests > 0 && empty_runs >= tests;
}

}  // namespace

void run_tests(const settings::Settings& settings, Step step, Execution& execution) {
  constexpr size_t k_most_named = 10;
  const Path& build_dir = settings.configuration.build_dir;
  const std::string name(testing::k_results_file);
  const Path file = execution.outcome().test_results = build_dir / name;
  builddir::make_way_for_report(build_dir, name, execution.teller());
  prefer_built_libraries(settings, step.command, execution);

  // Whole seconds, for file systems that keep no more.
  const os::FileTime started = std::chrono::floor<std::chrono::seconds>(os::file_clock_now());
  std::optional<Error> error;
  try {
    execution.execute(step);
  } catch (const Error& caught) {
    error = caught;
  }
  const std::string log = take_log(test_dir(settings), started);
  testing::Results results;
  if (const auto junit = read_file(junit_file(step.command, test_dir(settings)))) {
    results = testing::complete_results(*junit, testing::cases_in(log));
    write_file(file, results.xml);
    builddir::note_report(build_dir, name);
  }

  if (!error && !settings.work.testing.programs.empty() && ran_no_case(log, results.tests))
    throw failure("the test clients ran no case", "change the filter");
  if (!error) return;
  if (has_text(error->what(), "No tests were found"))
    throw failure(error->what(), "build the tests, as with -c, or change the filter");
  if (results.failed_cases.empty() || error->exit_status() != k_exit_failed) throw Error(*error);
  throw failure(format("{}\n  GoogleTest's cases: {}\n  test results: {}", error->what(),
                       first_few(results.failed_cases, k_most_named), file));
}

}  // namespace gpubuild::driver
