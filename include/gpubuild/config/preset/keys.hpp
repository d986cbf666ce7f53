// The names that gpubuild's own code and presets share. Code names them through the types here, so
// that a misspelt one does not compile.
#pragma once

#include "gpubuild/base/text.hpp"

namespace gpubuild::preset {

// What presets/_core.toml declares, in its order. A test holds the two together.
inline constexpr std::string_view k_core_options[] = {"architecture",
                                                      "backend",
                                                      "debug",
                                                      "relwithdebinfo",
                                                      "target",
                                                      "project",
                                                      "with",
                                                      "file",
                                                      "resources",
                                                      "asm",
                                                      "configure_only",
                                                      "target_check",
                                                      "cmake_darg",
                                                      "cmake_arg",
                                                      "ninja",
                                                      "jobs",
                                                      "memory",
                                                      "scheduler",
                                                      "keep_going",
                                                      "cache",
                                                      "per_gpu",
                                                      "portable_paths",
                                                      "slice_of",
                                                      "audit_cache",
                                                      "again",
                                                      "fresh",
                                                      "reconfigure",
                                                      "verbose",
                                                      "dependencies",
                                                      "cmake_install",
                                                      "test",
                                                      "test_set",
                                                      "tests_per_gpu",
                                                      "test_timeout",
                                                      "install",
                                                      "prefix",
                                                      "package",
                                                      "package_suffix",
                                                      "system_install",
                                                      "cleanup",
                                                      "install_invoked",
                                                      "ci_labels",
                                                      "ci_gfx",
                                                      "split",
                                                      "fat",
                                                      "remote_cache",
                                                      "remote_cache_read_only",
                                                      "distribute",
                                                      "tasks",
                                                      "partition",
                                                      "account",
                                                      "sbatch_arg",
                                                      "src_path",
                                                      "build_dir",
                                                      "preset",
                                                      "profile",
                                                      "cmake_preset",
                                                      "project_version",
                                                      "dry_run",
                                                      "json",
                                                      "format",
                                                      "output",
                                                      "host_file",
                                                      "version",
                                                      "help"};
inline constexpr std::string_view k_build_settings[] = {
    "source",        "directory",  "folders", "toolchain_file", "uses_architectures",
    "expands_all",   "generators", "needs",   "turns_on_tests", "skip",
    "dependencies",  "tests",      "install", "package",        "cleanup",
    "intermediates", "inputs"};

// Not constexpr, so reaching it from a consteval constructor is the compile error.
void this_name_is_not_in_keys_hpp();

template <size_t Count>
constexpr bool is_listed(std::string_view name, const std::string_view (&names)[Count]) {
  return std::find(names, names + Count, name) != names + Count;
}

// "core.NAME" for one of gpubuild's own options, or "build.NAME" for a [build] setting.
class Key {
public:
  consteval Key(const char* text) : m_text(text) {
    if (!exists(text)) this_name_is_not_in_keys_hpp();
  }

  static constexpr bool exists(std::string_view text) {
    return (text.starts_with("core.") && is_listed(text.substr(5), k_core_options)) ||
           (text.starts_with("build.") && is_listed(text.substr(6), k_build_settings));
  }
  std::string text() const { return m_text; }

private:
  const char* m_text;
};

// One of gpubuild's own options by its bare name, as in "dry_run".
class CoreOption {
public:
  consteval CoreOption(const char* name) : m_name(name) {
    if (!is_listed(name, k_core_options)) this_name_is_not_in_keys_hpp();
  }

  std::string key() const { return std::string("core.") + m_name; }

private:
  const char* m_name;
};

// What gpubuild itself gives a value, for presets to read.
enum class Fact {
  os,
  os_id,
  os_version,
  distribution,
  cpu,
  cores,
  jobs,
  backend,
  architectures,
  toolchain_root,
  toolchain_version,
  cxx,
  install_dir,
  build_type,
  source_dir,
  binary_dir,
  project_name,
  project_version,
  launcher
};

struct FactName {
  Fact fact;
  std::string name;
  Words choices;  // every value that it can have, where those are few
};

inline const std::vector<FactName> k_facts{
    {Fact::os, "os", {"linux", "windows", "macos", "solaris", "freebsd"}},
    {Fact::os_id, "os_id"},
    {Fact::os_version, "os_version"},
    {Fact::distribution, "distribution"},
    {Fact::cpu, "cpu"},
    {Fact::cores, "cores"},
    {Fact::jobs, "jobs"},
    {Fact::backend, "backend", {"hip", "cuda", "cpu"}},
    {Fact::architectures, "architectures"},
    {Fact::toolchain_root, "toolchain_root"},
    {Fact::toolchain_version, "toolchain_version"},
    {Fact::cxx, "cxx"},
    {Fact::install_dir, "install_dir"},
    {Fact::build_type, "build_type", {"Debug", "RelWithDebInfo", "Release"}},
    {Fact::source_dir, "source_dir"},
    {Fact::binary_dir, "binary_dir"},
    {Fact::project_name, "project_name"},
    {Fact::project_version, "project_version"},
    {Fact::launcher, "gpubuild_launcher"},
};

}  // namespace gpubuild::preset
