// The operating system and its distribution.
#pragma once

#include "gpubuild/util/environment.hpp"
#include "gpubuild/util/text.hpp"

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

}  // namespace gpubuild::host
