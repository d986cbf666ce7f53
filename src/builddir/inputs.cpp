#include "inputs.hpp"

#include <set>

#include "folder_digests.hpp"
#include "gpubuild/base/embedded.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/builddir/ownership.hpp"
#include "gpubuild/builddir/records.hpp"
#include "gpubuild/model/cmake/packages.hpp"
#include "gpubuild/model/cmake/side_effects.hpp"
#include "gpubuild/model/host/toolchain.hpp"

namespace gpubuild::builddir {
namespace {

bool cmake_reads(std::string_view name) {
  static const Words k_names =
      split("CC CXX FC ASM CUDACXX CUDAHOSTCXX HIPCXX HIPHOSTCXX CFLAGS CXXFLAGS FFLAGS ASMFLAGS "
            "CUDAFLAGS HIPFLAGS "
            "LDFLAGS CUDAARCHS CUDA_PATH CUDA_HOME CUDA_BIN_PATH PATH PKG_CONFIG_PATH "
            "PKG_CONFIG_LIBDIR CONDA_PREFIX "
            "VIRTUAL_ENV JAVA_HOME MACOSX_DEPLOYMENT_TARGET INCLUDE LIB SOURCE_DATE_EPOCH");
  const bool only_for_building = name.ends_with("_PARALLEL_LEVEL") || name == "CMAKE_NO_VERBOSE";
  return contains(k_names, name) || (name.starts_with("CMAKE_") && !only_for_building);
}

const std::string k_variable_input = "the environment variable ";
const std::string k_layout_inputs[] = {"the generator", "the source directory",
                                       "the build directory's place"};

void add_variable(Fingerprints& inputs, const std::string& name, const std::string& value) {
  inputs[k_variable_input + name] = digest(value);
}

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

}  // namespace

Reset reset_for(const std::string& object_input) {
  if (contains(k_layout_inputs, object_input)) return Reset::objects;
  const bool is_linkers = object_input.starts_with(k_variable_input) &&
                          host::is_only_for_links(object_input.substr(k_variable_input.size()));
  return is_linkers || object_input == unfinished_input(Reset::links) ? Reset::links
                                                                      : Reset::compiles;
}

std::string unfinished_input(Reset reset) {
  return reset == Reset::links ? "what the linker reads" : "what the compilers read";
}

bool is_deliberate(const std::string& changed_input, const settings::Settings& settings) {
  const settings::Configuration& configuration = settings.configuration;
  if (changed_input == k_list_input)
    return settings.architectures.origin.strength == settings::Strength::command_line;
  if (changed_input.starts_with(k_variable_input))
    return find_named(configuration.environment, changed_input.substr(k_variable_input.size()));
  if (changed_input == "--cmake-arg") return !configuration.arguments.empty();
  return changed_input == k_presets_input || find_named(configuration.variables, changed_input);
}

Fingerprints configure_inputs(const settings::Settings& settings, const Environment& environment,
                              const Words& project_variables) {
  const settings::Configuration& configuration = settings.configuration;
  Fingerprints inputs;
  for (const settings::Variable& variable : configuration.variables) {
    // It only ends a configure early, and one that got through has met none of these.
    if (variable.name != settings::k_awaited_variable)
      inputs[variable.name] = digest(variable.argument());
  }
  for (const Path& prefix : settings.membership.prefixes) {
    inputs[format("the packages in {}", prefix)] =
        digest(join(as_words(cmake::package_files(prefix)), "\n"));
  }
  inputs["--cmake-arg"] = digest(join(configuration.arguments, "\n"));
  inputs[k_list_input] = digest(join(settings.architectures.names(), ";"));

  const Environment changes = configuration.environment_changes();
  for (const auto& [name, value] : overlaid(environment, changes)) {
    if (cmake_reads(name) || changes.contains(name) || names_variable(project_variables, name))
      add_variable(inputs, name, value);
  }
  // A program that is newly installed earlier on PATH counts, too.
  for (const std::string& name :
       Words{configuration.program("cmake"), "cc", "c++", configuration.generator.program}) {
    const Path program = name.empty() ? Path() : os::find_program(name, environment);
    inputs["the program " + name] = digest(program.string() + os::file_stamp(program));
  }
  if (!configuration.inputs.empty())
    inputs[k_presets_input] = presets_inputs_digest(configuration, false);
  inputs["gpubuild"] = toolchain_files_digest();
  return inputs;
}

Fingerprints pasted_inputs(const std::string& fingerprint, const Environment& environment,
                           const Words& project_variables) {
  Words names = project_variables;
  for (const host::Backend backend : {host::Backend::hip, host::Backend::cuda})
    append(names, host::compiler_variables(backend));
  Fingerprints inputs{{"the plan", fingerprint}};
  for (const auto& [name, value] : environment) {
    if (cmake_reads(name) || names_variable(names, name)) add_variable(inputs, name, value);
  }
  return inputs;
}

std::string toolchain_files_digest() {
  std::string contents;
  for (const EmbeddedFile& file : embedded_files()) {
    if (file.name.ends_with(".cmake")) contents += file.contents;
  }
  return digest(contents);
}

Fingerprints object_inputs(const settings::Settings& settings, const Environment& environment) {
  const settings::Configuration& configuration = settings.configuration;
  Fingerprints inputs{{k_layout_inputs[0], configuration.generator.name},
                      {"the backend", backend_name(settings.toolchain.backend)},
                      {k_layout_inputs[1], digest(configuration.source_dir.string())},
                      {k_layout_inputs[2], digest(configuration.build_dir.string())}};
  Environment effective = overlaid(environment, configuration.environment_changes());
  // Naming the root that would be found anyway changes no object.
  effective.emplace("ROCM_PATH", settings.toolchain.root.generic_string());
  for (const std::string& name : host::compiler_variables(settings.toolchain.backend)) {
    if (effective.contains(name)) add_variable(inputs, name, effective.at(name));
  }
  std::string stamps;
  for (const Path& file : host::files_behind(settings.toolchain, effective))
    stamps += os::file_stamp(file);
  inputs["the GPU toolchain"] = digest(stamps);
  return inputs;
}

std::string presets_inputs_digest(const settings::Configuration& configuration, bool saves) {
  FolderDigests digests(configuration.build_dir);
  std::string text;
  for (const Path& pattern : configuration.inputs) {
    for (const Path& path : glob(pattern)) text += digests.of(path);
  }
  if (saves) digests.save();
  return configuration.inputs.empty() ? "" : digest(text);
}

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
    if (is_file(file) && !is_within(file, state_folder(configuration.build_dir)))
      files.push_back(file);
  }
  return files;
}

