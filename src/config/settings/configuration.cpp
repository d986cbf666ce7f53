// What CMake is run with: its variables, environment and generator. The presets' rules come first,
// then the user's arguments; gpubuild's own variables mostly fill in what those leave unset.
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/secrets.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/config/settings/choosers.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"

namespace gpubuild::settings {
namespace {

using host::Backend;

void put(Variables& variables, const Variable& variable) {
  Variable* known = find_named(variables, variable.name);
  *(known != nullptr ? known : &variables.emplace_back()) = variable;
}

// Sets a variable, unless the preset or the user has set it or the value is empty.
void set_default(Variables& variables, const std::string& name, const Path& value,
                 const std::string& origin) {
  if (!value.empty() && find_named(variables, name) == nullptr)
    variables.push_back({{name, "", value.generic_string()}, {Strength::built_in, origin}});
}

// What hipcc builds for when the project names no target, and in CMake's own checks. Left alone it
// would look for a GPU, and on finding none build for gfx803.
std::string hipcc_targets(const host::Toolchain& rocm, const Architectures& architectures) {
  Words names = gpu::target_names(architectures.targets);
  for (const gpu::Target& target : gpu::all_targets(gpu::Vendor::amd)) {
    if (names.empty() && rocm.can_build(target)) names.push_back(target.name());
  }
  return join(names, ",");
}

// CMake searches the variable CMAKE_PREFIX_PATH before the environment's, so a preset's ROCm would
// hide the user's own copy of a library.
void put_users_prefixes_first(const Environment& inherited, Configuration& configuration) {
  Variable* prefixes = find_named(configuration.variables, "CMAKE_PREFIX_PATH");
  if (prefixes == nullptr || prefixes->origin.source != preset::Source::built_in_preset) return;
  Words all;
  for (const Path& folder : os::search_path(lookup(inherited, "CMAKE_PREFIX_PATH")))
    append_new(all, absolute_here(folder).generic_string());
  for (const std::string& folder : split(prefixes->value, ";")) append_new(all, folder);
  prefixes->value = join(all, ";");
}

void add_rocm_environment(const Environment& inherited, host::Host& host,
                          const host::Toolchain& rocm, Variables& environment,
                          const std::string& origin) {
  // Without ROCM_PATH, projects assume /opt/rocm. With it, clang looks for its device libraries in
  // one place only, so it is set only if they are there.
  if (lookup(inherited, "ROCM_PATH").empty() && rocm.root != "/opt/rocm" &&
      real_path(rocm.device_libraries) == real_path(rocm.root / "amdgcn/bitcode")) {
    set_default(environment, "ROCM_PATH", rocm.root, origin);
  }
  // Kernel generators ask the hipcc on PATH.
  if (host.is_saved() || rocm.root == "/usr") return;
  const host::Prober& prober = host.prober();
  const Path ours = prober.find((rocm.root / "bin/hipcc").string());
  const Path on_path = prober.find("hipcc");
  if (!ours.empty() && !on_path.empty() && real_path(on_path) != real_path(ours) &&
      rocm.origin != "PATH" && find_named(environment, "PATH") == nullptr) {
    const std::string path =
        ours.parent_path().string() + os::path_separator() + lookup(inherited, "PATH");
    environment.push_back({{"PATH", "", path}, {Strength::built_in, origin}});
  }
}

// Whether plain C++ stays with the host's compiler. It does with CMake's HIP language, and where
// only this machine's GPU suggests HIP, until CMake shows C++ files that are compiled as HIP.
bool cxx_is_for_host(const preset::Preset& preset, KnownProject& project,
                     const Architectures& architectures) {
  const cmake::GpuUse& use = project.text().hip;
  const bool only_language =
      (use.language == cmake::Use::always && !use.links_device_target) ||
      (use.language == cmake::Use::sometimes && use.package == cmake::Use::never);
  const bool may_be_host_only = use.any() == cmake::Use::never && architectures.is_detected &&
                                contains(preset.backends, "cpu");
  const project::Findings& found = project.findings();
  return (only_language || may_be_host_only || found.needs_host_cxx) && !found.compiles_cxx_as_hip;
}

void add_rocm(const Scope& scope, host::Host& host, KnownProject& project,
              const Architectures& architectures, Configuration& configuration) {
  const host::Toolchain& rocm = host.toolchain(Backend::hip);
  const Environment& inherited = scope.environment();
  Variables& variables = configuration.variables;
  const std::string origin = format("the toolchain ({})", rocm.origin);
  const std::string targets = hipcc_targets(rocm, architectures);
  set_default(configuration.environment, "HCC_AMDGPU_TARGET", targets, "the architectures");
  set_default(variables, "GPUBUILD_HIPCC_TARGETS", targets, "the architectures");
  if (rocm.compiler.empty()) return;
  add_rocm_environment(inherited, host, rocm, configuration.environment, origin);
  set_default(variables, "GPUBUILD_ROCM_ROOT", rocm.root, origin);
  set_default(variables, "GPUBUILD_HIP_COMPILER",
              rocm.language_compiler.empty() ? rocm.device_compiler : rocm.language_compiler,
              origin);
  set_default(variables, "GPUBUILD_HIP_DEVICE_LIBRARIES", rocm.libraries_to_name, origin);
  if (!rocm.libraries_to_name.empty())
    set_default(variables, "GPUBUILD_HIP_VERSION", rocm.version, origin);
  if (!architectures.targets.empty() && lookup(inherited, "CMAKE_TOOLCHAIN_FILE").empty()) {
    configuration.nested_toolchain_file = configuration.our_file("nested-hip");
  }

  const Path toolchain_file = configuration.value("CMAKE_TOOLCHAIN_FILE");
  const bool uses_our_file = toolchain_file == configuration.our_file("hip");
  if (uses_our_file && cxx_is_for_host(scope.preset(), project, architectures)) return;
  set_default(variables, "GPUBUILD_CXX_COMPILER", rocm.compiler, origin);
  // Projects' toolchain files name amdclang++ unless CXX is set. hip.cmake mends the rest, but
  // only from CMake 3.24 on.
  if (!uses_our_file && lookup(inherited, "CXX").empty() &&
      !is_file(rocm.root / "bin/amdclang++") &&
      has_text(read_file(toolchain_file).value_or(""), "amdclang")) {
    set_default(configuration.environment, "CXX", rocm.compiler, origin);
    if (lookup(inherited, "CC").empty()) set_default(configuration.environment, "CC", "cc", origin);
  }
}

void add_cuda(const Environment& inherited, const host::Toolchain& cuda,
              Configuration& configuration) {
  set_default(configuration.variables, "GPUBUILD_CUDA_COMPILER", cuda.compiler,
              format("the toolchain ({})", cuda.origin));
  if (cuda.host_compiler_is_nvccs_own || cuda_flags_name_host_compiler(configuration, inherited))
    return;
  set_default(configuration.variables, "GPUBUILD_CUDA_HOST_COMPILER", cuda.host_compiler,
              "CXX or CUDAHOSTCXX");
}

// Tells CMake and the build about the toolchain. Nothing is set that they work without.
void add_toolchain(const Scope& scope, host::Host& host, KnownProject& project, const Build& build,
                   Configuration& configuration) {
  const Backend backend = build.backend.backend;
  put_users_prefixes_first(scope.environment(), configuration);
  if (backend == Backend::hip) add_rocm(scope, host, project, build.architectures, configuration);
  if (backend == Backend::cuda)
    add_cuda(scope.environment(), host.toolchain(backend), configuration);
}

class ConfigurationChooser {
public:
  ConfigurationChooser(Scope& scope, host::Host& host, KnownProject& project, const Build& build,
                       Diagnostics& diagnostics)
      : m_scope(scope),
        m_host(host),
        m_project(project),
        m_build(build),
        m_diagnostics(diagnostics) {}

