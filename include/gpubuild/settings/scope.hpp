// Gives every name of a preset its value, when it is first asked for. So rules need no order, and
// nothing is probed that no rule reads.
#pragma once

#include <functional>

#include "gpubuild/options/invocation.hpp"
#include "gpubuild/preset/evaluate.hpp"

namespace gpubuild::settings {

using options::Invocation;
using preset::Origin;
using preset::Setting;
using preset::Strength;

// What gpubuild itself knows.
class Facts {
public:
  virtual ~Facts() = default;
  virtual Setting fact(const std::string& name) = 0;
  virtual preset::Value inspect(const std::string& function, const Words& arguments,
                                bool from_project) = 0;
};

class Scope : private preset::Context {
public:
  Scope(const Invocation& invocation, Facts& facts) : m_invocation(invocation), m_facts(facts) {}

  const preset::Preset& preset() const { return m_invocation.preset; }

  // By key, as in "core.jobs". Throws a usage error if the value depends on itself.
  const Setting& get(const std::string& key);
  bool is_true(const std::string& key) { return get(key).value.is_true(); }
  std::string text(const std::string& key) { return get(key).value.text(); }
  // What the defaults, the environment and the command line make of an option.
  Setting before_rules(const std::string& key);

  // Nothing if the rule does not fire; else the strongest origin of what its condition read.
  std::optional<Origin> fires(const preset::Rule& rule, const preset::Layer& layer);
  // The result is as strong as its layer, or as the strongest of `cause` and of what it read: a
  // variable that -c turns on is the command line's, whichever file says so.
  Setting evaluate(const preset::Assignment& assignment, const preset::Layer& layer,
                   const Origin& cause = {});

private:
  preset::Value lookup(const std::string& key) override;
  preset::Value inspect(const std::string& function, const Words& arguments) override;
  Setting traced(const preset::Expression& expression, const std::string& place,
                 const Origin& cause);
  Setting assigned(const preset::Assignment& assignment, const preset::Layer& layer,
                   const Origin& cause = {});
  void apply_rules(const std::string& key, Setting& setting);

  const Invocation& m_invocation;
  Facts& m_facts;
  std::map<std::string, Setting> m_settings;
  std::map<const preset::Rule*, std::optional<Origin>> m_fired;
  Words m_unfinished;            // keys, the innermost last
  std::vector<Origin> m_causes;  // one for each expression that is being evaluated
};

// Whether `later` replaces `earlier`. Within a layer it always does.
inline bool overrides(const Origin& later, const Origin& earlier, bool same_layer) {
  return same_layer || later.strength >= earlier.strength;
}

}  // namespace gpubuild::settings