std::string commit_digest(const Path& source_dir) {
  Path top = source_dir;
  while (!path_exists(top / ".git")) {
    if (!top.has_relative_path()) return {};
    top = top.parent_path();
  }
  const auto git = [&](const Words& words) {
    return os::capture({with({"git", "--no-optional-locks"}, words), source_dir},
                       std::chrono::seconds(30))
        .output;
  };
  const bool is_dirty = !git({"status", "--porcelain", "--untracked-files=no"}).empty();
  return digest(format("{} {}{}", is_dirty, git({"rev-parse", "HEAD", "--abbrev-ref", "HEAD"}),
                       git({"describe", "--tags", "--always"})));
}

Words variables_read_by(const std::vector<Path>& files) {
  constexpr size_t k_largest_file = 4 << 20;
  std::set<std::string, VariableOrder> names;
  const auto add = [&](const std::string& name) { names.insert(name); };
  for (const Path& file : files) {
    const std::string text = read_file(file, k_largest_file).value_or("");
    for (const std::string& name : names_after(text, "ENV{")) add(name);
    for (const char* call : {"find_package", "FIND_PACKAGE", "find_dependency"}) {
      for (const std::string& package : names_after(text, call)) {
        for (const std::string& name :
             {package + "_DIR", package + "_ROOT", upper(package) + "_ROOT"})
          add(name);
      }
    }
  }
  // The shell changes these without the user asking for anything.
  for (const char* name : {"PWD", "OLDPWD", "_"}) names.erase(name);
  return {names.begin(), names.end()};
}

}  // namespace gpubuild::builddir
