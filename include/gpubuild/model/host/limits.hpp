// The cores and memory that a build may use: the least of the machine, the affinity mask, every
// enclosing cgroup and the Slurm allocation.
#pragma once

#include <cstdint>

#include "gpubuild/base/environment.hpp"
#include "gpubuild/base/os/system.hpp"

namespace gpubuild::host {

// Where the system's own files are read from: "/", or the folder that GPUBUILD_SYSROOT names. On
// Windows, where anyone may create C:/etc, it is a name that nothing is below.
inline Path sysroot(const Environment& environment) {
  const std::string folder = lookup(environment, "GPUBUILD_SYSROOT");
  if (!folder.empty()) return folder;
  return os::family() == "windows" ? os::null_device() : "/";
}

inline constexpr int64_t k_most_jobs = 128;            // past these the disk is the limit
inline constexpr int64_t k_most_jobs_on_windows = 61;  // past these Python's multiprocessing fails

struct Limit {
  int64_t amount = 0;
  std::string origin;  // "the machine", "cgroup", a variable's name
};

struct Limits {
  Limit cores;
  Limit memory;  // bytes; the same from run to run, whatever else is running
};

// Throws a usage error if ROCM_CI_RAM_GB_LIMIT, which overrides the memory, is not a size.
Limits detect_limits(const Environment& environment);

// The bytes that could be taken right now without swapping or meeting a limit.
int64_t available_memory(const Environment& environment);

// How many more processes the user's limit and the cgroups allow, counted up to `enough`.
int64_t spare_processes(const Environment& environment, int64_t enough);

// One job for each core and for each 2 GiB, whichever is fewer, up to the system's limit above.
int safe_job_count(const Limits& limits, bool windows);

}  // namespace gpubuild::host
