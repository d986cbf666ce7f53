#include "choices.hpp"
#include "gpubuild/host/packages.hpp"
#include "gpubuild/host/sysroot.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/os/terminal.hpp"
#include "gpubuild/util/glob.hpp"
#include "gpubuild/util/shell_words.hpp"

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

// By distribution family.
std::map<std::string, Words> wanted_packages(Scope& scope) {
  std::map<std::string, Words> packages;
  for (const preset::Layer& layer : scope.preset().layers) {
    for (const preset::Rule& rule : layer.rules) {
      if (rule.packages.empty() || !scope.fires(rule, layer)) continue;
      for (const preset::Assignment& list : rule.packages) {
        for (const std::string& name : scope.evaluate(list, layer).value.list()) {
          // It reaches a command that runs as root, where it must not be an option or a file.
          if (name.empty() || !is_name_character(name[0]) ||
              name.find_first_of("/ ") != std::string::npos || name.ends_with('-')) {
            throw usage_error(format("'{}' is not a package's name", name)).at(list.place);
          }
          append_new(packages[list.name], name);
        }
      }
    }
  }
  return packages;
}

void add_packages(Resolver& resolver, const Manager& manager, Dependencies& dependencies) {
  host::Host& host = resolver.host();
  auto wanted = wanted_packages(resolver.scope());
  dependencies.otherwise = "nothing is missing";
  if (!manager) {
    dependencies.otherwise =
        format("gpubuild does not know how {} installs packages", host.system().id);
    std::string advice;
    for (const auto& [family, names] : wanted)
      advice += format("\n  on {}: {}", family, join(names, " "));
    if (!advice.empty())
      resolver.notices().warn(
          format("{}; install the equivalents of these{}", dependencies.otherwise, advice));
    return;
  }
  const Words& listed = wanted[manager->family];
  const Words missing =
      host.is_saved() ? listed : host::missing_packages(host.prober(), *manager, listed);
  if (missing.empty()) return;
  // Container images come without apt's lists.
  const Path lists = host::sysroot(resolver.invocation().environment) / "var/lib/apt/lists";
  if (manager->format == "deb" && !host.is_saved() && is_folder(lists) &&
      glob(lists / "*_Packages*").empty()) {
    dependencies.commands.push_back(as_root(*manager, {"apt-get", "update"}));
  }
  dependencies.commands.push_back(as_root(*manager, manager->install));
  append(dependencies.commands.back(), missing);
}

Words package_formats(Resolver& resolver, const Manager& manager, bool system_install) {
  const bool has_own_format = manager && !manager->format.empty();
  const std::string native = has_own_format                                 ? manager->format
                             : resolver.host().system().family == "windows" ? "zip"
                                                                            : "tgz";
  Words asked = resolver.scope().get("core.package").value.list();
  if (system_install || asked.empty()) asked.emplace_back("host");
  Words formats;
  for (const std::string& name : asked) append_new(formats, name == "host" ? native : name);
  return formats;
}

}  // namespace

Work choose_work(Resolver& resolver) {
  Scope& scope = resolver.scope();
  const Manager manager = host::package_manager(resolver.host().system());
  Work work{.fresh = scope.is_true("core.fresh"),
            .reconfigure = scope.is_true("core.reconfigure"),
            .verbose = scope.is_true("core.verbose"),
            .keep_going = scope.is_true("core.keep_going"),
            .checks_targets = scope.is_true("core.target_check"),
            .targets = scope.get("core.target").value.list(),
            .test = scope.is_true("core.test"),
            .install = scope.is_true("build.install"),
            .cleanup = scope.is_true("build.cleanup"),
            .intermediates = scope.get("build.intermediates").value.list()};
  if (scope.is_true("build.dependencies"))
    add_packages(resolver, manager, work.dependencies.emplace());
  for (const std::string& line : work.test ? scope.get("build.tests").value.list() : Words()) {
    if (Words argv = shell_split(line); !argv.empty())
      work.test_programs.push_back(std::move(argv));
  }

  const bool system_install = scope.is_true("core.system_install");
  if (system_install || scope.is_true("build.package"))
    work.package_formats = package_formats(resolver, manager, system_install);
  if (system_install && manager && !manager->format.empty()) {
    work.system_install = {manager->format};
    append(work.system_install, as_root(*manager, manager->install_files));
  } else if (system_install) {
    resolver.report(host_error(
        format("gpubuild does not know how {} installs packages", resolver.host().system().id),
        "use --install with --prefix instead"));
  }
  work.extra_steps = choose_extra_steps(resolver, work);
  return work;
}

}  // namespace gpubuild::settings
