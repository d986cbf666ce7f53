#include "normalise.hpp"

#include "gpubuild/base/error.hpp"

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

class Normaliser {
public:
  Normaliser(const Words& words, const preset::Preset& preset) : m_words(words), m_preset(preset) {
    for (const Option& option : preset.options) {
      if (!option.taken_over) m_spellings.push_back({option.spelling, &option, false});
      for (const std::string& name : option.aliases) m_spellings.push_back({name, &option, false});
      for (const std::string& name : option.off) m_spellings.push_back({name, &option, true});
    }
  }

  NormalWords run() {
    while (m_next < m_words.size()) {
      const std::string& word = m_words[m_next++];
      if (word.starts_with("--") && word.size() > 2) {
        add_long(word);
      } else if (looks_like_flag(word) && word != "--") {
        add_letters(word);
      } else {
        throw stray(word);
      }
    }
    return m_result;
  }

private:
  const Spelling* exact(std::string_view name) const {
    const std::string wanted = option_name(name);
    return find_where(m_spellings,
                      [&](const Spelling& known) { return option_name(known.name) == wanted; });
  }

  // Only the names in the preset's `abbreviate` can be shortened, so a new option makes no
  // abbreviation ambiguous.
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
    if (negated != nullptr) return {name, negated->option, !negated->turns_off};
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
    const bool follows_value =
        m_last != nullptr && m_last->type != OptionType::flag && !m_result.uses.back().takes_back;
    if (follows_value && m_last->implicit) {
      hint = format("write {}={}", m_result.uses.back().typed, word);
    } else if (is_folder(word)) {
      hint = format("for a source folder, write --src_path {}", word);
    } else if (follows_value) {
      hint =
          format("if it belongs to {}, put the whole value in quotes", m_result.uses.back().typed);
    }
    return usage_error(format("unexpected argument '{}'", word), hint);
  }

  void add_name(const Option& option, const std::string& typed) {
    m_result.words.push_back("--" + normal_name(m_preset.index_of(option)));
    m_result.uses.push_back({typed});
    m_last = &option;
  }

  void add_long(const std::string& word) {
    const std::string typed(split_once(word, "=").first);
    const std::string attached(split_once(word, "=").second);
    const Spelling spelling = find_long(typed.substr(2));
    const Option& option = *spelling.option;
    add_name(option, typed);
    if (option.type != OptionType::flag && spelling.turns_off) {
      if (typed != word)
        throw usage_error(format("{} takes no value", typed), "leave the value out");
      // Whoever types --no-cache wants none, and not the default one.
      const bool has_off = option.type == OptionType::choice && contains(option.choices, "off");
      m_result.words.emplace_back(has_off ? "off" : "");
      m_result.uses.back().takes_back = !has_off;
      return;
    }
    if (option.type != OptionType::flag) {
      m_result.words.push_back(typed == word ? following_value(option, typed) : attached);
      return;
    }
    const bool is_affirmed =
        typed == word || at_place(typed, [&] { return convert(option, attached, {}); }).is_true();
    if (is_affirmed == spelling.turns_off) m_result.words.back() += "=false";
  }

  void add_letters(const std::string& word) {
    // "-ninja" is a slip, not the letters n, i, n and the value of -j.
    if (word.size() > 3 && exact(word.substr(1)) != nullptr) throw unknown(word, word.substr(1));
    for (size_t at = 1; at < word.size(); ++at) {
      const std::string letter(1, word[at]);
      const Option* option =
          find_where(m_preset.options, [&](const Option& o) { return o.letter == letter; });
      if (option == nullptr && m_preset.ambiguous_letters.contains(letter)) {
        throw usage_error(
            format("-{} is {}", letter, join(m_preset.ambiguous_letters.at(letter), ", but ")),
            "write the long name");
      }
      if (option == nullptr && word.starts_with("-D") && has_text(word, "=")) {
        throw usage_error(format("unknown option '{}'", word),
                          format("write --cmake-darg {}", word.substr(2)));
      }
      if (option == nullptr) throw unknown("-" + letter, word.substr(1));
      add_name(*option, "-" + letter);
      if (option->type == OptionType::flag) continue;
      const std::string rest = word.substr(at + 1);
      m_result.words.push_back(rest.empty() ? following_value(*option, "-" + letter)
                                            : rest.substr(rest[0] == '=' ? 1 : 0));
      return;
    }
  }

  std::string following_value(const Option& option, const std::string& typed) {
    const auto value_follows = [&] {
      return m_next < m_words.size() &&
             (option.type == OptionType::arguments || !looks_like_flag(m_words[m_next]));
    };
    if (!value_follows()) {
      if (option.implicit) return *option.implicit;
      if (m_next == m_words.size())
        throw usage_error(format("{} needs a value", typed), option.help);
      throw usage_error(format("{} needs a value, but '{}' follows it", typed, m_words[m_next]),
                        format("{}. A value that starts with '-' is written --{}=VALUE",
                               option.help, option.spelling));
    }
    std::string value = m_words[m_next++];
    while (option.type == OptionType::list && value_follows()) value += ";" + m_words[m_next++];
    return value;
  }

  const Words& m_words;
  const preset::Preset& m_preset;
  std::vector<Spelling> m_spellings;
  NormalWords m_result;
  const Option* m_last = nullptr;
  size_t m_next = 0;
};

}  // namespace

std::string normal_name(size_t option) {
  return format("option-{}", option);
}

NormalWords normalise(const Words& words, const preset::Preset& preset) {
  return Normaliser(words, preset).run();
}

}  // namespace gpubuild::options
