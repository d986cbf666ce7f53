// The operating system, its distribution and its package manager.
#pragma once

#include "gpubuild/base/environment.hpp"
#include "gpubuild/base/text.hpp"
#include "gpubuild/model/host/prober.hpp"

namespace gpubuild::host {

struct System {
  std::string family;  // "linux", "windows", "macos", "solaris"
  std::string id;      // "ubuntu"
  std::string version_id;
  std::string arch;  // "x86_64"
  Words id_like;

  // "debian", "fedora" or "suse" for those and their relatives; else the id.
  std::string distribution_family() const;
};

// The assignments of an os-release file. The last of each name counts.
TextMap parse_os_release(std::string_view text);
System detect_system(const Environment& environment);

struct PackageManager {
  std::string family;  // the key of a preset's `packages`
  std::string format;  // of its own packages: "deb", "rpm", or none
  Words install;       // never prompts; names follow
  Words install_files;
  bool needs_root = true;
};

// The system's package manager; nothing on a distribution that gpubuild does not know.
std::optional<PackageManager> package_manager(const System& system);

// Those of the packages that are not installed. All of them where there is no way to ask.
Words missing_packages(const Prober& prober, const PackageManager& manager, const Words& packages);

// The command that installs the program here, as advice to the user.
std::string install_advice(const System& system, const std::string& program);

}  // namespace gpubuild::host
