#include "gpubuild/settings/command_line.hpp"

// The regular expressions overflow the stack on a long argument.
#define CXXOPTS_NO_REGEX
// Else -Wl,-z,now would be three values.
#define CXXOPTS_VECTOR_DELIMITER '\0'
#include <cxxopts.hpp>

#include "flags.hpp"
#include "gpubuild/util/error.hpp"

namespace gpubuild::settings {
namespace {

using preset::Option;
using preset::OptionType;

// A preset's option may have the name of the core's.
std::string parser_name(const Option& option) {
  return replace_all(option.key, ".", "-");
}

std::string value_name(const Option& option) {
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

GivenOptions parse_command_line(const Words& words, const preset::Preset& preset) {
  const std::vector<Flag> flags = read_flags(words, preset);
  cxxopts::Options parser("gpubuild");
  std::map<const Option*, std::string> typed_as;
  Words arguments{"gpubuild"};
  for (const Flag& flag : flags) {
    if (typed_as.insert_or_assign(flag.option, flag.typed).second) {
      parser.add_options()(parser_name(*flag.option), "", cxxopts::value<Words>());
    }
    // The mark keeps an empty value apart from none.
    arguments.push_back(format("--{}=:{}", parser_name(*flag.option), flag.value));
  }
  std::vector<const char*> argv;
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  const cxxopts::ParseResult parsed = parser.parse(static_cast<int>(argv.size()), argv.data());

  GivenOptions given;
  for (const auto& entry : typed_as) {
    const Option& option = *entry.first;
    Words values = parsed[parser_name(option)].as<Words>();
    for (std::string& value : values) value.erase(0, 1);
    const bool repeats = option.type == OptionType::list || option.type == OptionType::arguments;
    const preset::Value value = repeats ? preset::Value(values) : preset::Value(values.back());
    given[option.key] = {
        at_place(entry.second,
                 [&] { return convert(option, value, std::filesystem::current_path()); }),
        {Strength::command_line, entry.second}};
  }
  return given;
}

Words canonical_words(const Words& words, const preset::Preset& preset, const Words& left_out) {
  Words canonical;
  for (const Flag& flag : read_flags(words, preset)) {
    if (contains(left_out, flag.option->key)) continue;
    const bool is_plain_switch = flag.option->type == OptionType::flag && flag.value == "true";
    canonical.push_back(
        format("--{}{}", flag.option->spelling, is_plain_switch ? "" : "=" + flag.value));
  }
  return canonical;
}

std::string describe_options(const preset::Preset& preset, int width) {
  cxxopts::Options parser("");
  parser.custom_help("").set_width(static_cast<size_t>(width));
  Words groups;
  for (const bool core : {false, true}) {
    for (const Option& option : preset.options) {
      if (option.is_core() != core || option.taken_over) continue;
      const bool is_switch = option.type == OptionType::flag;
      parser.add_options(option.group)(
          option.letter.empty() ? option.spelling : format("{},{}", option.letter, option.spelling),
          full_help(option, preset),
          is_switch ? cxxopts::value<bool>() : cxxopts::value<std::string>(),
          is_switch         ? ""
          : option.implicit ? format("[{}]", value_name(option))
                            : value_name(option));
      append_new(groups, option.group);
    }
  }
  std::string text;
  const std::string help = parser.help(groups, false);
  for (std::string_view line : lines(trim(help, "\n"))) {
    line = line.substr(0, line.find_last_not_of(' ') + 1);
    // cxxopts heads a group " NAME options:".
    const bool is_heading = line.ends_with(" options:") && !line.starts_with("  ");
    text +=
        is_heading ? format("{}:\n", trim(line.substr(0, line.rfind(' ')))) : format("{}\n", line);
  }
  return text;
}

}  // namespace gpubuild::settings
