// What a configure has read and made, for the build directory's state.
#include "around_cmake.hpp"
#include "gpubuild/builddir/fingerprints.hpp"
#include "gpubuild/configure/checks.hpp"
#include "gpubuild/model/cmake/listfile.hpp"

namespace gpubuild::configure {
namespace {

// The name that follows each `marker`.
Words names_after(std::string_view text, std::string_view marker) {
  Words names;
  while (!(text = split_once(text, marker).second).empty()) {
    const std::string_view rest = trim(text.substr(0, 100), " \t\r\n(\"");
    names.emplace_back(rest.begin(), std::find_if_not(rest.begin(), rest.end(), is_name_character));
  }
  std::erase(names, "");
  return names;
}

// The environment variables that these CMake files name, or that their find_package calls read.
Words variables_read_by(const std::vector<Path>& files) {
  constexpr size_t k_largest_file = 4 << 20;
  std::set<std::string, VariableOrder> names;
  for (const Path& file : files) {
    const std::string text = read_file(file, k_largest_file).value_or("");
    for (const std::string& name : names_after(text, "ENV{")) names.insert(name);
    for (const char* call : {"find_package", "FIND_PACKAGE", "find_dependency"}) {
      for (const std::string& package : names_after(text, call)) {
        for (const std::string& name :
             {package + "_DIR", package + "_ROOT", upper(package) + "_ROOT"})
          names.insert(name);
      }
    }
  }
  // The shell changes these without the user asking for anything.
  for (const char* name : {"PWD", "OLDPWD", "_"}) names.erase(name);
  return {names.begin(), names.end()};
}

// The existing files that CMake's command line names.
std::vector<Path> files_named_by(const settings::Configuration& configuration) {
  Words names;
  for (const settings::Variable& variable : configuration.variables) {
    if (!variable.name.starts_with("GPUBUILD_")) append(names, split(variable.value, ";"));
  }
  std::vector<Path> files;
  for (const std::string& argument : configuration.arguments) {
    if (argument.starts_with("-C")) {
      append(files, cmake::with_included_scripts(
                        absolute_from(configuration.build_dir, argument.substr(2))));
    }
    names.emplace_back(has_text(argument, "=") ? split_once(argument, "=").second : argument);
  }
  for (const std::string& name : names) {
    const Path file = absolute_from(configuration.source_dir, name);
    if (is_file(file) && !is_within(file, builddir::state_folder(configuration.build_dir)))
      files.push_back(file);
  }
  return files;
}

// The targets that the binaries must hold. A fallback list that the project did not take is not
// among them, since nobody asked for it.
Words expected_architectures(const settings::Settings& settings, const project::Fitted& fitted) {
  if (fitted.has_other_list) return gpu::target_names(fitted.targets);
  const gpu::Targets& offered = settings.architectures.targets;
  const bool was_taken = !fitted.targets.empty() && gpu::lacking(offered, fitted.targets).empty() &&
                         gpu::for_other_gpus(offered, fitted.targets).empty();
  return settings.architectures.is_open && !was_taken ? Words() : settings.architectures.names();
}

Words added_variants(const gpu::Targets& asked, gpu::Targets planned) {
  const gpu::Targets others = gpu::for_other_gpus(asked, planned);
  std::erase_if(planned,
                [&](const auto& one) { return contains(asked, one) || contains(others, one); });
  return gpu::target_names(planned);
}

bool has_custom_objects(const cmake::Reply& reply) {
  return find_where(reply.targets, [](const cmake::BuildTarget& target) {
    return find_where(target.generated, [](const Path& file) {
      return file.extension() == ".o" || file.extension() == ".obj";
    });
  });
}

// Where CMake's find commands look, so where a package that is newly installed shows.
Words search_folders(const settings::Settings& settings, const Words& variables) {
  const settings::Configuration& configuration = settings.configuration;
  const Environment environment = overlaid(os::environment(), configuration.environment_changes());
  std::vector<Path> prefixes{"/usr", "/usr/local", settings.toolchain.root};
  std::vector<Path> folders{"/opt", os::home_folder(environment) / ".cmake/packages"};
  const auto take = [&](const std::string& name, const std::vector<Path>& paths) {
    const bool names_prefix = name.ends_with("_PREFIX_PATH") || name.ends_with("_ROOT");
    if (!names_prefix && !name.ends_with("PATH") && !name.ends_with("_DIR")) return;
    for (const Path& path : paths) {
      folders.push_back(path);
      if (names_prefix || name == "PATH")
        prefixes.push_back(names_prefix ? path : path.parent_path());
    }
  };
  for (const settings::Variable& variable : configuration.variables) {
    const Words names = split(variable.value, ";");
    take(variable.name, {names.begin(), names.end()});
  }
  for (const auto& [name, value] : environment) {
    if (name == "PATH" || name == "PKG_CONFIG_PATH" || name.starts_with("CMAKE_") ||
        contains(variables, name))
      take(name, os::search_path(value));
  }
  // A member's stage has a fingerprint of its own.
  const auto is_left_out = [&](const Path& path) {
    return !path.is_absolute() || contains(path, os::k_state_folder) ||
           is_within(path, configuration.build_root) || is_within(path, configuration.build_dir);
  };
  std::erase_if(prefixes, is_left_out);
  for (const Path& prefix : prefixes) {
    std::vector<Path> libraries = glob(prefix / "lib/*-linux-gnu*");
    append(libraries, {prefix / "lib", prefix / "lib64", prefix / "share"});
    append(folders, {prefix / "bin", prefix / "include"});
    for (const Path& folder : libraries) {
      folders.push_back(folder);
      if (is_folder(folder)) append(folders, {folder / "cmake", folder / "pkgconfig"});
    }
  }
  std::erase_if(folders, is_left_out);
  Words names;
  for (const Path& folder : folders) append_new(names, absolute_from({}, folder).generic_string());
  return names;
}

builddir::Configured configured_by(const settings::Settings& settings,
                                   const project::Fitted& fitted) {
  using Kind = cmake::BuildTarget::Kind;
  const settings::Configuration& configuration = settings.configuration;
  const cmake::Reply& reply = fitted.result.reply;
  const TextMap cache = cmake::read_cache(configuration.build_dir);
  builddir::Configured configured{
      .architectures = expected_architectures(settings, fitted),
      .variants = added_variants(settings.architectures.targets, fitted.targets),
      .libraries = reply.artifacts(Kind::library),
      .programs = reply.artifacts(Kind::program),
      .has_custom_objects = has_custom_objects(reply),
      .has_gpu_code = !fitted.result.compiles.empty(),
      .has_only_headers = fitted.result.source_count() == 0,
      .project = lookup(cache, "CMAKE_PROJECT_NAME"),
      .prefix = absolute_from(
          configuration.build_dir,
          cmake::staged(configuration.destdir, lookup(cache, "CMAKE_INSTALL_PREFIX")))};
  if (const auto& error = fitted.objection)
    configured.objection = {error->what(), error->hint(), error->place()};
  if (const auto& error = fitted.doubt) configured.doubt = {error->what(), error->hint()};
  const Words defaults = cmake::default_targets(configuration.build_dir);
  for (const cmake::BuildTarget& target : reply.targets) {
    if (target.kind == Kind::utility ? contains(defaults, target.name) : target.is_installed)
      configured.targets_to_install.push_back(target.name);
  }
  return configured;
}

}  // namespace

builddir::ConfigureRecord record_of(const settings::Settings& settings,
                                    const project::Fitted& fitted,
                                    const std::optional<std::set<std::string>>& opened,
                                    bool has_run_checks) {
  const settings::Configuration& configuration = settings.configuration;
  const cmake::Reply& reply = fitted.result.reply;
  const auto last = builddir::read_state(configuration.build_dir);
  builddir::ConfigureInputs inputs{.variables = variables_read_by(reply.inputs),
                                   .files = opened.value_or(std::set<std::string>()),
                                   .are_files_known = opened.has_value(),
                                   .may_read_commit = !opened,
                                   .compilers = last->inputs.compilers,
                                   .wrappers = last->inputs.wrappers,
                                   .reply_index = reply.index};
  for (const std::string& folder : builddir::git_folders(configuration.source_dir)) {
    std::erase_if(inputs.files, [&](const std::string& file) {
      if (!lies_in(file, folder)) return false;
      inputs.may_read_commit = inputs.may_read_commit || !file.ends_with('/');
      return true;
    });
  }
  if (!has_run_checks) {
    inputs.files.insert(last->inputs.files.begin(), last->inputs.files.end());
    inputs.are_files_known = inputs.are_files_known && last->inputs.are_files_known;
    inputs.may_read_commit = inputs.may_read_commit || last->inputs.may_read_commit;
  }
  Words listed;
  for (const std::string& name : inputs.files) {
    if (name.ends_with('/')) listed.push_back(name.substr(0, name.size() - 1));
  }
  std::vector<Path> data = files_named_by(configuration);
  append(data, headers_read_by_checks(configuration.build_dir));
  for (const Path& file : data) inputs.files.insert(file.generic_string());
  for (const Path& input : reply.inputs) {
    const Path file = absolute_from({}, input);
    if (contains(file, os::k_state_folder) && is_within(file, configuration.build_dir)) continue;
    const bool is_own = cmake::is_script(file) && is_within(file, configuration.source_dir) &&
                        !contains(data, file);
    inputs.scripts[file.generic_string()] = is_own ? builddir::script_digest(file) : "";
  }
  for (const Path& folder : reply.include_folders)
    inputs.include_folders.push_back(folder.generic_string());
  for (const Path& compiler : reply.compilers) {
    append_new(inputs.compilers,
               host::behind_masquerade(compiler, os::environment()).generic_string());
    if (!builddir::wrapper_digest(compiler.generic_string(), settings, os::environment()).empty())
      append_new(inputs.wrappers, compiler.generic_string());
  }
  // A build or an install fills these, and a recursive glob that passes them must not see that.
  std::erase_if(listed, [&](const std::string& folder) {
    return (is_within(folder, configuration.build_root) &&
            !is_within(configuration.source_dir, configuration.build_root)) ||
           contains(Path(folder), ".git");
  });
  return {configured_by(settings, fitted), inputs, fitted.findings,
          search_folders(settings, inputs.variables), listed};
}

}  // namespace gpubuild::configure
