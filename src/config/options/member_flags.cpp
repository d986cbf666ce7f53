// One command line for several presets. It is read once, against the options of all members
// together, and each member then gets the flags that it has options for.
#include <span>

#include "gpubuild/base/error.hpp"
#include "members.hpp"

namespace gpubuild::options {
namespace {

using preset::Key;
using preset::Option;

// The options that concern the stack as a whole.
constexpr Key k_not_for_members[] = {"core.project", "core.with", "core.src_path", "core.again"};
// The options that concern only the project that --with was given to.
constexpr Key k_not_for_siblings[] = {"core.build_dir", "core.preset", "core.cmake_preset",
                                      "core.project_version"};

bool is_among(const Option& option, std::span<const Key> keys) {
  return find_where(keys, [&](Key key) { return option.is(key); });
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
    // A core option is missing here only if the top's preset has taken its name over.
    if (!theirs.is_core()) merged.options.push_back(theirs);
    return;
  }
  for (const auto names : {&Option::aliases, &Option::off, &Option::choices}) {
    for (const std::string& name : theirs.*names) append_new(known->*names, name);
  }
  if (theirs.choices.empty() && known->type == preset::OptionType::choice)
    known->type = theirs.type;
}

// Makes the letter stand for the named option, and for no other. An Option holds one letter, so for
// a second one it gets a copy that --help does not show.
void give_letter(const std::string& letter, const std::string& name, preset::Preset& merged) {
  Option* option = active_option(merged, name);
  if (option == nullptr || option->letter == letter) return;
  for (Option& other : merged.options) {
    if (other.letter == letter) other.letter.clear();
  }
  if (!option->letter.empty()) {
    option = &merged.options.emplace_back(Option(*option));
    option->taken_over = true;
  }
  option->letter = letter;
}

// For each letter, the options that it stands for, each with the first member that says so.
using Letters = std::map<std::string, std::map<std::string, std::string>>;

void add_letters_of(const Invocation& member, Letters& letters) {
  for (const Option& option : member.preset.options) {
    if (!option.letter.empty()) letters[option.letter].emplace(option.name, member.membership.name);
  }
}

Invocation* member_or_folder(Invocation& top, const std::string& name) {
  if (Invocation* member = find_member(top, name)) return member;
  return find_where(top.members,
                    [&](const Invocation& member) { return member.source_dir.filename() == name; });
}

void merge_letters(Invocation& top, const Words& projects) {
  Letters chosen;
  for (const std::string& name : projects.empty() ? Words{top.member_here} : projects) {
    if (const Invocation* member = member_or_folder(top, name)) add_letters_of(*member, chosen);
  }
  Letters all;
  for (const Invocation& member : top.members) add_letters_of(member, all);
  preset::Preset& merged = top.preset;
  for (const auto& entry : all) {
    const std::string& letter = entry.first;
    const bool is_chosen = chosen.contains(letter);
    // The project that --with was given to has its letters already.
    if (!is_chosen &&
        find_where(merged.options, [&](const Option& one) { return one.letter == letter; }))
      continue;
    const auto& meanings = is_chosen ? chosen[letter] : entry.second;
    if (meanings.size() == 1) {
      give_letter(letter, meanings.begin()->first, merged);
      continue;
    }
    for (const auto& [name, member] : meanings)
      merged.ambiguous_letters[letter].push_back(format("--{} in {}", name, member));
  }
}

Words typed_list(const Invocation& top, preset::CoreOption option) {
  return top.typed(option) != nullptr ? top.typed(option)->value.list() : Words();
}

// The name of the member that a file of --file belongs to.
std::string owner_of_file(Invocation& top, const std::string& name) {
  // Where one member lies in another, the file is the inner one's.
  const Invocation* owner = nullptr;
  for (const Invocation& member : top.members) {
    const bool holds_it = is_file(name) ? is_within(real_path(name), member.source_dir)
                                        : is_file(member.source_dir / name);
    if (holds_it && (owner == nullptr || is_within(member.source_dir, owner->source_dir)))
      owner = &member;
  }
  if (owner != nullptr) return owner->membership.name;

  // It may be generated, in a build directory that is named after its member.
  if (const Words projects = typed_list(top, "project"); projects.size() == 1)
    return named_member(top, projects[0]).membership.name;
  if (!top.is_workspace) return top.members[0].membership.name;
  for (const Path& part : absolute_here(name).lexically_proximate(top.source_dir)) {
    if (const Invocation* member = find_member(top, part.string())) return member->membership.name;
  }
  if (!top.member_here.empty()) return top.member_here;
  throw usage_error(format("no member has the file {}", name),
                    "name a source of one of them, or for a generated one add --project NAME")
      .at("--file");
}

void select_members(Invocation& top) {
  const Words files = typed_list(top, "file");
  const Words names = typed_list(top, "project");
  if (!files.empty() || !names.empty()) {
    for (Invocation& member : top.members) member.membership.is_selected = false;
  }
  for (const std::string& name : names) {
    Membership& named = at_place("--project", [&] { return &named_member(top, name); })->membership;
    named.is_selected = files.empty();
  }
  for (const std::string& file : files)
    named_member(top, owner_of_file(top, file)).membership.is_selected = true;
  const auto is_selected = [](const Invocation& member) { return member.membership.is_selected; };
  if (!typed_list(top, "target").empty() &&
      std::count_if(top.members.begin(), top.members.end(), is_selected) > 1)
    throw usage_error("a target belongs to one member", "say which, with --project NAME")
        .at("--target");
}

void take_flags(Invocation& top, Invocation& member) {
  const bool is_sibling = !top.is_workspace && member.source_dir != top.source_dir;
  for (Flag flag : top.flags) {
    const Option& typed = top.preset.options[flag.option];
    const Option* own = active_option(member.preset, typed.name);
    if (own == nullptr || is_among(typed, k_not_for_members) ||
        (is_sibling && is_among(typed, k_not_for_siblings)) ||
        (typed.is("core.file") && !flag.takes_back &&
         owner_of_file(top, flag.value) != member.membership.name)) {
      continue;
    }
    if ((own->type == preset::OptionType::flag) != (typed.type == preset::OptionType::flag)) {
      throw usage_error(format("{} takes a value in some members, and none in others", flag.typed),
                        "set it for each, under [member.NAME.defaults] in the workspace's file");
    }
    flag.option = member.preset.index_of(*own);
    member.flags.push_back(flag);
  }
  member.given = given_options(member.flags, member.preset);
}

}  // namespace

void merge_options(Invocation& top, const Words& projects) {
  for (const Invocation& member : top.members) {
    for (const Option& option : member.preset.options) {
      if (!option.taken_over) merge_option(option, top.preset);
    }
    for (const std::string& name : top.is_workspace ? member.preset.abbreviate : Words())
      append_new(top.preset.abbreviate, name);
  }
  merge_letters(top, projects);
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

Invocation& named_member(Invocation& top, const std::string& name) {
  if (Invocation* member = member_or_folder(top, name)) return *member;
  Words names;
  for (const Invocation& member : top.members) names.push_back(member.membership.name);
  throw usage_error(format("there is no member '{}'", name), did_you_mean(lower(name), names));
}

}  // namespace gpubuild::options
