// What a run does beside compiling: dependencies, fetching CMake, packages and the preset's steps.
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/config/settings/choosers.hpp"
#include "gpubuild/model/host/limits.hpp"
#include "gpubuild/model/host/os_release.hpp"

namespace gpubuild::settings {
namespace {

using Manager = std::optional<host::PackageManager>;

// Without a terminal sudo must fail rather than ask for a password.
Words as_root(const host::PackageManager& manager, const Words& command) {
  Words argv;
  if (manager.needs_root && os::needs_sudo())
    argv = os::is_terminal(os::Channel::input) ? Words{"sudo"} : Words{"sudo", "-n"};
  append(argv, command);
  return argv;
}

// The system packages that the preset needs, by distribution family.
std::map<std::string, Words> wanted_packages(Scope& scope) {
  std::map<std::string, Words> packages;
  for (const preset::Layer& layer : scope.preset().layers) {
    for (const preset::Rule& rule : layer.rules) {
      if (rule.packages.empty() || !scope.fires(rule, layer)) continue;
      for (const preset::Assignment& list : rule.packages) {
        for (const std::string& name : scope.evaluate(list, layer).value.list()) {
          // The name reaches a command that runs as root, where it must not be an option or a file.
          if (name.empty() || !is_name_character(name[0]) ||
              name.find_first_of("/ ") != std::string::npos || name.ends_with('-')) {
            throw usage_error(format("'{}' is not a package's name", name),
                              "give each package as an item of the list, with no option or path")
                .at(list.place);
          }
          append_new(packages[list.name], name);
        }
      }
    }
  }
  return packages;
}

Dependencies dependencies_to_install(Scope& scope, host::Host& host, const Manager& manager,
                                     Notices& notices) {
  auto wanted = wanted_packages(scope);
  Dependencies dependencies{.otherwise = "nothing is missing"};
  if (!manager) {
    dependencies.otherwise =
        format("gpubuild does not know how {} installs packages", host.system().id);
    std::string advice;
    for (const auto& [family, names] : wanted)
      advice += format("\n  on {}: {}", family, join(names, " "));
    if (!advice.empty())
      notices.warn(
          format("{}; install the equivalents of these{}", dependencies.otherwise, advice));
    return dependencies;
  }
  const Words& listed = wanted[manager->family];
  const Words missing =
      host.is_saved() ? listed : host::missing_packages(host.prober(), *manager, listed);
  if (missing.empty()) return dependencies;
  // Container images come without apt's lists.
  const Path lists = host::sysroot(scope.environment()) / "var/lib/apt/lists";
  if (manager->format == "deb" && !host.is_saved() && is_folder(lists) &&
      glob(lists / "*_Packages*").empty()) {
    dependencies.commands.push_back(as_root(*manager, {"apt-get", "update"}));
  }
  dependencies.commands.push_back(as_root(*manager, manager->install));
  append(dependencies.commands.back(), missing);
  return dependencies;
}

Words package_formats(Scope& scope, const host::System& system, const Manager& manager,
                      bool system_install) {
  const bool has_own_format = manager && !manager->format.empty();
  const std::string native = has_own_format               ? manager->format
                             : system.family == "windows" ? "zip"
                                                          : "tgz";
  Words asked = scope.list("core.package");
  if (system_install || asked.empty()) asked.emplace_back("host");
  Words formats;
  for (const std::string& name : asked) append_new(formats, name == "host" ? native : name);
  return formats;
}

std::string package_suffix(const Setting& setting) {
  constexpr size_t k_longest = 200;
  std::string text(trim(setting.value.text(), "-"));
  const auto fits = [](char c) { return is_name_character(c) || c == '-' || c == '.' || c == '+'; };
  if (text.size() <= k_longest && std::all_of(text.begin(), text.end(), fits)) return text;
  throw usage_error(format("'{}' cannot be part of a package's name", text.substr(0, k_longest)),
                    format("use up to {} letters, digits, '.', '+', '-' and '_'", k_longest))
      .at(setting.origin.text);
}

class StepReader {
public:
  StepReader(Scope& scope, const Path& source_dir, const preset::Layer& layer,
             const preset::Step& step)
      : m_scope(scope), m_source_dir(source_dir), m_layer(layer), m_step(step) {}

