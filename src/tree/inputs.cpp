#include "inputs.hpp"

#include <set>

#include "gpubuild/host/compilers.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/util/embedded.hpp"

namespace gpubuild::tree {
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

void add_variable(Fingerprints& inputs, const std::string& name, const std::string& value) {
  inputs["the environment variable " + name] = digest(value);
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

Fingerprints configure_inputs(const settings::Settings& settings, const Environment& environment,
                              const Words& project_variables) {
  const settings::Configuration& configuration = settings.configuration;
  Fingerprints inputs;
  for (const settings::Variable& variable : configuration.variables)
    inputs[variable.name] = digest(variable.argument());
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
    if (cmake_reads(name) || contains(names, name)) add_variable(inputs, name, value);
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
  Fingerprints inputs{{"the generator", configuration.generator.name},
                      {"the backend", backend_name(settings.toolchain.backend)},
                      {"the source directory", digest(configuration.source_dir.string())},
                      {"the build directory's place", digest(configuration.build_dir.string())}};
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

}  // namespace gpubuild::tree
