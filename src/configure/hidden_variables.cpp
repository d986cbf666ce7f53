#include "gpubuild/configure/hidden_variables.hpp"

#include "gpubuild/base/secrets.hpp"
#include "gpubuild/builddir/directory.hpp"
#include "gpubuild/builddir/remover.hpp"

namespace gpubuild::configure {
namespace {

Words hidden_names(const settings::Configuration& configuration) {
  return split(configuration.value(settings::k_hidden_variable), ";");
}

bool is_text_with_secret(const Path& file) {
  constexpr size_t k_head = 4096;
  if (contains(read_file(file, k_head).value_or(""), '\0')) return false;
  const std::string text = read_file(file).value_or("");
  const std::vector<std::string_view> all = lines(text);
  return std::any_of(all.begin(), all.end(), holds_noted_secret);
}

std::string describe_written_secrets(const settings::Configuration& configuration,
                                     os::FileTime started, const Words& variables,
                                     const Environment& environment) {
  constexpr size_t k_most_named = 5;
  const auto reaches_project = [&](const auto& entry) {
    return (entry.first.ends_with("FLAGS") || names_variable(variables, entry.first)) &&
           holds_noted_secret(entry.second);
  };
  if (hidden_names(configuration).empty() && !find_where(environment, reaches_project)) return {};
  Words names;
  for (const Path& file : files_below(configuration.build_dir)) {
    const auto status = os::status_of(file.string(), os::Links::keep);
    if (status && status->kind == os::FileStatus::Kind::file && status->modified >= started &&
        is_text_with_secret(file))
      names.push_back(file.lexically_relative(configuration.build_dir).generic_string());
  }
  std::sort(names.begin(), names.end());
  if (names.empty()) return {};
  return format("the project has written a secret into {}; leave such files out if you upload the "
                "build directory",
                first_few(names, k_most_named));
}

std::string describe_short_secrets(const settings::Configuration& configuration,
                                   const Environment& environment) {
  Words names;
  for (const settings::Variable& variable : configuration.variables) {
    if (is_too_short_to_hide(variable.name, variable.value)) append_new(names, variable.name);
  }
  for (const auto& [name, value] : environment) {
    if (is_too_short_to_hide(name, value)) append_new(names, name);
  }
  if (names.empty()) return {};
  return format("the value of {} is too short to hide where the build prints it; if it is a "
                "secret, use a longer one",
                join(names, " and of "));
}

}  // namespace

void hide_secrets_in_cache(const settings::Configuration& configuration) {
  remove_with_secrets(configuration.build_dir, builddir::k_answers_folder);
  const Path file = configuration.build_dir / "CMakeCache.txt";
  const std::string text = read_file(file).value_or("");
  const Words given = hidden_names(configuration);
  std::string kept;
  std::string help;
  bool has_secret = false;
  for (const std::string_view line : lines(text)) {
    if (line.starts_with("//") || line.starts_with('#')) {
      help += format("{}\n", line);
      continue;
    }
    const auto entry = cmake::parse_definition(line);
    if (entry && contains(given, entry->name)) {
      kept += format("{}{}={}\n", help, split_once(line, "=").first, k_hidden);
      has_secret = true;
    } else if (entry && !entry->name.starts_with("CMAKE_") && cmake::holds_secret(*entry)) {
      has_secret = true;  // CMAKE_ entries stay: their environment may not come again
    } else {
      kept += format("{}{}\n", help, line);
    }
    help.clear();
  }
  const auto times = os::times_of(file);
  if (!has_secret || !times) return;
  write_file(file, kept);
  os::set_modified(file, times->modified);  // else the build tool would run CMake again
}

void remove_with_secrets(const Path& build_dir, std::string_view folder) {
  if (!has_noted_secrets()) return;
  for (const Path& entry : list_folder(builddir::state_folder(build_dir) / folder)) {
    const std::vector<Path> files =
        is_plain_folder(entry) ? files_below(entry) : std::vector{entry};
    if (find_where(files, is_text_with_secret))
      builddir::remove_state(build_dir, format("{}/{}", folder, entry.filename()));
  }
}

Environment hidden_values(const settings::Configuration& configuration) {
  Environment values;
  for (const std::string& name : hidden_names(configuration)) {
    if (const settings::Variable* variable = find_named(configuration.variables, name))
      values[format("{}_{}", settings::k_hidden_variable, name)] = variable->value;
  }
  return values;
}

std::string describe_leaks(const settings::Configuration& configuration, os::FileTime started,
                           const Words& variables) {
  const Environment environment = overlaid(os::environment(), configuration.environment_changes());
  Words warnings{describe_written_secrets(configuration, started, variables, environment),
                 describe_short_secrets(configuration, environment)};
  std::erase(warnings, "");
  return join(warnings, "\n  and ");
}

}  // namespace gpubuild::configure
