#include "flags.hpp"

#include "gpubuild/util/error.hpp"

namespace gpubuild::options {
namespace {

using preset::Option;
using preset::option_name;
using preset::OptionType;

struct Spelling {
  std::string name;
  const Option* option;
  bool turns_off;
};

bool looks_like_flag(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && !is_digit(word[1]);
}

class FlagReader {
public:
  FlagReader(const Words& words, const preset::Preset& preset) : m_words(words), m_preset(preset) {
    for (const Option& option : preset.options) {
      if (!option.taken_over) m_spellings.push_back({option.spelling, &option, false});
      for (const std::string& name : option.aliases) m_spellings.push_back({name, &option, false});
      for (const std::string& name : option.off) m_spellings.push_back({name, &option, true});
    }
  }

  std::vector<Flag> read() {
    while (m_next < m_words.size()) {
      const std::string& word = m_words[m_next++];
      if (word.starts_with("--") && word.size() > 2) {
        read_long(word);
      } else if (looks_like_flag(word) && word != "--") {
        read_letters(word);
      } else {
        throw stray(word);
      }
    }
    return m_flags;
  }

private:
  const Spelling* exact(std::string_view name) const {
    const std::string wanted = option_name(name);
    return find_where(m_spellings,
                      [&](const Spelling& known) { return option_name(known.name) == wanted; });
  }

  // Only the original script's names take part, so a new option changes no abbreviation.
  const Spelling* abbreviated(const std::string& name) const {
    Words matches;
    for (const bool literally : {true, false}) {
      for (const std::string& known : matches.empty() ? m_preset.abbreviate : Words()) {
        if (literally ? known.starts_with(name)
                      : option_name(known).starts_with(option_name(name))) {
          matches.push_back(known);
        }
      }
    }
    if (matches.size() > 1) {
      throw usage_error(format("--{} is ambiguous", name),
                        format("it could be --{}", join(matches, " or --")));
    }
    return matches.empty() ? nullptr : exact(matches[0]);
  }

  Spelling find_long(const std::string& name) const {
    if (const Spelling* found = exact(name)) return *found;
    if (const Spelling* found = abbreviated(name)) return *found;
    const Spelling* negated =
        option_name(name).starts_with("no_") ? exact(name.substr(3)) : nullptr;
    if (negated != nullptr && negated->option->type == OptionType::flag) {
      return {name, negated->option, !negated->turns_off};
    }
    throw unknown("--" + name, name);
  }

  Error unknown(const std::string& flag, const std::string& name) const {
    const std::string best = nearest(name, names_of(m_spellings));
    return usage_error(
        format("unknown option '{}'", flag),
        best.empty() ? format("gpubuild --help lists the options of the preset {}", m_preset.name)
                     : format("did you mean '--{}'?", best));
  }

  Error stray(const std::string& word) const {
    std::string hint;
    if (!m_flags.empty() && m_flags.back().option->implicit) {
      hint = format("write {}={}", m_flags.back().typed, word);
    } else if (is_folder(word)) {
      hint = format("for a source folder, write --src_path {}", word);
    } else if (!m_flags.empty() && m_flags.back().option->type != OptionType::flag) {
      hint = format("if it belongs to {}, put the whole value in quotes", m_flags.back().typed);
    }
    return usage_error(format("unexpected argument '{}'", word), hint);
  }

  void read_long(const std::string& word) {
    const auto [typed, attached] = split_once(word, "=");
    const Spelling spelling = find_long(std::string(typed.substr(2)));
    Flag flag{spelling.option, std::string(typed), std::string(attached)};
    if (flag.option->type == OptionType::flag) {
      const bool on = typed == word || at_place(flag.typed, [&] {
                                         return convert(*flag.option, flag.value, {});
                                       }).is_true();
      flag.value = on != spelling.turns_off ? "true" : "false";
    } else if (typed == word) {
      flag.value = following_value(flag);
    }
    m_flags.push_back(flag);
  }

  void read_letters(const std::string& word) {
    // "-ninja" is a slip, not the letters n, i, n and the value of -j.
    if (word.size() > 3 && exact(word.substr(1)) != nullptr) throw unknown(word, word.substr(1));
    for (size_t at = 1; at < word.size(); ++at) {
      const std::string letter(1, word[at]);
      const Option* option =
          find_where(m_preset.options, [&](const Option& o) { return o.letter == letter; });
      if (option == nullptr && word.starts_with("-D") && has_text(word, "=")) {
        throw usage_error(format("unknown option '{}'", word),
                          format("write --cmake-darg {}", word.substr(2)));
      }
      if (option == nullptr) throw unknown("-" + letter, word.substr(1));
      Flag& flag = m_flags.emplace_back(Flag{option, "-" + letter, "true"});
      if (option->type == OptionType::flag) continue;
      const std::string rest = word.substr(at + 1);
      flag.value = rest.empty() ? following_value(flag) : rest.substr(rest[0] == '=' ? 1 : 0);
      return;
    }
  }

  std::string following_value(const Flag& flag) {
    const Option& option = *flag.option;
    const auto value_follows = [&] {
      return m_next < m_words.size() &&
             (option.type == OptionType::arguments || !looks_like_flag(m_words[m_next]));
    };
    if (!value_follows()) {
      if (option.implicit) return *option.implicit;
      if (m_next == m_words.size())
        throw usage_error(format("{} needs a value", flag.typed), option.help);
      throw usage_error(
          format("{} needs a value, but '{}' follows it", flag.typed, m_words[m_next]),
          format("{}. A value that starts with '-' is written --{}=VALUE", option.help,
                 option.spelling));
    }
    std::string value = m_words[m_next++];
    while (option.type == OptionType::list && value_follows()) value += ";" + m_words[m_next++];
    return value;
  }

  const Words& m_words;
  const preset::Preset& m_preset;
  std::vector<Spelling> m_spellings;
  std::vector<Flag> m_flags;
  size_t m_next = 0;
};

}  // namespace

std::vector<Flag> read_flags(const Words& words, const preset::Preset& preset) {
  return FlagReader(words, preset).read();
}

}  // namespace gpubuild::options
