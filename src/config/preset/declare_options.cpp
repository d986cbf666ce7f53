// Builds a preset's list of options from the [options] tables of its files, and decides who owns
// each name and letter.
//
// A new release must not change what an existing preset means. So a preset's own option, and its
// abbreviations, win over a later built-in of that name, which then cannot be typed.
#include <set>

#include "gpubuild/base/error.hpp"
#include "preset_file.hpp"

namespace gpubuild::preset {
namespace {

// In the order of OptionType.
const Words k_type_names{"switch", "string", "integer", "path", "choice", "list", "arguments"};
// No preset can take these options over, since they are read before any preset is.
const Words k_reserved_names{"help", "preset", "profile", "src_path"};

// The built-in options that are as old as the preset format. No preset can have meant anything else
// by these names. The list is closed: a new option is a later one by not being here.
const Words k_first_options =
    split("architecture backend debug relwithdebinfo target cmake_darg cmake_arg ninja jobs memory "
          "scheduler cache fresh reconfigure verbose dependencies cmake_install test install "
          "prefix package system_install cleanup install_invoked ci_labels ci_gfx split "
          "remote_cache remote_cache_read_only distribute tasks partition account sbatch_arg "
          "src_path build_dir preset profile cmake_preset project_version dry_run json format "
          "output host_file version help");

bool is_later_built_in(const Option& option) {
  return option.is_core() && !contains(k_first_options, option.name);
}

OptionType read_type(const TomlNode& node) {
  if (const auto type = parse_name<OptionType>(k_type_names, node.string())) return *type;
  throw usage_error(format("unknown type '{}'", node.text), did_you_mean(node.text, k_type_names))
      .at(node.place);
}

void check_long_name(const std::string& name) {
  const std::string plain = option_name(name);
  if (name.size() < 2 || !is_letter(name[0]) ||
      !std::all_of(plain.begin(), plain.end(), is_name_character)) {
    throw usage_error(
        format("'{}' cannot be an option's name", name),
        "use two or more letters, digits, '-' and '_', without leading dashes; a single "
        "letter goes into short = \"x\"");
  }
}

std::string read_letter(const TomlNode& node, const Option& option, bool of_core) {
  const std::string& letter = node.string();
  if (letter.size() > 1 || (letter.size() == 1 && !is_letter(letter[0]))) {
    throw usage_error(format("'{}' is not a single letter", letter),
                      "leave the dash out, as in short = \"n\"")
        .at(node.place);
  }
  if (!of_core && letter != option.letter && !letter.empty() && has_text("ajgkh", letter)) {
    throw usage_error(format("-{} belongs to gpubuild", letter),
                      "any letter but a, j, g, k and h is free")
        .at(node.place);
  }
  return letter;
}

void read_fields(const TomlNode& node, Option& option, bool of_core) {
  node.allow_only({"type", "short", "aliases", "off", "choices", "default", "implicit", "from_env",
                   "help", "value_name", "group", "implies", "cmake", "env", "build", "packages",
                   "selected_only", "remembered", "brief"});
  if (const auto* field = node.find("remembered")) option.remembered = field->boolean();
  if (const auto* field = node.find("selected_only")) option.selected_only = field->boolean();
  if (const auto* field = node.find("choices")) {
    option.choices = field->strings();
    if (option.type == OptionType::flag) option.type = OptionType::choice;
  }
  if (const auto* field = node.find("type")) option.type = read_type(*field);
  if (const auto* field = node.find("short")) option.letter = read_letter(*field, option, of_core);
  if (const auto* field = node.find("aliases")) append(option.aliases, field->strings());
  if (const auto* field = node.find("off")) append(option.off, field->strings());
  if (const auto* field = node.find("from_env")) option.from_env = field->strings();
  if (const auto* field = node.find("implicit")) option.implicit = field->string();
  if (const auto* field = node.find("help")) option.help = field->string();
  if (const auto* field = node.find("brief")) option.brief = field->string();
  if (const auto* field = node.find("value_name")) option.value_name = field->string();
  if (const auto* field = node.find("group")) option.group = field->string();

  if (option.type == OptionType::choice && option.choices.empty()) {
    throw usage_error(format("'{}' is a choice without choices", option.name),
                      R"(add choices = ["a", "b"])");
  }
  if (option.type != OptionType::flag && !option.off.empty()) {
    throw usage_error(format("'{}' takes a value, so it cannot have 'off' names", option.name),
                      "remove `off`, or make the option a switch");
  }
}

// Takes the owner's letter and long names away from every other option. To take one from an option
// of the same file, whose keys are `in_this_file`, is an error.
void claim_names(const Option& owner, std::vector<Option>& options,
                 const std::set<std::string>& in_this_file) {
  const auto clash = [&](const std::string& flag, const Option& other) {
    return usage_error(format("{} is also the option '{}'", flag, other.spelling),
                       "give one of them another name");
  };
  for (Option& other : options) {
    if (&other == &owner || other.taken_over) continue;
    const bool is_protected = in_this_file.contains(other.key) ||
                              (other.is_core() && contains(k_reserved_names, other.name));
    if (!owner.letter.empty() && other.letter == owner.letter) {
      if (is_protected) throw clash("-" + owner.letter, other);
      other.letter.clear();
    }
    for (const std::string& name : owner.long_names()) {
      const auto same = [&](const std::string& theirs) {
        return option_name(theirs) == option_name(name);
      };
      other.taken_over = other.taken_over || same(other.spelling);
      const size_t taken = std::erase_if(other.aliases, same) + std::erase_if(other.off, same);
      if (is_protected && (other.taken_over || taken > 0)) throw clash("--" + name, other);
    }
  }
}

// The option that an entry changes; or `fresh`, newly added, if the entry declares one.
Option& option_for(const TomlNode& node, std::vector<Option>& options, Option fresh) {
  const bool only_adds = node.find("help") == nullptr && node.find("type") == nullptr;
  for (Option& option : options) {
    const bool may_change = !option.is_core() || (only_adds && !is_later_built_in(option));
    if (option.name == fresh.name && !option.taken_over && may_change) return option;
  }
  return options.emplace_back(std::move(fresh));
}

bool is_abbreviation(const std::string& name, const Preset& preset) {
  const auto is_same = [&](const std::string& known) { return option_name(known) == name; };
  const auto starts_so = [&](const std::string& known) {
    return option_name(known).starts_with(name);
  };
  return find_where(preset.abbreviate, starts_so) && !find_where(preset.abbreviate, is_same);
}

// Whether `name` is no_NAME for one of the preset's own options.
bool negates_own_option(const std::string& name, const Preset& preset) {
  const auto is_negated = [&](const std::string& own) { return "no_" + option_name(own) == name; };
  return find_where(preset.options, [&](const Option& option) {
    const Words names = option.long_names();
    return !option.is_core() && find_where(names, is_negated);
  });
}

}  // namespace

void declare_options(const TomlNode& table, const std::string& group,
                     std::vector<Option>& options) {
  const bool of_core = options.empty();
  std::set<std::string> in_this_file;
  for (const TomlNode& node : table.table()) {
    at_place(node.place, [&] {
      const std::string name = option_name(node.name);
      Option& option = option_for(node, options,
                                  {.name = name,
                                   .spelling = node.name,
                                   .key = (of_core ? "core." : "option.") + name,
                                   .group = group,
                                   .place = node.place});
      read_fields(node, option, of_core);
      for (const std::string& long_name : option.long_names()) check_long_name(long_name);
      if (!of_core) claim_names(option, options, in_this_file);
      in_this_file.insert(option.key);
    });
  }
}

void give_up_later_names(Preset& preset) {
  const auto has_meaning = [&](const std::string& spelling) {
    const std::string name = option_name(spelling);
    return is_abbreviation(name, preset) || negates_own_option(name, preset);
  };
  for (Option& option : preset.options) {
    if (!is_later_built_in(option)) continue;
    option.taken_over = option.taken_over || has_meaning(option.spelling);
    std::erase_if(option.aliases, has_meaning);
    std::erase_if(option.off, has_meaning);
  }
}

}  // namespace gpubuild::preset
