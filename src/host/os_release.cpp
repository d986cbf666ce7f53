#include "gpubuild/host/os_release.hpp"

#include "gpubuild/host/sysroot.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/util/shell_words.hpp"

namespace gpubuild::host {

std::string System::distribution_family() const {
  Words names{id};
  append(names, id_like);
  for (const std::string& name : names) {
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

}  // namespace gpubuild::host