  Configuration choose() {
    m_result.source_dir = m_build.source_dir;
    m_result.build_dir = m_build.build_dir;
    m_result.build_type = m_build.build_type;
    const Path root = real_path(m_scope.text("core.build_dir"));
    m_result.build_root =
        is_within(m_result.build_dir, root) && !is_within(m_result.source_dir, root)
            ? root
            : m_result.build_dir;
    if (const std::string destdir = user_variable("DESTDIR"); !destdir.empty()) {
      m_result.destdir = absolute_here(destdir).generic_string();
    }
    for (const preset::Layer& layer : m_scope.preset().layers) apply_layer(layer);
    const UserArguments arguments = read_user_arguments(m_scope);
    for (const Variable& variable : arguments.variables) put(m_result.variables, variable);
    m_result.arguments = arguments.others;
    if (const std::string type = m_result.value("CMAKE_BUILD_TYPE"); !type.empty())
      m_result.build_type = type;
    for (const std::string& pattern : m_scope.list("build.inputs"))
      m_result.inputs.push_back(absolute_from(m_result.source_dir, pattern));
    choose_generator(arguments.generator);
    add_adjustments(arguments);
    add_toolchain_file();
    add_toolchain(m_scope, m_host, m_project, m_build, m_result);
    add_hooks();
    add_stack();
    add_secrets(arguments);
    return m_result;
  }

private:
  void apply_layer(const preset::Layer& layer) {
    Words set_here;
    for (const preset::Rule& rule : layer.rules) {
      const auto cause = m_scope.fires(rule, layer);
      if (!cause) continue;
      report_messages(rule, layer);
      for (const std::string& name : rule.unset) {
        std::erase_if(m_result.variables,
                      [&](const Variable& variable) { return variable.name == name; });
      }
      for (const bool is_env : {false, true}) {
        Variables& variables = is_env ? m_result.environment : m_result.variables;
        for (const preset::Assignment& assignment : is_env ? rule.env : rule.cmake) {
          const Setting setting = m_scope.evaluate(assignment, layer, *cause);
          const auto [name, type] = split_once(assignment.name, ":");
          const std::string id = format("{} {}", is_env, name);
          const Variable* earlier = find_named(variables, name);
          if (earlier != nullptr &&
              !overrides(setting.origin, earlier->origin, contains(set_here, id)))
            continue;
          // A file's [env] is a default: the user's own environment is the stronger layer.
          if (is_env && !setting.is_given() && !user_variable(name).empty()) continue;
          put(variables,
              {{std::string(name), std::string(type), setting.value.text()}, setting.origin});
          set_here.push_back(id);
        }
      }
    }
  }

