#include "gpubuild/config/options/command_line.hpp"

// cxxopts's regular expressions overflow the stack on a long argument.
#define CXXOPTS_NO_REGEX
#include <cxxopts.hpp>

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/format.hpp"
#include "gpubuild/base/secrets.hpp"
#include "normalise.hpp"

namespace gpubuild::options {
namespace {

using preset::Option;
using preset::OptionType;

std::string value_name(const Option& option) {
  if (option.type == OptionType::flag) return {};
  if (!option.value_name.empty()) return option.value_name;
  switch (option.type) {
  case OptionType::integer: return "N";
  case OptionType::path: return "PATH";
  case OptionType::choice: return join(option.choices, "|");
  case OptionType::list: return "LIST";
  default: return "VALUE";
  }
}

std::string constant_default(const Option& option, const preset::Preset& preset) {
  std::string text;
  for (const preset::Layer& layer : preset.layers) {
    for (const preset::Assignment& assignment : layer.defaults) {
      if (assignment.name == option.key) text = assignment.value.value.text();
    }
  }
  if (option.type != OptionType::flag) return text;
  return text == "ON" ? "on" : "";
}

std::string full_help(const Option& option, const preset::Preset& preset) {
  Words remarks;
  if (const auto text = constant_default(option, preset); !text.empty())
    remarks.push_back("default: " + text);
  if (!option.off.empty()) remarks.push_back("off: --" + join(option.off, ", --"));
  if (!option.aliases.empty()) remarks.push_back("also --" + join(option.aliases, ", --"));
  if (!option.from_env.empty()) remarks.push_back("or set " + join(option.from_env, " or "));
  return remarks.empty() ? option.help : format("{} ({})", option.help, join(remarks, "; "));
}

}  // namespace

std::vector<Flag> parse_command_line(const Words& words, const preset::Preset& preset) {
  cxxopts::Options parser("gpubuild");
  std::map<std::string, size_t> indices;
  for (size_t index = 0; index < preset.options.size(); ++index) {
    const bool is_switch = preset.options[index].type == OptionType::flag;
    parser.add_options()(normal_name(index), "",
                         is_switch ? cxxopts::value<bool>() : cxxopts::value<std::string>());
    indices[normal_name(index)] = index;
  }
  const NormalWords normal = normalise(words, preset);
  std::vector<const char*> argv{"gpubuild"};
  for (const std::string& word : normal.words) argv.push_back(word.c_str());
  const cxxopts::ParseResult parsed = parser.parse(static_cast<int>(argv.size()), argv.data());

  std::vector<Flag> flags;
  for (const cxxopts::KeyValue& argument : parsed.arguments()) {
    const NormalWords::Use& use = normal.uses.at(flags.size());
    flags.push_back({indices.at(argument.key()), use.typed, argument.value(), use.takes_back});
  }
  return flags;
}

preset::GivenOptions given_options(const std::vector<Flag>& flags, const preset::Preset& preset) {
  preset::GivenOptions given;
  std::map<std::string, Words> values;
  std::map<std::string, const Flag*> last_uses;
  for (const Flag& flag : flags) {
    const std::string& key = preset.options[flag.option].key;
    last_uses[key] = &flag;
    if (flag.takes_back) {
      values.erase(key);
    } else {
      values[key].push_back(flag.value);
    }
  }
  for (const auto& [key, flag] : last_uses) {
    const Option& option = preset.options[flag->option];
    const preset::Origin origin{preset::Strength::command_line, flag->typed};
    if (flag->takes_back) {
      if (option.implicit) given[key] = {empty_value(option), origin};
      continue;
    }
    const bool repeats = option.type == OptionType::list || option.type == OptionType::arguments;
    const preset::Value value = repeats ? preset::Value(values[key]) : preset::Value(flag->value);
    given[key] = {at_place(flag->typed,
                           [&] { return convert(option, value, std::filesystem::current_path()); }),
                  origin};
  }
  return given;
}

Words canonical_words(const std::vector<Flag>& flags, const preset::Preset& preset,
                      const std::vector<preset::Key>& left_out) {
  Words canonical;
  for (const Flag& flag : flags) {
    const Option& option = preset.options[flag.option];
    if (find_where(left_out, [&](preset::Key key) { return option.is(key); })) continue;
    if (flag.takes_back) {
      canonical.push_back("--no-" + option.spelling);
    } else if (option.type == OptionType::flag && flag.value == "true") {
      canonical.push_back("--" + option.spelling);
    } else {
      canonical.push_back(format("--{}={}", option.spelling, flag.value));
    }
  }
  return canonical;
}

Words take_out_secrets(Words& words) {
  Words shown;
  std::erase_if(words, [&](const std::string& word) {
    // An HTTP header among a remote cache's attributes can hold a token under any name.
    const bool has_header = word.starts_with("--remote-cache=") && has_text(word, "header=");
    const std::string safe = has_header ? "--remote-cache=***" : redacted_argument(word);
    if (safe != word) shown.push_back(safe);
    return safe != word;
  });
  return shown;
}

std::string describe_options(const preset::Preset& preset, int width) {
  cxxopts::Options parser("");
  parser.custom_help("").set_width(static_cast<size_t>(width));
  const std::vector<HelpGroup> groups = help_groups(preset);
  for (const HelpGroup& group : groups) {
    for (const HelpEntry& entry : group.entries) {
      parser.add_options(group.name)(
          entry.letter.empty() ? entry.name : format("{},{}", entry.letter, entry.name), entry.text,
          entry.value_name.empty() ? cxxopts::value<bool>() : cxxopts::value<std::string>(),
          entry.value_name);
    }
  }
  std::string text;
  const std::string help = parser.help(names_of(groups), false);
  for (std::string_view line : lines(trim(help, "\n"))) {
    line = line.substr(0, line.find_last_not_of(' ') + 1);
    // cxxopts heads a group " NAME options:".
    const bool is_heading = line.ends_with(" options:") && !line.starts_with("  ");
    text +=
        is_heading ? format("{}:\n", trim(line.substr(0, line.rfind(' ')))) : format("{}\n", line);
  }
  return text;
}

std::vector<HelpGroup> help_groups(const preset::Preset& preset) {
  std::vector<HelpGroup> groups;
  for (const bool core : {false, true}) {
    for (const Option& option : preset.options) {
      if (option.is_core() != core || option.taken_over) continue;
      HelpGroup* group = find_named(groups, option.group);
      if (group == nullptr) group = &groups.emplace_back(HelpGroup{option.group});
      const std::string value = value_name(option);
      group->entries.push_back({option.letter, option.spelling,
                                option.implicit && !value.empty() ? format("[{}]", value) : value,
                                full_help(option, preset)});
    }
  }
  return groups;
}

std::string brief_options(const preset::Preset& preset) {
  std::string text;
  for (const Option& option : preset.options) {
    if (option.brief.empty() || option.taken_over) continue;
    const std::string value = option.implicit ? "" : value_name(option);
    text += format("  {:<4}{:<21}{}\n", option.letter.empty() ? "" : format("-{},", option.letter),
                   format("--{} {} ", option.spelling, value), option.brief);
  }
  return text;
}

}  // namespace gpubuild::options
