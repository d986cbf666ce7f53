#include <span>

#include "gpubuild/base/error.hpp"
#include "members.hpp"

namespace gpubuild::options {
namespace {

using preset::Key;
using preset::Option;

// These concern the stack as a whole.
constexpr Key k_not_for_members[] = {"core.project", "core.with", "core.src_path", "core.again"};
// These concern only the project that --with was given to.
constexpr Key k_not_for_siblings[] = {"core.build_dir", "core.preset", "core.cmake_preset",
                                      "core.project_version"};

bool is_among(const Option& option, std::span<const Key> keys) {
  return find_where(keys, [&](Key key) { return key.text() == option.key; });
}

template <typename Preset>
auto* active_option(Preset& preset, const std::string& name) {
  return find_where(preset.options, [&](const Option& option) {
    return option.name == name && !option.taken_over;
  });
}

void merge_option(Option theirs, preset::Preset& merged) {
  theirs.letter.clear();
  Option* known = active_option(merged, theirs.name);
  if (known == nullptr) {
    // The name of one of the core's that the project has taken stays taken.
    if (!theirs.is_core()) merged.options.push_back(theirs);
    return;
  }
  for (const auto names : {&Option::aliases, &Option::off, &Option::choices}) {
    for (const std::string& name : theirs.*names) append_new(known->*names, name);
  }
  if (theirs.choices.empty() && known->type == preset::OptionType::choice)
    known->type = theirs.type;
}

// An option has one letter, so a second gets a hidden twin.
void give_letter(const std::string& letter, const std::string& name, preset::Preset& merged) {
  Option* option = active_option(merged, name);
  if (option == nullptr ||
      find_where(merged.options, [&](auto& one) { return one.letter == letter; }))
    return;
  if (!option->letter.empty()) {
    option = &merged.options.emplace_back(Option(*option));
    option->taken_over = true;
  }
  option->letter = letter;
}

bool holds_file(const Invocation& member, const std::string& name) {
  return is_file(name) ? is_within(real_path(name), member.source_dir)
                       : is_file(member.source_dir / name);
}

void select_members(Invocation& top) {
  const auto typed = [&](preset::CoreOption option) {
    return top.typed(option) != nullptr ? top.typed(option)->value.list() : Words();
  };
  const Words files = typed("file");
  const Words names = typed("project");
  if (!files.empty() || !names.empty()) {
    for (Invocation& member : top.members) member.membership.is_selected = false;
  }
  for (const std::string& name : names) {
    Membership& named = at_place("--project", [&] { return &named_member(top, name); })->membership;
    named.is_selected = files.empty();
  }
  for (const std::string& file : files) {
    // The innermost, where one member lies in another.
    Invocation* owner = nullptr;
    for (Invocation& member : top.members) {
      if (holds_file(member, file) &&
          (owner == nullptr || is_within(member.source_dir, owner->source_dir)))
        owner = &member;
    }
    if (owner == nullptr) {
      throw usage_error(format("no member has the file {}", file), "name a source of one of them")
          .at("--file");
    }
    owner->membership.is_selected = true;
  }
  const auto is_selected = [](const Invocation& member) { return member.membership.is_selected; };
  if (!typed("target").empty() &&
      std::count_if(top.members.begin(), top.members.end(), is_selected) > 1)
    throw usage_error("a target belongs to one member", "say which, with --project NAME")
        .at("--target");
}

void take_flags(const Invocation& top, Invocation& member) {
  const bool is_sibling = !top.is_workspace && member.source_dir != top.source_dir;
  for (Flag flag : top.flags) {
    const Option& typed = top.preset.options[flag.option];
    const Option* own = active_option(member.preset, typed.name);
    if (own == nullptr || is_among(typed, k_not_for_members) ||
        (is_sibling && is_among(typed, k_not_for_siblings)) ||
        (typed.key == Key("core.file").text() && !holds_file(member, flag.value))) {
      continue;
    }
    if ((own->type == preset::OptionType::flag) != (typed.type == preset::OptionType::flag)) {
      throw usage_error(format("{} takes a value in some members, and none in others", flag.typed),
                        "set it for each, under [member.NAME.defaults] in the workspace's file");
    }
    flag.option = static_cast<size_t>(own - member.preset.options.data());
    member.flags.push_back(flag);
  }
  member.given = given_options(member.flags, member.preset);
}

}  // namespace

void merge_options(Invocation& top) {
  preset::Preset& merged = top.preset;
  std::map<std::string, std::map<std::string, std::string>> letters;  // to options, to a member
  for (const Invocation& member : top.members) {
    for (const Option& option : member.preset.options) {
      if (!option.taken_over) merge_option(option, merged);
      if (!option.letter.empty())
        letters[option.letter].emplace(option.name, member.membership.name);
    }
    for (const std::string& name : top.is_workspace ? member.preset.abbreviate : Words())
      append_new(merged.abbreviate, name);
  }
  for (const auto& [letter, meanings] : letters) {
    if (meanings.size() == 1) give_letter(letter, meanings.begin()->first, merged);
    for (const auto& [name, member] : meanings) {
      if (meanings.size() > 1)
        merged.ambiguous_letters[letter].push_back(format("--{} in {}", name, member));
    }
  }
}

void share_flags(Invocation& top) {
  select_members(top);
  for (Invocation& member : top.members) {
    at_place(member.membership.name, [&] { take_flags(top, member); });
    if (!member.membership.is_selected) deselect(member);
  }
}

void deselect(Invocation& member) {
  member.membership.is_selected = false;
  for (const Option& option : member.preset.options) {
    if (option.selected_only)
      member.given[option.key] = {empty_value(option), {preset::Strength::command_line}};
  }
}

Invocation* find_member(Invocation& top, const std::string& name) {
  return find_where(
      top.members, [&](const Invocation& member) { return member.membership.name == lower(name); });
}

// Its folder's name will do too.
Invocation& named_member(Invocation& top, const std::string& name) {
  if (Invocation* member = find_member(top, name)) return *member;
  Words names;
  for (Invocation& member : top.members) {
    if (member.source_dir.filename() == name) return member;
    names.push_back(member.membership.name);
  }
  throw usage_error(format("there is no member '{}'", name), did_you_mean(lower(name), names));
}

}  // namespace gpubuild::options