  void report_messages(const preset::Rule& rule, const preset::Layer& layer) {
    const auto expand = [&](const std::optional<preset::Expression>& text) {
      return text ? m_scope.evaluate({"", *text, rule.place}, layer).value.text() : "";
    };
    if (rule.error) throw usage_error(expand(rule.error), expand(rule.hint)).at(rule.place);
    if (rule.problem) m_diagnostics.report(host_error(expand(rule.problem), expand(rule.hint)));
    if (rule.warning)
      m_diagnostics.notices.warn(expand(rule.warning) +
                                 (rule.hint ? "; " + expand(rule.hint) : ""));
  }

  std::string user_variable(std::string_view name) const {
    return lookup(m_scope.environment(), name);
  }

  void choose_generator(const std::string& named) {
    Generator& generator = m_result.generator;
    const Setting& ninja = m_scope.get("core.ninja");
    generator.name = named;
    if (generator.name.empty() && !ninja.is_given())
      generator.name = user_variable("CMAKE_GENERATOR");
    if (generator.name.empty() && !ninja.is_given() && m_scope.is_true("build.generators")) {
      generator = {Generator::Kind::other, m_scope.text("build.generators")};
      for (const std::string& choice : m_scope.list("build.generators"))
        generator.choices.push_back(shell_split(choice));
      return;
    }
    if (generator.name.empty()) generator.name = ninja.value.is_true() ? "Ninja" : "Unix Makefiles";
    generator.choices = {{"-G", generator.name}};
    generator.kind = generator.name == "Ninja"            ? Generator::Kind::ninja
                     : generator.name == "Unix Makefiles" ? Generator::Kind::make
                                                          : Generator::Kind::other;
    if (generator.kind == Generator::Kind::other) return;
    generator.program = m_result.value("CMAKE_MAKE_PROGRAM");
    if (generator.program.empty())
      generator.program = generator.kind == Generator::Kind::ninja ? "ninja" : "make";
    const host::Prober& prober = m_host.prober();
    if (generator.program == "ninja" && prober.find("ninja").empty() &&
        !prober.find("ninja-build").empty()) {
      generator.program = "ninja-build";
    }
  }

  void add_toolchain_file() {
    const std::string name = "CMAKE_TOOLCHAIN_FILE";
    const auto names_one = [](const std::string& argument) {
      return argument.starts_with("--toolchain");
    };
    if (find_named(m_result.variables, name) || find_where(m_result.arguments, names_one)) return;
    if (const Setting& own = m_scope.get("build.toolchain_file"); own.value.is_true()) {
      const Path file = absolute_from(m_result.source_dir, own.value.text());
      if (is_file(file) || m_host.is_saved()) {
        set_default(m_result.variables, name, file, own.origin.text);
        return;
      }
      const std::string missing = format("there is no toolchain file {}", file);
      if (own.origin.source != preset::Source::built_in_preset)
        throw usage_error(missing).at(own.origin.text);
      m_diagnostics.notices.warn(missing + "; using gpubuild's own");
    }
    if (!user_variable(name).empty()) return;
    set_default(m_result.variables, name, m_result.our_file(backend_name(m_build.backend.backend)),
                "the backend");
  }

