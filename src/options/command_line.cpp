#include "gpubuild/options/command_line.hpp"

// The regular expressions overflow the stack on a long argument.
#define CXXOPTS_NO_REGEX
// Else -Wl,-z,now would be three values.
#define CXXOPTS_VECTOR_DELIMITER '\0'
#include <cxxopts.hpp>

#include "flags.hpp"
#include "gpubuild/options/help.hpp"
#include "gpubuild/util/error.hpp"

namespace gpubuild::options {
namespace {

using preset::Option;
using preset::OptionType;

// A preset's option may have the name of the core's.
std::string parser_name(const Option& option) {
  return replace_all(option.key, ".", "-");
}

}  // namespace

preset::GivenOptions parse_command_line(const Words& words, const preset::Preset& preset) {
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

  preset::GivenOptions given;
  for (const auto& entry : typed_as) {
    const Option& option = *entry.first;
    Words values = parsed[parser_name(option)].as<Words>();
    for (std::string& value : values) value.erase(0, 1);
    const bool repeats = option.type == OptionType::list || option.type == OptionType::arguments;
    const preset::Value value = repeats ? preset::Value(values) : preset::Value(values.back());
    given[option.key] = {
        at_place(entry.second,
                 [&] { return convert(option, value, std::filesystem::current_path()); }),
        {preset::Strength::command_line, entry.second}};
  }
  return given;
}

Words canonical_words(const Words& words, const preset::Preset& preset,
                      const std::vector<preset::Key>& left_out) {
  Words canonical;
  for (const Flag& flag : read_flags(words, preset)) {
    if (find_where(left_out, [&](preset::Key key) { return key.text() == flag.option->key; }))
      continue;
    const bool is_plain_switch = flag.option->type == OptionType::flag && flag.value == "true";
    canonical.push_back(
        format("--{}{}", flag.option->spelling, is_plain_switch ? "" : "=" + flag.value));
  }
  return canonical;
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

}  // namespace gpubuild::options
