#include "gpubuild/base/os/system.hpp"
#include "gpubuild/config/preset/load.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"
#include "list.hpp"

namespace gpubuild::cli {
namespace {

// Each script asks `gpubuild completion --words WORDS... CURRENT`, so that it knows the preset of
// the folder that the user is in. With no answer, the shell completes file names.
const TextMap k_scripts{{"bash", R"sh(_gpubuild() {
  mapfile -t COMPREPLY < <("$1" completion --words "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _gpubuild gpubuild
)sh"},
                        {"zsh", R"sh(#compdef gpubuild
_gpubuild() {
  local -a found=(${(f)"$($words[1] completion --words "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -Q -- $found; else _files; fi
}
if [[ $funcstack[1] == _gpubuild ]]; then _gpubuild "$@"; else compdef _gpubuild gpubuild; fi
)sh"},
                        {"fish", R"sh(function __gpubuild_words
  set -l current (commandline -ct)
  gpubuild completion --words (commandline -opc)[2..] "$current" 2>/dev/null
end
complete -c gpubuild -a '(__gpubuild_words)'
)sh"}};

Words values_of(const preset::Option& option, const preset::Preset& preset) {
  const auto is = [&](preset::Key key) { return option.key == key.text(); };
  if (is("core.architecture") || is("core.ci_gfx") || is("core.slice_of"))
    return gpu::known_spellings();
  if (is("core.preset")) return preset::built_in_presets();
  if (is("core.test_set")) return preset.test_set_names();
  return is("core.profile") ? preset.profiles : option.choices;
}

Words candidates(const Words& before, const std::string& current) {
  if (before.empty() && !current.starts_with('-')) return names_of(k_commands);
  if (before == Words{"presets"})
    return current.starts_with('-') ? Words{"--schema"} : preset::built_in_presets();
  if (before == Words{"init"}) return {"--workspace"};
  if (before == Words{"detect"}) return {"--json"};
  if (before == Words{"completion"}) return {"bash", "fish", "zsh"};
  const Command* command = before.empty() ? nullptr : find_named(k_commands, before[0]);
  if (command != nullptr && command->with_options == nullptr) return {};

  // The last word may be an option that still lacks its value.
  const std::string last = before.empty() ? "" : before.back();
  const options::Invocation invocation = options::find_preset(before, os::environment());
  const preset::Preset& preset = invocation.preset;
  if (last == "--project" && !invocation.members.empty()) {
    Words names;
    for (const options::Invocation& member : invocation.members)
      names.push_back(member.membership.name);
    return names;
  }
  Words flags;
  for (const preset::Option& option : preset.options) {
    if (option.taken_over) continue;
    const bool is_last = preset::option_name(last) == "__" + option.name ||
                         (!option.letter.empty() && last == "-" + option.letter);
    if (is_last && option.type != preset::OptionType::flag && !option.implicit)
      return values_of(option, preset);
    flags.push_back("--" + option.spelling);
    for (const std::string& name : option.off) flags.push_back("--" + name);
  }
  return flags;
}

}  // namespace

int completion(const Words& words) {
  if (words.size() > 1 && words[0] == "--words") {
    std::string text;
    for (const std::string& word : candidates({words.begin() + 1, words.end() - 1}, words.back())) {
      // A project's file names its profiles and choices, and a shell must not be handed its syntax.
      const bool is_plain = std::all_of(word.begin(), word.end(), [](char c) {
        return is_name_character(c) || c == '-' || c == '.';
      });
      if (is_plain && word.starts_with(words.back())) text += word + "\n";
    }
    print(text);
    return 0;
  }
  if (words.size() != 1 || !k_scripts.contains(words[0]))
    throw usage_error("completion takes the name of a shell", "choose from: bash, zsh, fish");
  print(k_scripts.at(words[0]));
  return 0;
}

}  // namespace gpubuild::cli
