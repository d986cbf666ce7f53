#include "gpubuild/cli/report/causes.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/units.hpp"

namespace gpubuild::report {
namespace {

using compiler::Cause;
using compiler::LoggedCompile;
using compiler::Reason;
using compiler::Trigger;

struct CauseGroup {
  Reason<Cause> cause;
  std::optional<Reason<Trigger>> trigger;  // where the cause is not that of a miss
  double seconds = 0;
  std::vector<const LoggedCompile*> compiles;
};

std::vector<CauseGroup> by_cause(const Compiles& compiles) {
  std::map<std::tuple<Cause, Words, Trigger, Words>, CauseGroup> found;
  for (const LoggedCompile& compile : compiles) {
    const bool is_miss = compile.cause.kind >= Cause::never_seen;
    const Reason<Trigger> trigger = is_miss ? Reason<Trigger>() : compile.trigger;
    CauseGroup& group =
        found[{compile.cause.kind, compile.cause.names, trigger.kind, trigger.names}];
    group.cause = compile.cause;
    if (!is_miss) group.trigger = trigger;
    group.seconds += compile.seconds;
    group.compiles.push_back(&compile);
  }
  std::vector<CauseGroup> groups;
  for (auto& [cause, group] : found) {
    std::stable_sort(group.compiles.begin(), group.compiles.end(),
                     [](const auto* a, const auto* b) { return a->seconds > b->seconds; });
    groups.push_back(std::move(group));
  }
  std::stable_sort(groups.begin(), groups.end(),
                   [](const CauseGroup& a, const CauseGroup& b) { return a.seconds > b.seconds; });
  return groups;
}

std::string name_from(const Path& top, const std::string& file) {
  const std::string start = top.generic_string() + "/";
  const bool is_below = !top.empty() && file.size() > start.size() && file.starts_with(start);
  return is_below ? file.substr(start.size()) : file;
}

std::string few_names(Words names, const Path& top) {
  constexpr size_t k_most_shown = 4;
  for (std::string& name : names) name = name_from(top, name);
  return first_few(names, k_most_shown);
}

std::string sentence_for(const Reason<Trigger>& trigger, const Path& top) {
  switch (trigger.kind) {
  case Trigger::no_object: return "there was no object";
  case Trigger::newer_input: return "its object was older than " + few_names(trigger.names, top);
  case Trigger::command: return "its command changed";
  case Trigger::stale: return "something changed that the build tool cannot see";
  }
  return {};
}

std::string sentence_for(const Reason<Cause>& cause, const Path& top) {
  const std::string names = few_names(cause.names, top);
  switch (cause.kind) {
  case Cause::no_cache: return "ccache was not in use";
  case Cause::hit: return "taken from the cache";
  case Cause::uncacheable: return "not cached, because " + names;
  case Cause::never_seen: return "never seen by the cache";
  case Cause::file:
    if (names.empty())
      return "a file may have changed, and the cache has no manifest to tell which";
    return cause.names[0].ends_with('/') ? "a header has come or gone in " + names
                                         : names + " changed";
  case Cause::flag:
    return names.empty() ? "its flags have another order, or the compiler adds others"
                         : "other flags: " + names;
  case Cause::compiler: return "another compiler: " + names;
  case Cause::variable: return "another value of " + names;
  case Cause::path: return "the checkout's path is in the object; --portable-paths maps it away";
  case Cause::layout: return "a path that --portable-paths does not map is in the object";
  case Cause::time: return "it uses __DATE__ or __TIME__";
  case Cause::evicted: return "its result is no longer in the cache";
  }
  return {};
}

template <typename Kind>
Json reason_json(const Reason<Kind>& reason) {
  return {{"kind", name_in(names_for(reason.kind), reason.kind)},
          {"names", reason.names},
          {"text", sentence_for(reason, {})}};
}

}  // namespace

std::string causes_text(const Compiles& compiles, const Path& top) {
  constexpr size_t k_most_files = 5;
  std::string text;
  for (const CauseGroup& group : by_cause(compiles)) {
    text += format("{}, {}: {}{}\n", counted(group.compiles.size(), "file"),
                   format_duration(group.seconds),
                   group.trigger ? sentence_for(*group.trigger, top) + "; " : "",
                   sentence_for(group.cause, top));
    const size_t shown = std::min(group.compiles.size(), k_most_files);
    for (size_t at = 0; at < shown; ++at) {
      const LoggedCompile& compile = *group.compiles[at];
      text += format("  {:>7}  {}\n", format_duration(compile.seconds),
                     name_from(top, compile.source.generic_string()));
    }
    if (shown < group.compiles.size())
      text += format("           and {} more\n", group.compiles.size() - shown);
  }
  return text;
}

std::string compiles_text(const Compiles& compiles, const Path& top) {
  std::string text;
  for (const LoggedCompile& compile : compiles) {
    text +=
        format("{}, {}\n  object: {}\n  built because: {}\n  cache: {}\n",
               name_from(top, compile.source.generic_string()), format_duration(compile.seconds),
               name_from(top, compile.object.generic_string()), sentence_for(compile.trigger, top),
               sentence_for(compile.cause, top));
  }
  return text;
}

Json causes_json(const Compiles& compiles) {
  Json json{{"schema", 1}, {"causes", Json::array()}};
  for (const CauseGroup& group : by_cause(compiles)) {
    Json entry = reason_json(group.cause);
    entry["seconds"] = group.seconds;
    for (const LoggedCompile* compile : group.compiles) {
      entry["files"].push_back({{"source", compile->source.generic_string()},
                                {"object", compile->object.generic_string()},
                                {"seconds", compile->seconds},
                                {"built_because", reason_json(compile->trigger)}});
    }
    json["causes"].push_back(std::move(entry));
  }
  return json;
}

}  // namespace gpubuild::report
