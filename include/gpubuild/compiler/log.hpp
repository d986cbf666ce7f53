// What a build's launchers write down about each compile, for `gpubuild why`: one line of JSON
// each.
#pragma once

#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::compiler {

// Why the build tool ran a compile.
enum class Trigger { no_object, newer_input, command, stale };

// What came of asking the cache. From `never_seen` on, it is the cause of a miss.
enum class Cause {
  no_cache,
  hit,
  uncacheable,  // the name is the reason
  never_seen,
  file,
  flag,
  compiler,
  variable,
  path,    // of the checkout, which portable paths would have mapped
  layout,  // a path that differs even under portable paths
  time,
  evicted
};

const Words& names_for(Trigger trigger);
const Words& names_for(Cause cause);

template <typename Kind>
struct Reason {
  Kind kind{};
  Words names;  // the files, flags or variables in question

  bool operator==(const Reason&) const = default;
  static void fields(auto& self, auto&& field) {
    field("kind", self.kind);
    field("names", self.names);
  }
};

struct LoggedCompile {
  Path source;
  Path object;
  double seconds = 0;  // of all its parts, without waiting
  Reason<Trigger> trigger;
  Reason<Cause> cause;

  static void fields(auto& self, auto&& field) {
    field("source", self.source);
    field("object", self.object);
    field("seconds", self.seconds);
    field("trigger", self.trigger);
    field("cause", self.cause);
  }
};

// Only the first names of a reason are kept, and secrets in them are hidden.
void append_to_log(const Path& file, LoggedCompile compile);
// Leaves out any line that is damaged.
std::vector<LoggedCompile> parse_log(std::string_view text);
// The number of compiles with that cause. Far quicker than parse_log.
int64_t count_in_log(std::string_view text, Cause cause);

}  // namespace gpubuild::compiler
