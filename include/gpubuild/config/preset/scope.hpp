// The evaluator of a preset. It gives each name its value when that is first asked for, so rules
// need no order, and nothing is probed that no rule reads.
//
// A name's value is made in these steps:
//   1. the layers' [defaults] and [values], weakest first;
//   2. an option's environment variable, and then the command line;
//   3. the rules that set it, unless it was typed.
// Each value carries its origin, which decides whether a later assignment replaces it.
//
// Presets read facts, such as the backend, and gpubuild works facts out from options that presets
// set. So the scope asks its Facts, they ask the scope, and a real circle is a usage error.
#pragma once

#include "gpubuild/base/environment.hpp"
#include "gpubuild/config/preset/expression.hpp"
#include "gpubuild/config/preset/keys.hpp"
#include "gpubuild/config/preset/setting.hpp"

namespace gpubuild::preset {

// What gpubuild itself knows.
class Facts {
public:
  virtual ~Facts() = default;
  virtual Setting fact(Fact fact) = 0;
  // As Context::inspect. `from_project`: one of the project's files had a say in the call.
  virtual Value inspect(const std::string& function, const Words& arguments, bool from_project) = 0;
};

class Scope : private Context {
public:
  // The arguments must outlive the scope. A built-in preset's relative paths start from `home`.
  Scope(const Preset& preset, const GivenOptions& given, const Environment& environment,
        const Path& home, Facts& facts)
      : m_preset(preset),
        m_given(given),
        m_environment(environment),
        m_home(home),
        m_facts(facts) {}

  const Preset& preset() const { return m_preset; }
  const Environment& environment() const { return m_environment; }

  // These throw a usage error if the value depends on itself.
  const Setting& get(Key key) { return setting_of(key.text()); }
  const Setting& get(Fact fact);
  bool is_true(Key key) { return get(key).value.is_true(); }
  std::string text(Key key) { return get(key).value.text(); }
  Words list(Key key) { return get(key).value.list(); }
  // An option's value from the files, the environment and the command line, before any rule sets
  // it.
  Setting before_rules(Key key) { return without_rules(key.text()); }
  // An environment variable, with its name as the origin.
  const Setting& variable(const std::string& name) { return setting_of("env." + name); }

  // Calls the function that a fact is derived from. Meanwhile a rule that reads the fact is a
  // circle, whether or not it was the scope that asked.
  template <typename Function>
  auto deriving(Fact fact, Function derive) {
    const bool has_entered = enter(key_of(fact));
    auto result = derive();
    if (has_entered) m_unfinished.pop_back();
    return result;
  }

  // Nothing if the rule does not fire; else the strongest origin of what its condition read.
  std::optional<Origin> fires(const Rule& rule, const Layer& layer);
  // The result is as strong as its layer, or as the strongest of `cause` and of what it read: a
  // variable that -c turns on is the command line's, whichever file says so.
  Setting evaluate(const Assignment& assignment, const Layer& layer, const Origin& cause = {});
  // What the rules that ask for this one of --ci_labels have set: "NAME=VALUE", or a variable's
  // name.
  Words effects_of_label(const std::string& label);

private:
  static std::string key_of(Fact fact);
  bool enter(const std::string& key);
  const Setting& setting_of(const std::string& key);
  Setting without_rules(const std::string& key);
  void apply_rules(const std::string& key, Setting& setting);
  Setting assigned(const Assignment& assignment, const Layer& layer, const Origin& cause = {});
  Setting traced(const Expression& expression, const std::string& place, const Origin& cause);
  Value lookup(const std::string& key) override;
  Value inspect(const std::string& function, const Words& arguments) override;

  const Preset& m_preset;
  const GivenOptions& m_given;
  const Environment& m_environment;
  const Path& m_home;
  Facts& m_facts;
  std::map<std::string, Setting> m_settings;
  std::map<const Rule*, std::optional<Origin>> m_fired;
  Words m_unfinished;            // keys, the innermost last
  std::vector<Origin> m_causes;  // one for each expression that is being evaluated
};

// Whether `later` replaces `earlier`. Within a layer it always does.
inline bool overrides(const Origin& later, const Origin& earlier, bool same_layer) {
  return same_layer || later.strength >= earlier.strength;
}

}  // namespace gpubuild::preset
