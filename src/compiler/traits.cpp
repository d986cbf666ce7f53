#include "gpubuild/compiler/traits.hpp"

#include "gpubuild/base/embedded.hpp"
#include "gpubuild/base/toml.hpp"

namespace gpubuild::compiler {
namespace {

enum class OptionClass { plain, one_pass, located, verbatim, whole, side_files, unknown };
const Words k_class_names{"plain", "one_pass",   "located", "verbatim",
                          "whole", "side_files", "unknown"};

using OptionTable = std::map<std::string, OptionClass, std::less<>>;

// The table of options for each kind of tool.
std::map<std::string, OptionTable> read_option_tables() {
  const std::string file = "toolchains/compiler-options.toml";
  const TomlNode root = parse_toml(embedded_file(file), file);
  std::map<std::string, OptionTable> tables;
  for (const TomlNode& tool : root.table()) {
    tool.allow_only(k_class_names);
    for (const TomlNode& list : tool.table()) {
      for (const std::string& pattern : split(list.string()))
        tables[tool.name][pattern] =
            parse_name<OptionClass>(k_class_names, list.name).value_or(OptionClass::unknown);
    }
  }
  return tables;
}

OptionClass class_of(const std::string& tool, const std::string& option) {
  constexpr size_t k_longest_pattern = 64;
  static const auto k_tables = read_option_tables();
  const OptionTable& table = k_tables.at(tool);
  auto found = table.find(option);
  for (size_t size = std::min(option.size(), k_longest_pattern); size > 0 && found == table.end();
       --size)
    found = table.find(option.substr(0, size) + "*");
  return found == table.end() ? OptionClass::unknown : found->second;
}

// The name of the job's table of options; empty for a program that is not known.
std::string kind_of_tool(const Words& job) {
  using Names = std::initializer_list<std::string_view>;
  const std::string name = program_name(job[0]);
  const auto is_one_of = [&](Names names) {
    return find_where(names, [&](std::string_view one) {
      return name == one || name.ends_with("-" + std::string(one));
    });
  };
  if ((job.size() > 1 && job[1].starts_with("-cc1")) || is_one_of({"cc1", "cc1plus", "as"}))
    return "compilers";
  if (is_one_of({"cudafe++", "cicc", "ptxas", "fatbinary"})) return "nvidia";
  const Names linkers{"lld", "clang-offload-", "llvm-offload-", "clang-linker-wrapper", "objcopy"};
  return find_where(linkers, [&](std::string_view part) { return has_text(name, part); })
             ? "linkers"
             : "";
}

// Whether the option's value may itself look like an option.
bool takes_any_value(std::string_view option) {
  return contains(
      std::initializer_list<std::string_view>{"-o", "-D", "-target-feature", "-aux-target-feature",
                                              "-dwarf-debug-flags", "-record-command-line"},
      option);
}

void note_option(OptionClass known, const std::string& option, Traits& traits) {
  using enum OptionClass;
  if (known == unknown && traits.uncacheable_reason.empty())
    traits.uncacheable_reason = "it has " + option.substr(0, option.find('='));
  traits.can_halve = traits.can_halve && known != one_pass;
  traits.records_locations = traits.records_locations || known >= located;
  traits.reads_every_byte = traits.reads_every_byte || known >= verbatim;
  if (is_prefix_map(option)) {
    append_new(traits.mapped_prefixes,
               std::string(split_once(split_once(option, "=").second, "=").first));
  }
  traits.reads_comments = traits.reads_comments || option == "-W" || option.ends_with("extra") ||
                          has_text(option, "implicit-fallthrough");
  traits.has_fatal_warnings =
      traits.has_fatal_warnings || option.starts_with("-Werror") || option == "-pedantic-errors";
  traits.can_split = traits.can_split && known < whole;
  traits.writes_side_files = traits.writes_side_files || known == side_files;
}

}  // namespace

Traits traits_of(const Jobs& jobs) {
  constexpr std::string_view k_for_llvm = "-plugin-opt=";
  Traits traits;
  for (const Words& job : jobs) {
    const std::string tool = kind_of_tool(job);
    if (tool.empty())
      return {.uncacheable_reason = "it runs " + program_name(job[0]), .can_split = false};
    // Only a GPU's pass is ever halved.
    const bool could_halve = traits.can_halve;
    const bool is_for_gpu = contains(job, "-fcuda-is-device");
    for (size_t at = 1; at < job.size(); ++at) {
      const std::string& word = job[at];
      if (job[at - 1] == "-mllvm") {
        note_option(class_of("llvm", word), word, traits);
      } else if (word.starts_with(k_for_llvm)) {
        const std::string option = word.substr(k_for_llvm.size());
        note_option(class_of("llvm", option), option, traits);
      } else if ((word.starts_with('-') || word.starts_with('@')) &&
                 !takes_any_value(job[at - 1])) {
        const bool is_plain =
            word == "-" || (is_for_gpu && class_of("gpu_passes", word) == OptionClass::plain);
        note_option(is_plain ? OptionClass::plain : class_of(tool, word), word, traits);
      }
    }
    if (!is_for_gpu) traits.can_halve = could_halve;
  }
  return traits;
}

std::vector<Path> side_files_of(const Path& object) {
  std::vector<Path> files;
  for (const char* extension : {".gcno", ".dwo", ".su", ".ci"})
    files.push_back(Path(object).replace_extension(extension));
  return files;
}

}  // namespace gpubuild::compiler
