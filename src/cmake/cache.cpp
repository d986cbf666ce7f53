#include "gpubuild/cmake/cache.hpp"

namespace gpubuild::cmake {

Cache read_cache_entries(const Path& build_dir) {
  constexpr std::string_view k_choices = "-STRINGS";
  Cache cache;
  std::string help;
  const std::string text = read_file(build_dir / "CMakeCache.txt").value_or("");
  for (const std::string_view line : lines(text)) {
    if (line.starts_with("//")) {
      help += replace_all(line.substr(2), "\\n", " ");
      continue;
    }
    const auto definition = line.starts_with('#') ? std::nullopt : parse_definition(line);
    if (definition && definition->name.ends_with(k_choices)) {
      // Properties follow all the entries.
      const std::string& name = definition->name;
      if (CacheEntry* owner = find_named(cache, name.substr(0, name.size() - k_choices.size())))
        owner->choices = split(definition->value, ";");
    } else if (definition) {
      cache.push_back({*definition, help});
    }
    help.clear();
  }
  return cache;
}

TextMap read_cache(const Path& build_dir) {
  TextMap values;
  for (const CacheEntry& entry : read_cache_entries(build_dir)) values[entry.name] = entry.value;
  return values;
}

bool is_true(std::string_view value) {
  const std::string word = upper(value);
  return !word.empty() && !word.ends_with("NOTFOUND") &&
         !contains(Words{"0", "OFF", "NO", "FALSE", "N", "IGNORE"}, word);
}

TextMap found_packages(const Cache& cache) {
  constexpr std::string_view k_suffix = "_DIR";
  TextMap folders;
  for (const CacheEntry& entry : cache) {
    if (entry.is_package_folder() && entry.name.ends_with(k_suffix) && is_true(entry.value))
      folders[entry.name.substr(0, entry.name.size() - k_suffix.size())] = entry.value;
  }
  return folders;
}

Path install_destination(const Path& build_dir, const std::string& destdir) {
  return staged(destdir, lookup(read_cache(build_dir), "CMAKE_INSTALL_PREFIX"));
}

}  // namespace gpubuild::cmake
