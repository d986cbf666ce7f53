#include "gpubuild/host/packages.hpp"

#include "gpubuild/util/format.hpp"

namespace gpubuild::host {

std::string install_advice(const System& system, const std::string& program) {
  struct Family {
    std::string name;
    std::string command;
    Environment packages;  // by program, where the names differ
  };
  static const Family k_families[] = {
      {"debian",
       "sudo apt install",
       {{"ninja", "ninja-build"}, {"rpmbuild", "rpm"}, {"dpkg-deb", "dpkg"}}},
      {"fedora",
       "sudo dnf install",
       {{"ninja", "ninja-build"}, {"rpmbuild", "rpm-build"}, {"g++", "gcc-c++"}}},
      {"suse", "sudo zypper install", {{"rpmbuild", "rpm-build"}, {"g++", "gcc-c++"}}},
  };
  const Family* family = find_named(k_families, system.distribution_family());
  if (family == nullptr) return format("install {}, or add its folder to PATH", program);
  return format("{} {}", family->command,
                family->packages.contains(program) ? family->packages.at(program) : program);
}

}  // namespace gpubuild::host
