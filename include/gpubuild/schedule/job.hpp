// A job is one piece of a build that takes a turn: a compile, a link or a custom command.
#pragma once

#include "gpubuild/base/os/process.hpp"

namespace gpubuild::schedule {

using JobId = int64_t;

enum class Role { compile, link, custom };

enum class Ending {
  done,
  hit,         // taken from the cache
  unmeasured,  // done, but its time is not the job's real cost
  failed,
  killed,  // by the system
  stopped  // by the scheduler
};

enum class CacheResult { not_asked, hit, miss, bypass };

inline const Words k_role_names{"compile", "link", "custom"};
inline const Words k_ending_names{"done", "hit", "unmeasured", "failed", "killed", "stopped"};

// A part of a split compile is named "a.o [gfx90a]", or "a.o [host]".
inline constexpr std::string_view k_host_part = "host";
std::string part_name(std::string_view object, std::string_view part);
// The two halves of a part's name. For any other job, the part is empty and the object is its name.
std::string part_in(std::string_view name);
std::string object_in(std::string_view name);

// What a launcher asks for.
struct JobSpec {
  Role role = Role::compile;
  os::ProcessId process = 0;  // the job is what runs below it; a custom command's shell too
  std::string name;           // of the file that it makes; empty if there is none
  Path build_dir;
  int threads = 1;       // as its own flags ask
  int most_threads = 1;  // that it could use if cores are idle
  int architectures = 1;
  int64_t size_hint = 0;       // orders jobs that have no history: the larger probably takes longer
  bool may_hit = false;        // the cache can be asked without compiling
  bool encloses_jobs = false;  // a compile that starts others, as any custom command may
};

// What the scheduler answers.
struct Order {
  enum class Kind {
    run,
    look_up,  // ask the cache, and do not compile
    over,     // the last report was the job's end
    cancel    // it will not run, because the build has failed
  };

  Kind kind = Kind::run;
  int threads = 1;
  bool uses_remote_cache = true;  // false once that has failed in this build
};

// How a run or a look-up went.
struct Report {
  Ending ending = Ending::done;
  int64_t largest_process = 0;  // bytes
  CacheResult cache_result = CacheResult::not_asked;
  bool remote_failed = false;
  std::string bypass_reason;
  bool was_audited = false;
};

struct CacheFigures {
  int64_t hits = 0;
  int64_t misses = 0;
  int64_t bypassed = 0;
  bool remote_failed = false;
  int64_t audited = 0;
  std::map<std::string, int64_t> bypass_reasons;
  int64_t misses_for_paths = 0;  // counted from the build's log, not by the scheduler

  void add(const CacheFigures& more);
};

}  // namespace gpubuild::schedule
