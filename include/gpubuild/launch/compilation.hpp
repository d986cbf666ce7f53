// One compile, from the look in the cache to the stored result.
//
// 1. `begin` looks the whole object up. On a miss it compiles the file whole; or it asks the
//    compiler for its job list, and runs what comes before the parts.
// 2. `run_part` makes one GPU's code, or takes it from the cache. Each may run in a process of its
//    own, which picks the division up from the folder.
// 3. `finish` bundles the parts, compiles the host's code, and stores the object.
//
// Each can be called again after its compiler was stopped. docs/cache.md says what is cached and
// why.
#pragma once

#include "gpubuild/cache/entry.hpp"
#include "gpubuild/cache/key.hpp"
#include "gpubuild/compile/division.hpp"
#include "gpubuild/launch/attempt.hpp"

namespace gpubuild::launch {

struct PartCache;

class Compilation {
public:
  // The context must outlive it. `environment` is the compiler's.
  Compilation(compile::Command command, const Context& context, Environment environment);
  Compilation(const Compilation&) = delete;
  ~Compilation();

  // The cache that the user chained, else the build's; empty for none.
  const std::string& cache_program() const { return m_cache; }
  // Whether the cache can be asked without compiling.
  bool can_look_up() const { return m_is_cached; }
  // Only if its form allows; the compiler's job list decides.
  bool may_divide() const { return m_may_divide; }
  // For a cluster's node, which only fills the cache.
  void write_into(const Path& folder);
  bool can_write_elsewhere() const { return m_is_cached && !m_traits.writes_side_files; }

  Attempt begin(const Conditions& conditions);
  // False if the compile stays whole. It runs nothing but the driver.
  bool ask_for_division(const Conditions& conditions);
  // In place of `begin`, for a process that is to run one part.
  void resume(const Path& folder);
  const Path& folder();
  // The GPU of each part.
  Words gpus() const;

  Attempt run_part(size_t index, const Conditions& conditions);
  Attempt finish(const std::vector<Attempt>& parts, const Conditions& conditions);
  // All that is left after `begin`, in this process.
  Attempt finish_here(const Conditions& conditions);
  // The last of them, with what the compile prints if it ends there.
  Attempt with_all_messages(const std::vector<Attempt>& parts) const;

private:
  bool is_worth_dividing() const;
  bool has_divisible_form() const;
  void open_cache(const Conditions& conditions, const std::string& subfolder = {});
  PartCache part_cache();
  std::optional<Attempt> take_from_cache();
  Attempt compile_whole(const Conditions& conditions);
  Attempt stored(Attempt attempt, const Words& files_read, bool is_bound);
  Attempt counted_as_bypass(Attempt attempt, const std::string& reason) const;

  compile::Command m_command;
  compile::Command m_running;  // the same, unless it writes elsewhere
  const Context& m_context;
  Environment m_environment;
  std::string m_cache;
  compile::Traits m_traits;
  bool m_is_cached = false;
  bool m_may_divide = false;
  cache::Roots m_roots;

  Path m_folder;
  bool m_owns_folder = false;
  std::optional<os::PrivateFolder> m_private_folder;
  os::FileTime m_started;
  std::optional<cache::Store> m_store;
  std::optional<cache::ToolFingerprints> m_tools;
  std::optional<cache::Entry> m_entry;
  compile::Division m_division;
  Attempt m_before;  // the parts
};

// The same for every list of GPUs and every checkout, and different for each object of a link.
std::string object_id(const Path& object, const Path& source, compile::CompilerKind kind,
                      const cache::Roots& roots);

}  // namespace gpubuild::launch