  ExtraStep read() {
    ExtraStep step{m_step.name, m_step.anchor, m_step.runs_before, m_step.kind};
    step.cwd = paths("cwd").empty() ? m_source_dir : Path(paths("cwd")[0]);
    if (step.kind == "command") {
      step.arguments = words("run");
    } else if (step.kind == "remove") {
      refuse_unrooted(*find_named(m_step.fields, "remove"));
      step.arguments = paths("remove");
    } else if (step.kind == "copy") {
      step.arguments = {one_path("to")};
      append(step.arguments, paths("copy"));
    } else {
      step.arguments = {one_path("edit_json")};
      add_edits(step.arguments);
    }
    if (step.arguments.empty())
      throw usage_error(format("the step {} has nothing to work on", step.name),
                        "its list is empty in this build; add a `when` to the step")
          .at(m_step.condition.place);
    return step;
  }

private:
  Words evaluate(const preset::Assignment& field) {
    return m_scope.evaluate(field, m_layer).value.list();
  }

  // Refuses a pattern such as "{env.STAGE}/*" if its first part is empty.
  void refuse_unrooted(const preset::Assignment& field) {
    const preset::Expression& expression = field.value;
    if (expression.name == preset::k_make_list) {
      for (const preset::Expression& item : expression.operands)
        refuse_unrooted({field.name, item, field.place});
    }
    if (expression.name != preset::k_make_text || expression.operands.size() < 2 ||
        !join(evaluate({field.name, expression.operands[0], field.place}), "").empty()) {
      return;
    }
    const std::string pattern = join(evaluate(field), ";");
    if (pattern.find_first_of("/*?") != 0 || pattern.find_first_of("*?") == std::string::npos)
      return;
    throw usage_error(
        format("the step {} would remove '{}', because the start of its pattern is empty",
               m_step.name, pattern),
        "give that a value, or add a `when` to the step")
        .at(field.place);
  }

  Words words(std::string_view key) {
    const preset::Assignment* field = find_named(m_step.fields, key);
    return field != nullptr ? evaluate(*field) : Words();
  }

  Words paths(std::string_view key) {
    Words names = words(key);
    for (std::string& name : names) name = absolute_from(m_source_dir, name).generic_string();
    return names;
  }

  // An action takes its destination by position, so without one it would write to its first source.
  std::string one_path(std::string_view key) {
    const Words names = paths(key);
    if (names.size() == 1) return names[0];
    throw usage_error(format("'{}' of the step {} {}", key, m_step.name,
                             names.empty() ? "is empty" : "names several paths"),
                      "give it one path, or add a `when` to the step")
        .at(find_named(m_step.fields, key)->place);
  }

  // "KEY=VALUE" and "KEY+=WORDS", as the action takes them.
  void add_edits(Words& arguments) {
    for (const preset::Assignment& field : m_step.fields) {
      const auto [operation, key] = split_once(field.name, ".");
      if (operation == "set") arguments.push_back(format("{}={}", key, join(evaluate(field), ";")));
      for (const std::string& item : operation == "append" ? evaluate(field) : Words())
        append_new(arguments, format("{}+={}", key, item));
    }
  }