  // Sets the variables that earlier configures have found, except those of the user or a preset.
  void add_adjustments(const UserArguments& arguments) {
    if (m_project.findings().adjustments.empty()) return;
    const project::Requested requested = choose_requested(m_scope, m_build);
    const TextMap preloaded = arguments.preloaded_variables(m_build.build_dir);
    for (const project::Adjustment& adjustment : m_project.findings().adjustments) {
      const auto value = value_for(adjustment, requested);
      const Variable* earlier = find_named(m_result.variables, adjustment.name);
      const bool only_respells = earlier != nullptr && adjustment.respells() &&
                                 earlier->origin.source == preset::Source::built_in_preset;
      if (!value || (earlier != nullptr && !only_respells) || preloaded.contains(adjustment.name))
        continue;
      put(m_result.variables, {{adjustment.name, "", *value},
                               {Strength::built_in, "found: " + adjustment.role()},
                               true});
    }
  }

  void add_hooks() {
    const std::string hook = "CMAKE_PROJECT_INCLUDE_BEFORE";
    if (Variable* theirs = find_named(m_result.variables, hook))
      theirs->name = "GPUBUILD_CHAINED_INCLUDE";
    set_default(m_result.variables, hook, m_result.our_file("hooks"), "gpubuild");
    set_default(m_result.variables, "GPUBUILD_LAUNCHER", os::lasting_path(), "gpubuild");
    set_default(m_result.variables, "GPUBUILD_BACKEND", backend_name(m_build.backend.backend),
                m_build.backend.origin.text);
    if (m_scope.text("core.backend") == "cpu")
      set_default(m_result.variables, "GPUBUILD_NO_GPU", "ON",
                  m_scope.get("core.backend").origin.text);
    const Setting& folders = m_scope.get("build.folders");
    set_default(m_result.variables, "GPUBUILD_FOLDERS", folders.value.text(), folders.origin.text);
  }

  // Points CMake at the other members of a stack; nested projects get that through the environment.
  void add_stack() {
    const std::string name = "CMAKE_PREFIX_PATH";
    const std::string reason = "what it is built against";
    set_default(m_result.variables, k_awaited_variable, join(m_build.membership.awaited, ";"),
                "the members that it is not known to need");
    Words prefixes;
    for (const Path& prefix : m_build.membership.prefixes)
      prefixes.push_back(prefix.generic_string());
    if (prefixes.empty()) return;
    set_default(m_result.variables, "GPUBUILD_WITH", join(prefixes, ";"), reason);
    const auto put_first = [&](Variables& variables, const std::string& usual,
                               const std::string& gap) {
      const Variable* earlier = find_named(variables, name);
      const std::string rest = earlier != nullptr ? earlier->value : usual;
      put(variables, {{name, "", join(prefixes, gap) + (rest.empty() ? "" : gap + rest)},
                      {Strength::built_in, reason}});
    };
    put_first(m_result.variables, "", ";");
    put_first(m_result.environment, user_variable(name), os::path_separator());
  }

  void add_secrets(const UserArguments& arguments) {
    for (const Variables* list : {&m_result.variables, &m_result.environment}) {
      for (const Variable& variable : *list) note_secrets(variable.name, variable.value);
    }
    Words names;
    for (const Variable& variable : m_result.variables) {
      if (cmake::holds_secret(variable)) names.push_back(variable.name);
    }
    for (const auto& [name, place] : arguments.preloaded_variables(m_build.build_dir)) {
      if (is_secret_name(name)) append_new(names, name);
    }
    set_default(m_result.variables, k_hidden_variable, join(names, ";"),
                "the variables with a secret");
  }

  Scope& m_scope;
  host::Host& m_host;
  KnownProject& m_project;
  const Build& m_build;
  Diagnostics& m_diagnostics;
  Configuration m_result;
};

}  // namespace

Setting choose_build_type(const Setting& debug, const Setting& relwithdebinfo, Notices& notices) {
  const bool both = debug.value.is_true() && relwithdebinfo.value.is_true();
  if (both && debug.origin.strength == relwithdebinfo.origin.strength) {
    notices.warn("--debug and --relwithdebinfo are both set; building Debug");
  }
  if (relwithdebinfo.value.is_true() &&
      (!both || relwithdebinfo.origin.strength > debug.origin.strength)) {
    return {"RelWithDebInfo", relwithdebinfo.origin};
  }
  return debug.value.is_true() ? Setting{"Debug", debug.origin} : Setting{"Release"};
}

Configuration choose_configuration(Scope& scope, host::Host& host, KnownProject& project,
                                   const Build& build, Diagnostics& diagnostics) {
  return ConfigurationChooser(scope, host, project, build, diagnostics).choose();
}

}  // namespace gpubuild::settings
