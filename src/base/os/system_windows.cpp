#include <bit>

#include "gpubuild/base/os/system.hpp"
#include "handle_windows.hpp"

namespace gpubuild::os {
namespace {

MEMORYSTATUSEX memory_status() {
  MEMORYSTATUSEX status{.dwLength = sizeof status};
  GlobalMemoryStatusEx(&status);
  return status;
}

// A file without one of these endings, such as the Perl script beside hipcc.bat, cannot be started.
Path with_ending(const Path& file) {
  const Words endings{".exe", ".com", ".bat", ".cmd"};
  if (contains(endings, lower(file.extension().string())) && is_file(file))
    return std::filesystem::absolute(file);
  for (const std::string& ending : endings) {
    if (const Path whole = Path(file).concat(ending); is_file(whole))
      return std::filesystem::absolute(whole);
  }
  return {};
}

Path user_folder(const Environment& environment, const char* variable, const char* otherwise) {
  for (const char* name : {variable, otherwise}) {
    if (const Path set = lookup(environment, name); set.is_absolute()) return set / "gpubuild";
  }
  return {};
}

HANDLE handle_of(Channel channel) {
  return GetStdHandle(channel == Channel::input    ? STD_INPUT_HANDLE
                      : channel == Channel::output ? STD_OUTPUT_HANDLE
                                                   : STD_ERROR_HANDLE);
}

}  // namespace

// The arguments of main are in the ANSI code page, which cannot represent most scripts.
Words arguments(int /*count*/, char** /*values*/) {
  const Words words = shell_split(narrow(GetCommandLineW()), Quoting::windows);
  return {words.begin() + (words.empty() ? 0 : 1), words.end()};
}

const Environment& environment() {
  static const Environment variables = [] {
    Environment result;
    wchar_t* const block = GetEnvironmentStringsW();
    for (const wchar_t* entry = block; *entry != L'\0'; entry += std::wcslen(entry) + 1) {
      const std::string text = narrow(entry);
      const auto [name, value] = split_once(text, "=");
      // Names get into fingerprints, which must not depend on how a shell spells them.
      if (!name.empty()) result.emplace(upper(name), value);
    }
    FreeEnvironmentStringsW(block);
    return result;
  }();
  return variables;
}

Path own_path() {
  constexpr DWORD k_longest_path = 32768;
  std::wstring path(k_longest_path, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), k_longest_path));
  return path;
}

Path lasting_path() {
  return own_path();
}

std::string family() {
  return "windows";
}

std::string machine() {
  SYSTEM_INFO system{};
  GetNativeSystemInfo(&system);
  return system.wProcessorArchitecture == PROCESSOR_ARCHITECTURE_ARM64 ? "arm64" : "x86_64";
}

int core_count() {
  // The mask describes one group of up to 64 cores, so it only counts where it leaves some out.
  DWORD_PTR allowed = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
  return allowed != all ? std::popcount(allowed)
                        : static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
}

int64_t physical_memory() {
  return static_cast<int64_t>(memory_status().ullTotalPhys);
}

std::optional<int64_t> available_memory() {
  return static_cast<int64_t>(memory_status().ullAvailPhys);
}

bool needs_sudo() {
  return false;
}

std::string null_device() {
  return "NUL";
}

Quoting quoting() {
  return Quoting::windows;
}

std::string decoded(std::string_view bytes) {
  const bool is_utf8 = narrow(widen(bytes)) == bytes;
  return is_utf8 ? std::string(bytes) : narrow(widen(bytes, CP_ACP));
}

std::string path_separator() {
  return ";";
}

Path find_program(const Path& name, const Environment& environment) {
  if (name.empty()) return {};
  if (name.has_parent_path()) return with_ending(name);
  for (const Path& folder : search_path(replace_all(lookup(environment, "PATH"), "\"", ""))) {
    if (Path file = with_ending(folder / name); !file.empty()) return file;
  }
  return {};
}

Path home_folder(const Environment& environment) {
  return lookup(environment, "USERPROFILE");
}

Path config_folder(const Environment& environment) {
  return user_folder(environment, "XDG_CONFIG_HOME", "APPDATA");
}

Path cache_folder(const Environment& environment) {
  return user_folder(environment, "XDG_CACHE_HOME", "LOCALAPPDATA");
}

// A console that cannot be made to understand escape sequences is treated like a pipe.
bool is_terminal(Channel channel) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(channel), &mode) != 0 &&
         (channel == Channel::input ||
          SetConsoleMode(handle_of(channel), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0);
}

int terminal_width(Channel channel) {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  const bool known = GetConsoleScreenBufferInfo(handle_of(channel), &screen) != 0;
  return known ? screen.srWindow.Right - screen.srWindow.Left + 1 : 80;
}

bool print(Channel channel, std::string_view text) {
  if (text.empty()) return true;
  DWORD mode = 0;
  DWORD written = 0;
  if (GetConsoleMode(handle_of(channel), &mode) == 0)
    return WriteFile(handle_of(channel), text.data(), static_cast<DWORD>(text.size()), &written,
                     nullptr) != 0;
  // A console reads bytes in its own code page.
  const std::wstring wide = widen(text);
  return WriteConsoleW(handle_of(channel), wide.data(), static_cast<DWORD>(wide.size()), &written,
                       nullptr) != 0;
}

}  // namespace gpubuild::os