  Scope& m_scope;
  const Path& m_source_dir;
  const preset::Layer& m_layer;
  const preset::Step& m_step;
};

std::vector<ExtraStep> extra_steps(Scope& scope, const Path& source_dir, const Work& work) {
  std::vector<ExtraStep> steps;
  for (const preset::Layer& layer : scope.preset().layers) {
    for (const preset::Step& step : layer.steps) {
      const bool anchor_runs = (step.anchor != "install" || work.install) &&
                               (step.anchor != "test" || work.test) &&
                               (step.anchor != "package" || !work.package_formats.empty());
      const bool is_reached = work.builds_targets() || step.anchor == "configure" ||
                              (step.anchor == "build" && step.runs_before && !work.configure_only);
      if (anchor_runs && is_reached && scope.fires(step.condition, layer))
        steps.push_back(StepReader(scope, source_dir, layer, step).read());
    }
  }
  return steps;
}

// The files of --file, looked for from the working directory and then from the project's top. Any
// other name stays as it is, since the build may generate such a file.
std::vector<Path> named_files(const Words& names, const Path& source_dir) {
  std::vector<Path> files;
  for (const std::string& name : names) {
    const Path file = is_file(name) ? absolute_here(name) : absolute_from(source_dir, name);
    append_new(files, is_file(file) ? file : Path(name));
  }
  return files;
}

}  // namespace

Work choose_work(Scope& scope, host::Host& host, const Path& source_dir, bool is_needed,
                 Diagnostics& diagnostics) {
  const Manager manager = host::package_manager(host.system());
  Work work{.fresh = scope.is_true("core.fresh"),
            .reconfigure = scope.is_true("core.reconfigure"),
            .verbose = scope.is_true("core.verbose"),
            .keep_going = scope.is_true("core.keep_going"),
            .checks_targets = scope.is_true("core.target_check"),
            .configure_only = scope.is_true("core.configure_only"),
            .files = named_files(scope.list("core.file"), source_dir),
            .is_needed = is_needed,
            .shows_resources = scope.is_true("core.resources"),
            .writes_assembly = scope.is_true("core.asm")};
  if (scope.is_true("build.dependencies"))
    work.dependencies = dependencies_to_install(scope, host, manager, diagnostics.notices);
  if (!work.builds_targets()) {
    work.extra_steps = extra_steps(scope, source_dir, work);
    return work;
  }

  work.targets = scope.list("core.target");
  work.test = scope.is_true("core.test");
  work.install = scope.is_true("build.install");
  work.cleanup = scope.is_true("build.cleanup");
  work.intermediates = scope.list("build.intermediates");

  const bool system_install = scope.is_true("core.system_install");
  if (system_install || scope.is_true("build.package"))
    work.package_formats = package_formats(scope, host.system(), manager, system_install);
  work.package_suffix = package_suffix(scope.get("core.package_suffix"));
  if (system_install && manager && !manager->format.empty()) {
    work.system_install = {manager->format};
    append(work.system_install, as_root(*manager, manager->install_files));
  } else if (system_install) {
    diagnostics.report(
        host_error(format("gpubuild does not know how {} installs packages", host.system().id),
                   "use --install with --prefix instead"));
  }
  work.extra_steps = extra_steps(scope, source_dir, work);
  return work;
}

CmakeChoice choose_cmake(Scope& scope, host::Host& host, KnownProject& project, bool may_run) {
  const Path home = Path(scope.text("core.build_dir")) / "deps/cmake";
  const bool may_fetch =
      scope.is_true("core.cmake_install") && !scope.is_true("core.install_invoked");
  if (host.is_saved() || (!may_fetch && !is_folder(home))) return {};

  host::Prober& prober = host.prober();
  std::string needed = project.text().minimum_cmake;
  if (compare_versions(needed, k_oldest_cmake) < 0) needed = k_oldest_cmake;
  if (compare_versions(version_of_cmake(prober, prober.find("cmake")), needed) >= 0) return {};
  const bool windows = host.system().family == "windows";
  const Path from_conda = home / (windows ? "Library/bin" : "bin");
  const Path from_pip = home / "cmake/data/bin";
  CmakeChoice choice;
  for (const Path& folder : {from_conda, from_pip}) {
    const Path program = prober.find((folder / "cmake").string());
    if (!program.empty() &&
        (!may_run || compare_versions(version_of_cmake(prober, program), needed) >= 0)) {
      choice.folder = folder;
    }
  }
  if (!may_fetch || !choice.folder.empty()) return choice;

  // CMake 4 refuses projects that declare a version below 3.5, as many dependencies still do.
  const std::string wanted =
      format("cmake>={}{}", needed, compare_versions(needed, "4") < 0 ? ",<4" : "");
  const Words managers{"micromamba", "mamba", "conda"};
  const std::string* conda =
      find_where(managers, [&](const std::string& name) { return !prober.find(name).empty(); });
  if (conda != nullptr) {
    choice = {from_conda, {*conda, "create", "-y", "-q", "-p", home.string()}};
    append(choice.fetch, {"--override-channels", "-c", "conda-forge", wanted});
  } else {
    choice = {from_pip, {windows ? "python" : "python3", "-m", "pip", "install", "--no-input"}};
    append(choice.fetch, {"--upgrade", "--target", home.string(), wanted});
  }
  return choice;
}

}  // namespace gpubuild::settings
