#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "toolchain_variables.hpp"

namespace gpubuild::settings {
namespace {

void put(Variables& variables, const Variable& variable) {
  Variable* known = find_named(variables, variable.name);
  *(known != nullptr ? known : &variables.emplace_back()) = variable;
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
    return m_result;
  }

private:
  void apply_layer(const preset::Layer& layer) {
    Words set_here;
    for (const preset::Rule& rule : layer.rules) {
      const auto cause = m_scope.fires(rule, layer);
      if (!cause) continue;
      speak(rule, layer);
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

  void speak(const preset::Rule& rule, const preset::Layer& layer) {
    const auto say = [&](const std::optional<preset::Expression>& text) {
      return text ? m_scope.evaluate({"", *text, rule.place}, layer).value.text() : "";
    };
    if (rule.error) throw usage_error(say(rule.error), say(rule.hint)).at(rule.place);
    if (rule.problem) m_diagnostics.report(host_error(say(rule.problem), say(rule.hint)));
    if (rule.warning)
      m_diagnostics.notices.warn(say(rule.warning) + (rule.hint ? "; " + say(rule.hint) : ""));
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
        offer(m_result.variables, name, file, own.origin.text);
        return;
      }
      const std::string missing = format("there is no toolchain file {}", file);
      if (own.origin.source != preset::Source::built_in_preset)
        throw usage_error(missing).at(own.origin.text);
      m_diagnostics.notices.warn(missing + "; using gpubuild's own");
    }
    if (!user_variable(name).empty()) return;
    offer(m_result.variables, name, m_result.our_file(backend_name(m_build.backend.backend)),
          "the backend");
  }

  // What the user or a preset has set stays.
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
    offer(m_result.variables, hook, m_result.our_file("hooks"), "gpubuild");
    offer(m_result.variables, "GPUBUILD_LAUNCHER", os::own_path(), "gpubuild");
    offer(m_result.variables, "GPUBUILD_BACKEND", backend_name(m_build.backend.backend),
          m_build.backend.origin.text);
    if (m_scope.text("core.backend") == "cpu")
      offer(m_result.variables, "GPUBUILD_NO_GPU", "ON", m_scope.get("core.backend").origin.text);
    const Setting& folders = m_scope.get("build.folders");
    offer(m_result.variables, "GPUBUILD_FOLDERS", folders.value.text(), folders.origin.text);
  }

  // The environment's search path is for nested projects.
  void add_stack() {
    const std::string name = "CMAKE_PREFIX_PATH";
    const std::string reason = "what it is built against";
    offer(m_result.variables, k_awaited_variable, join(m_build.membership.awaited, ";"),
          "the members that it is not known to need");
    Words prefixes;
    for (const Path& prefix : m_build.membership.prefixes)
      prefixes.push_back(prefix.generic_string());
    if (prefixes.empty()) return;
    offer(m_result.variables, "GPUBUILD_WITH", join(prefixes, ";"), reason);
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
