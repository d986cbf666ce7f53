#include <cerrno>
#include <thread>

#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include "gpubuild/base/os/system.hpp"

extern char** environ;

namespace gpubuild::os {
namespace {

utsname system_names() {
  utsname names{};
  uname(&names);
  return names;
}

bool is_program(const Path& file) {
  return access(file.c_str(), X_OK) == 0 && is_file(file);
}

Path user_folder(const Environment& environment, const char* variable, const char* in_home) {
  if (const Path set = lookup(environment, variable); set.is_absolute()) return set / "gpubuild";
  const Path home = home_folder(environment);
  return home.empty() ? Path() : home / in_home / "gpubuild";
}

}  // namespace

Words arguments(int count, char** values) {
  return {values + std::min(count, 1), values + count};
}

const Environment& environment() {
  static const Environment variables = [] {
    Environment result;
    for (char** entry = environ; *entry != nullptr; ++entry)
      result.emplace(split_once(*entry, "="));
    return result;
  }();
  return variables;
}

Path own_path() {
#ifdef __APPLE__
  char path[4096];
  uint32_t size = sizeof path;
  return _NSGetExecutablePath(path, &size) == 0 ? real_path(path) : Path();
#else
  std::error_code error;
  const Path path = std::filesystem::read_symlink("/proc/self/exe", error);
  return error ? find_program("gpubuild", environment()) : path;
#endif
}

Path lasting_path() {
  constexpr std::string_view k_added_by_linux = " (deleted)";
  std::string path = own_path().string();
  if (path.ends_with(k_added_by_linux) && !is_file(path))
    path.resize(path.size() - k_added_by_linux.size());
  return path;
}

std::string family() {
  const std::string name = lower(system_names().sysname);
  if (name == "darwin") return "macos";
  return name == "sunos" ? "solaris" : name;
}

std::string machine() {
  return system_names().machine;
}

int core_count() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

int64_t physical_memory() {
  return int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
}

std::optional<int64_t> available_memory() {
  return std::nullopt;
}

bool needs_sudo() {
  return geteuid() != 0;
}

std::string null_device() {
  return "/dev/null";
}

Quoting quoting() {
  return Quoting::posix;
}

std::string decoded(std::string_view bytes) {
  return std::string(bytes);
}

std::string path_separator() {
  return ":";
}

Path find_program(const Path& name, const Environment& environment) {
  if (name.has_parent_path()) return is_program(name) ? std::filesystem::absolute(name) : Path();
  const std::string folders =
      environment.contains("PATH") ? environment.at("PATH") : "/usr/bin:/bin";
  for (const Path& folder : search_path(folders)) {
    if (const Path file = folder / name; is_program(file)) return std::filesystem::absolute(file);
  }
  return {};
}

Path home_folder(const Environment& environment) {
  return lookup(environment, "HOME");
}

Path config_folder(const Environment& environment) {
  return user_folder(environment, "XDG_CONFIG_HOME", ".config");
}

Path cache_folder(const Environment& environment) {
  return user_folder(environment, "XDG_CACHE_HOME", ".cache");
}

bool is_terminal(Channel channel) {
  return isatty(static_cast<int>(channel)) != 0;
}

int terminal_width(Channel channel) {
  winsize size{};
  const bool known = ioctl(static_cast<int>(channel), TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : 80;
}

bool print(Channel channel, std::string_view text) {
  pollfd target{static_cast<int>(channel), POLLOUT, 0};
  while (!text.empty()) {
    const ssize_t written = write(target.fd, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<size_t>(written));
    } else if (errno == EAGAIN) {
      poll(&target, 1, -1);  // some CI runners leave their pipes non-blocking
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace gpubuild::os
