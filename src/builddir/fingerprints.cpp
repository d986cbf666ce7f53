#include "gpubuild/builddir/fingerprints.hpp"

#include "gpubuild/base/embedded.hpp"
#include "gpubuild/compiler/compile.hpp"
#include "gpubuild/model/cmake/listfile.hpp"
#include "gpubuild/model/cmake/packages.hpp"

namespace gpubuild::builddir {
namespace {

struct InputName {
  std::string_view key;
  std::string_view words;  // before its name, in a message
};

// In the order of the enumerators.
constexpr InputName k_input_names[] = {{"layout", "the "},
                                       {"toolchain", "the "},
                                       {"compiler", ""},
                                       {"wrapper", "the compiler behind "},
                                       {"compilers-env", "the environment variable "},
                                       {"linkers-env", "the environment variable "},
                                       {"architectures", "the architecture list"},
                                       {"variable", ""},
                                       {"arguments", "--cmake-arg"},
                                       {"env", "the environment variable "},
                                       {"program", "the program "},
                                       {"packages", "the packages in "},
                                       {"inputs", "one of the preset's inputs"},
                                       {"gpubuild", "gpubuild"},
                                       {"request", "what is asked for"},
                                       {"generated", "CMake's own files"}};

bool cmake_reads(std::string_view name) {
  static const Words k_names =
      split("CC CXX FC ASM CUDACXX CUDAHOSTCXX HIPCXX HIPHOSTCXX CFLAGS CXXFLAGS FFLAGS ASMFLAGS "
            "CUDAFLAGS HIPFLAGS LDFLAGS CUDAARCHS CUDA_PATH CUDA_HOME CUDA_BIN_PATH PATH "
            "PKG_CONFIG_PATH PKG_CONFIG_LIBDIR CONDA_PREFIX VIRTUAL_ENV JAVA_HOME "
            "MACOSX_DEPLOYMENT_TARGET INCLUDE LIB SOURCE_DATE_EPOCH");
  const bool only_for_building = name.ends_with("_PARALLEL_LEVEL") || name == "CMAKE_NO_VERBOSE";
  return contains(k_names, name) || (name.starts_with("CMAKE_") && !only_for_building);
}

// A digest of the names of the prefix's packages. A stack's member records one when it stages,
// which saves searching its stage.
std::string packages_digest(const Path& prefix) {
  if (prefix.parent_path().filename() == os::k_state_folder)
    return read_state(prefix.parent_path().parent_path())->staged_names;
  std::string names;
  for (const Path& file : cmake::package_files(prefix)) names += format("{}\n", file);
  return digest(names);
}

// Adds the layout, the toolchain and the compilers. No command line shows their changes, so the
// build tool does not notice them.
void add_tools(const settings::Settings& settings, const ConfigureInputs& inputs,
               const Environment& environment, TextMap& all) {
  const settings::Configuration& configuration = settings.configuration;
  all[key_for(Input::layout, "generator")] = configuration.generator.name;
  all[key_for(Input::layout, "source directory")] = digest(configuration.source_dir.string());
  all[key_for(Input::layout, "place")] = digest(configuration.build_dir.string());
  all[key_for(Input::toolchain, "backend")] = backend_name(settings.toolchain.backend);

  Environment effective = overlaid(environment, configuration.environment_changes());
  // Naming the root that would be found anyway changes no object.
  effective.emplace("ROCM_PATH", settings.toolchain.root.generic_string());
  for (const std::string& name : host::compiler_variables(settings.toolchain.backend)) {
    if (effective.contains(name)) all[key_for_tool_variable(name)] = digest(effective.at(name));
  }
  std::string stamps;
  for (const Path& file : host::files_behind(settings.toolchain, effective))
    stamps += os::file_stamp(file);
  all[key_for(Input::toolchain, "GPU toolchain")] = digest(stamps);
  for (const std::string& file : inputs.compilers)
    all[key_for(Input::compiler, file)] = os::file_stamp(file);
  for (const std::string& file : inputs.wrappers)
    all[key_for(Input::wrapper, file)] = wrapper_digest(file, settings, environment);
}

}  // namespace

std::string key_for(Input kind, std::string_view name) {
  return std::string(k_input_names[static_cast<size_t>(kind)].key).append(":").append(name);
}

std::string key_for_tool_variable(const std::string& name) {
  return key_for(
      host::is_only_for_links(name) ? Input::linkers_variable : Input::compilers_variable, name);
}

Input kind_of(std::string_view key) {
  const InputName* found = find_where(
      k_input_names, [&](const InputName& name) { return name.key == split_once(key, ":").first; });
  return found != nullptr ? static_cast<Input>(found - std::begin(k_input_names)) : Input::gpubuild;
}

std::string describe_input(std::string_view key) {
  if (key == key_for(Input::layout, "place")) return "the build directory's place";
  return format("{}{}", k_input_names[static_cast<size_t>(kind_of(key))].words,
                split_once(key, ":").second);
}

TextMap fingerprints_of(const settings::Settings& settings, const ConfigureInputs& inputs,
                        const Environment& environment) {
  const settings::Configuration& configuration = settings.configuration;
  TextMap all;
  add_tools(settings, inputs, environment, all);
  all[key_for(Input::architectures)] = digest(join(settings.architectures.names(), ";"));
  for (const settings::Variable& variable : configuration.variables) {
    // The list of awaited members only makes a configure stop early, so it cannot have affected one
    // that succeeded.
    if (variable.name != settings::k_awaited_variable)
      all[key_for(Input::variable, variable.name)] = digest(variable.argument());
  }
  all[key_for(Input::arguments)] = digest(join(configuration.arguments, "\n"));
  const Environment changes = configuration.environment_changes();
  for (const auto& [name, value] : overlaid(environment, changes)) {
    if (cmake_reads(name) || changes.contains(name) || names_variable(inputs.variables, name))
      all[key_for(Input::environment, name)] = digest(value);
  }
  for (const std::string& name :
       Words{configuration.program("cmake"), "cc", "c++", configuration.generator.program}) {
    const Path program = name.empty() ? Path() : os::find_program(name, environment);
    all[key_for(Input::program, name)] = digest(program.string() + os::file_stamp(program));
  }
  for (const Path& prefix : settings.membership.prefixes)
    all[key_for(Input::packages, prefix.generic_string())] = packages_digest(prefix);
  all[key_for(Input::presets_inputs)] = digest(join(presets_inputs(configuration), "\n"));
  all[key_for(Input::gpubuild)] = toolchain_files_digest();
  // The same variables may have passed the target check for a run that asked for less.
  const project::Requested& requested = settings.request.requested;
  all[key_for(Input::request)] =
      format("gpu {}, tests {}, targets {}", requested.gpu, requested.tests,
             join(gpu::target_names(requested.targets), " "));
  all[key_for(Input::generated)] = graph_stamp(configuration.build_dir) +
                                   os::file_stamp(configuration.build_dir / "CMakeCache.txt") +
                                   os::file_stamp(inputs.reply_index);
  return all;
}

std::set<std::string> deliberate_keys(const settings::Settings& settings) {
  const settings::Configuration& configuration = settings.configuration;
  std::set<std::string> keys{key_for(Input::presets_inputs), key_for(Input::request),
                             key_for(Input::generated)};
  if (settings.architectures.origin.strength == settings::Strength::command_line)
    keys.insert(key_for(Input::architectures));
  if (!configuration.arguments.empty()) keys.insert(key_for(Input::arguments));
  for (const settings::Variable& variable : configuration.variables)
    keys.insert(key_for(Input::variable, variable.name));
  for (const settings::Variable& variable : configuration.environment)
    keys.insert(key_for(Input::environment, variable.name));
  return keys;
}

// hipcc needs no digest, since the GPU toolchain's fingerprint covers it.
std::string wrapper_digest(const std::string& compiler, const settings::Settings& settings,
                           const Environment& environment) {
  if (compiler::kind_by_name(compiler) == compiler::CompilerKind::hipcc) return {};
  return compilers_digest({compiler}, ".cpp",
                          overlaid(environment, settings.configuration.environment_changes()),
                          compiler::Ask::wrappers_only);
}

std::string toolchain_files_digest() {
  static const std::string k_digest = [] {
    std::string contents;
    for (const EmbeddedFile& file : embedded_files()) {
      if (file.name.ends_with(".cmake")) contents += file.contents;
    }
    return digest(contents);
  }();
  return k_digest;
}

std::string script_digest(const Path& file) {
  return digest(cmake::without_comments(read_file(file).value_or("")));
}

TextMap settable_digests(const Path& build_dir) {
  TextMap digests;
  for (const cmake::CacheEntry& entry : cmake::read_cache_entries(build_dir)) {
    if (entry.type != "INTERNAL" && entry.type != "STATIC" && !entry.name.starts_with("GPUBUILD_"))
      digests[entry.name] = digest(entry.value);
  }
  return digests;
}

Words presets_inputs(const settings::Configuration& configuration) {
  Words paths;
  for (const Path& pattern : configuration.inputs) {
    for (const Path& path : glob(pattern)) paths.push_back(path.generic_string());
  }
  return paths;
}

}  // namespace gpubuild::builddir
