#include "gpubuild/model/cmake/cache.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/secrets.hpp"

namespace gpubuild::cmake {
namespace {

bool takes_value(std::string_view word) {
  return word.size() == 2 && word[0] == '-' && contains(std::string_view("DUGCTASB"), word[1]);
}

bool is_long_option(std::string_view word) {
  static const Words k_prefixes =
      split("--check-system-vars --compile-no-warning-as-error --debug- --fresh --graphviz "
            "--install-prefix --log-context --log-level --no-warn-unused-cli --preset --profiling- "
            "--toolchain --trace --warn-un");
  return find_where(k_prefixes, [&](const auto& prefix) { return word.starts_with(prefix); });
}

// "dev" for -Wdev, -Wno-dev, -Werror=dev and -Wno-error=dev. Empty for a word without -W.
std::string_view warning_category(std::string_view word) {
  if (!word.starts_with("-W")) return {};
  for (const std::string_view part : {"-W", "no-", "error="}) {
    if (word.starts_with(part)) word.remove_prefix(part.size());
  }
  return word;
}

// Compilers have -D, -U, -G and two of the warnings too, so among flags fewer words are CMake's.
bool starts_option(std::string_view word, std::string_view next, bool among_flags) {
  if (word == "-D") return has_text(next, "=");
  if (word.starts_with("-D")) return has_text(word, "=");
  if (is_long_option(word) || word.starts_with("-GNinja")) return true;
  if (word == "-G") return !next.empty() && is_letter(next[0]);
  const auto warns_of = [&](std::string_view categories) {
    return contains(split(categories), warning_category(word));
  };
  if (warns_of("author dev experimental install-absolute-destination policy unused-cli"))
    return true;
  return !among_flags && (takes_value(word.substr(0, 2)) || warns_of("deprecated uninitialized"));
}

}  // namespace

std::string Definition::argument() const {
  return format("-D{}{}{}={}", name, type.empty() ? "" : ":", type, value);
}

std::optional<Definition> parse_definition(std::string_view text) {
  const auto [typed_name, value] = split_once(text, "=");
  const auto [name, type] = split_once(trim(typed_name), ":");
  if (typed_name == text || name.empty()) return std::nullopt;
  return Definition{std::string(name), std::string(type), std::string(value)};
}

bool holds_secret(const Definition& variable) {
  const std::string& name = variable.name;
  // Among flags, many names only look like a secret's.
  if (has_text(name, "FLAGS")) return holds_noted_secret(variable.value);
  // A password may be a common word, and so be part of a path that the build cannot do without.
  const bool is_structural = name.starts_with("GPUBUILD_") || name.starts_with("CMAKE_") ||
                             (Path(variable.value).is_absolute() && path_exists(variable.value));
  return !is_structural && redacted_value(name, variable.value) != variable.value;
}

Words split_arguments(std::string_view text, Quoting quoting) {
  const std::vector<ShellWord> words = scan_shell_words(text, quoting);
  Words arguments;
  for (size_t i = 0; i < words.size(); ++i) {
    const ShellWord& word = words[i];
    // A lone quote, as in O'Brien, is part of the value.
    const std::string content = word.closed ? word.text : std::string(text.substr(word.begin));
    const std::string last = arguments.empty() ? "" : arguments.back();
    const bool in_value = takes_value(last.substr(0, 2));
    const bool among_flags = has_text(split_once(last, "=").first, "FLAGS");
    const std::string next = i + 1 < words.size() ? words[i + 1].text : "";
    if (takes_value(last)) {
      arguments.back() += content;
    } else if (!in_value || starts_option(content, next, among_flags)) {
      arguments.push_back(content);
    } else {
      arguments.back().append(text.substr(words[i - 1].end, word.begin - words[i - 1].end));
      arguments.back().append(content);
    }
  }
  return arguments;
}

Words with_absolute_files(Words arguments) {
  bool file_follows = false;
  for (std::string& argument : arguments) {
    const std::string option = argument.starts_with("-C")             ? "-C"
                               : argument.starts_with("--toolchain=") ? "--toolchain="
                                                                      : "";
    const Path file = argument.substr(option.size());
    const bool names_file =
        std::exchange(file_follows, argument == "--toolchain") || !option.empty();
    if (names_file && is_file(file)) argument = option + absolute_here(file).generic_string();
  }
  return arguments;
}

void export_toolchain(const Definition& definition, Environment& environment,
                      std::string& rocm_path) {
  static const TextMap k_equivalents{{"CMAKE_C_COMPILER", "CC"},
                                     {"CMAKE_CXX_COMPILER", "CXX"},
                                     {"CMAKE_HIP_COMPILER", "HIPCXX"},
                                     {"CMAKE_CUDA_COMPILER", "CUDACXX"},
                                     {"CMAKE_CUDA_HOST_COMPILER", "CUDAHOSTCXX"},
                                     {"CUDAToolkit_ROOT", "CUDA_PATH"}};
  const std::string_view value = split_once(definition.value, ";").first;
  if (definition.name == "ROCM_PATH") rocm_path = value;
  if (const std::string name = lookup(k_equivalents, definition.name); !name.empty())
    environment[name] = value;
}

std::string staged(const std::string& destdir, const std::string& name) {
  return destdir + name.substr(!destdir.empty() && has_drive_letter(name) ? 2 : 0);
}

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
