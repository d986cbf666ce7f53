// What stands for a compiler, and for a command, in the cache.
#pragma once

#include "gpubuild/cache/roots.hpp"
#include "gpubuild/cache/store.hpp"
#include "gpubuild/compile/traits.hpp"

namespace gpubuild::cache {

class ToolFingerprints {
public:
  // What is slow to learn is kept in `folder`, which lasts for a build or for one compile. The
  // store's compiler_check counts; without one, it is ccache's default.
  ToolFingerprints(const Store* store, Path folder, Environment environment);

  // Of a program or one of its libraries: its size and time, or its contents.
  std::string of_file(const Path& file);
  // Of the compiler, the programs behind it, the user's launcher, and the variables that they read.
  std::string of_compiler(const compile::Command& command);

private:
  std::string remembered(const std::string& question,
                         const std::function<std::string()>& ask) const;
  std::string behind_script(const compile::Command& command);

  const Store* m_store;
  Path m_folder;
  Environment m_environment;
  std::optional<std::string> m_check;
};

std::string key_of(const compile::Command& command, const compile::Traits& traits,
                   const Roots& roots, ToolFingerprints& tools);

// With those that variables add.
std::vector<Path> include_folders_of(const compile::Command& command,
                                     const Environment& environment);

}  // namespace gpubuild::cache
