// A command-line option, of the core or of a preset.
#pragma once

#include "gpubuild/base/files.hpp"
#include "gpubuild/config/preset/keys.hpp"
#include "gpubuild/config/preset/value.hpp"

namespace gpubuild::preset {

enum class OptionType { flag, string, integer, path, choice, list, arguments };

struct Option {
  std::string name;      // with underscores: how presets refer to it
  std::string spelling;  // as it was declared: how --help shows it
  std::string key;       // "core.NAME" or "option.NAME"
  OptionType type = OptionType::flag;
  std::string letter;  // its short form, if any
  Words aliases;
  Words off;  // the names that turn a switch off
  Words choices;
  Words from_env;
  std::optional<std::string> implicit;  // the value when none is given
  std::string help;
  std::string brief;  // if -h shows it
  std::string value_name;
  std::string group;
  std::string place;
  bool selected_only = false;  // off for a member that is built only because another needs it
  bool remembered = true;      // --again repeats it
  bool taken_over = false;     // its name belongs to a preset's option now

  bool is_core() const { return key.starts_with("core."); }
  bool is(Key other) const { return key == other.text(); }
  // Its spelling, its aliases and its `off` names.
  Words long_names() const { return with(with({spelling}, aliases), off); }
};

// '-' and '_' are the same in option names.
std::string option_name(std::string_view spelling);

// The value in the option's type. A relative path starts from `folder`. Throws a usage error
// without a place.
Value convert(const Option& option, const Value& value, const Path& folder);
// What the option holds when nothing sets it.
Value empty_value(const Option& option);

}  // namespace gpubuild::preset
