#include "gpubuild/model/host/os_release.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/model/host/limits.hpp"

namespace gpubuild::host {

std::string System::distribution_family() const {
  for (const std::string& name : with({id}, id_like)) {
    if (name == "debian" || name == "ubuntu") return "debian";
    if (name == "fedora" || name == "rhel" || name == "centos") return "fedora";
    if (name == "suse" || name == "sles" || name.starts_with("opensuse")) return "suse";
  }
  return id;
}

TextMap parse_os_release(std::string_view text) {
  TextMap values;
  for (const std::string_view line : lines(text)) {
    const auto [name, value] = split_once(trim(line), "=");
    if (!name.empty() && !name.starts_with('#')) {
      values[std::string(name)] = join(shell_split(value), " ");
    }
  }
  return values;
}

System detect_system(const Environment& environment) {
  auto text = read_file(sysroot(environment) / "etc/os-release");
  if (!text) text = read_file(sysroot(environment) / "usr/lib/os-release");
  const TextMap release = parse_os_release(text.value_or(""));
  const std::string id = lookup(release, "ID");
  return {.family = os::family(),
          .id = id.empty() ? os::family() : id,
          .version_id = lookup(release, "VERSION_ID"),
          .arch = os::machine(),
          .id_like = split(lookup(release, "ID_LIKE"))};
}

std::optional<PackageManager> package_manager(const System& system) {
  const std::string family = system.family == "windows" ? "windows" : system.distribution_family();
  if (family == "debian") {
    return PackageManager{family,
                          "deb",
                          {"apt-get", "install", "-y", "--no-install-recommends"},
                          {"apt-get", "install", "-y", "--reinstall", "--allow-downgrades"}};
  }
  if (family == "fedora") {
    const bool is_old = system.id != "fedora" && !system.version_id.empty() &&
                        compare_versions(system.version_id, "8") < 0;
    const Words install{is_old ? "yum" : "dnf", "install", "-y"};
    return PackageManager{family, "rpm", install, install};
  }
  if (family == "suse") {
    return PackageManager{
        family,
        "rpm",
        {"zypper", "--non-interactive", "install"},
        {"zypper", "--non-interactive", "install", "--force", "--allow-unsigned-rpm"}};
  }
  if (family == "windows")
    return PackageManager{family, "", {"vcpkg", "install", "--triplet=x64-windows"}, {}, false};
  return std::nullopt;
}

Words missing_packages(const Prober& prober, const PackageManager& manager, const Words& packages) {
  const auto ask = [&](const Words& argv) {
    return os::capture({argv, {}, prober.environment(), false}, std::chrono::seconds(30));
  };
  Words missing = packages;
  std::erase_if(missing, [&](const std::string& package) {
    if (manager.format == "deb")
      return has_text(ask({"dpkg-query", "-W", "-f=${Status}", package}).output, "ok installed");
    if (manager.format == "rpm") return ask({"rpm", "-q", "--whatprovides", package}).exit.ok();
    return has_text("\n" + ask({"vcpkg", "list", package}).output,
                    format("\n{}:x64-windows ", package));
  });
  return missing;
}

std::string install_advice(const System& system, const std::string& program) {
  static const std::map<std::string, TextMap> k_names_that_differ{
      {"debian", {{"ninja", "ninja-build"}, {"rpmbuild", "rpm"}, {"sbatch", "slurm-client"}}},
      {"fedora",
       {{"ninja", "ninja-build"},
        {"rpmbuild", "rpm-build"},
        {"g++", "gcc-c++"},
        {"sbatch", "slurm"}}},
      {"suse", {{"rpmbuild", "rpm-build"}, {"g++", "gcc-c++"}, {"sbatch", "slurm"}}}};
  const auto manager = package_manager(system);
  if (!manager || !manager->needs_root)
    return format("install {}, or add its folder to PATH", program);
  const std::string package = lookup(k_names_that_differ.at(manager->family), program);
  return format("sudo {} install {}", manager->format == "deb" ? "apt" : manager->install[0],
                package.empty() ? program : package);
}

}  // namespace gpubuild::host
