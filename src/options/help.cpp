#include "gpubuild/options/help.hpp"

#include "gpubuild/util/format.hpp"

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
