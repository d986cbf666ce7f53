#include "gpubuild/model/cmake/packages.hpp"

#include "gpubuild/base/files.hpp"
#include "gpubuild/base/os/system.hpp"

namespace gpubuild::cmake {
namespace {

std::string without_ending(std::string_view name, std::string_view ending) {
  return name.ends_with(ending) ? lower(name.substr(0, name.size() - ending.size())) : "";
}

}  // namespace

std::string package_of(const Path& file) {
  const std::string name = file.filename().string();
  return without_ending(name, name.ends_with("-config.cmake") ? "-config.cmake" : "Config.cmake");
}

std::vector<Path> package_files(const Path& prefix) {
  std::vector<Path> files;
  for (const char* folder : {".", "cmake", "lib*/cmake/*", "lib/*/cmake/*", "lib*/*", "share/*",
                             "share/cmake/*", "share/*/cmake"}) {
    for (const Path& file : glob(prefix / folder / "*onfig.cmake")) {
      if (!package_of(file).empty()) append_new(files, file.lexically_normal());
    }
  }
  return files;
}

std::string library_of(const Path& file) {
  const std::string name = lower(file.filename().string());
  const auto [stem, endings] = split_once(name, ".");
  const std::string_view kind = split_once(endings, ".").first;
  if (kind == "lib") return std::string(stem);
  const bool is_library = stem.starts_with("lib") && (kind == "so" || kind == "a" || kind == "dll");
  return is_library ? std::string(stem.substr(3)) : "";
}

std::vector<Lookup> lookups_of(const Cache& cache, const Reply& reply) {
  using Kind = Lookup::Kind;
  std::vector<Lookup> lookups;
  const auto add = [&](Kind kind, const std::string& name, const Path& found) {
    const auto is_same = [&](const Lookup& other) {
      return other.kind == kind && other.name == name && other.found == found;
    };
    if (!name.empty() && !find_where(lookups, is_same)) lookups.push_back({kind, name, found});
  };
  const CacheEntry* home = find_named(cache, "CMAKE_HOME_DIRECTORY");
  const Path source_dir = home != nullptr ? home->value : "";
  for (const CacheEntry& entry : cache) {
    const Path value = is_true(entry.value) ? entry.value : "";
    if (entry.is_package_folder()) add(Kind::package, without_ending(entry.name, "_DIR"), value);
    if (entry.type == "FILEPATH") add(Kind::library, library_of(value), value);
    if (entry.type == "STATIC" && value != source_dir)
      add(Kind::subproject, without_ending(entry.name, "_SOURCE_DIR"), value);
  }
  for (const Path& file : reply.inputs) {
    if (const std::string name = file.filename().string(); name.starts_with("Find"))
      add(Kind::package, without_ending(name.substr(4), ".cmake"), {});
    // A NAMEConfig.cmake among the sources is the project's own script, unless it lies in another
    // build's stage.
    if (!is_within(file, source_dir) || contains(file, os::k_state_folder))
      add(Kind::package, package_of(file), file.parent_path());
  }
  return lookups;
}

}  // namespace gpubuild::cmake
