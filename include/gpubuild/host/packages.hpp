// The system's package manager.
#pragma once

#include "gpubuild/host/os_release.hpp"
#include "gpubuild/host/prober.hpp"

namespace gpubuild::host {

struct PackageManager {
  std::string family;  // the key of a preset's `packages`
  std::string format;  // of its own packages: "deb", "rpm", or none
  Words install;       // never prompts; names follow
  Words install_files;
  bool needs_root = true;
};

// Nothing on a distribution that gpubuild does not know.
std::optional<PackageManager> package_manager(const System& system);

// Those of the packages that are not installed. All of them where there is no way to ask.
Words missing_packages(const Prober& prober, const PackageManager& manager, const Words& packages);

// The command that installs the program here, as advice to the user.
std::string install_advice(const System& system, const std::string& program);

}  // namespace gpubuild::host
