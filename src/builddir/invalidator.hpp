// Carries out what compare.hpp has decided: it has the build tool make things again.
//
// That seldom takes a deletion. Ninja runs a command whose line is gone from its log, and Make one
// whose output is old. A file is deleted only if the graph names it, or its command has written it
// twice, and it is unchanged since. Any other that is in the way is set aside, and named.
#pragma once

#include "gpubuild/builddir/contents.hpp"
#include "gpubuild/builddir/update.hpp"

namespace gpubuild::builddir {

class Invalidator {
public:
  // Keeps `outputs` up to date. The caller writes them after `finish`.
  Invalidator(Remover& remover, Outputs& outputs);

  void recompile_users(const std::map<std::string, os::FileTime>& backdated,
                       const std::set<std::string>& names);
  void rerun(const Command& command);
  // Has the commands run again without their files, along with any command that may have written
  // one of those. `unknown` says whether unrecorded files in their output folders are set aside.
  enum class Unknown { stay, go };
  void restart(std::set<std::string> ids, Unknown unknown = Unknown::go);
  // Throws a failure, before anything is changed, if the reset would wipe a download outside the
  // directory.
  void reset(Reset reset);
  void forget_nested_caches(const std::function<bool(const TextMap&)>& passes);
  // Deletes an output that is as a build left it, and sets any other aside.
  void discard(const std::string& name) { discard(name, Purpose::rebuild); }
  void outdate(const std::string& name) { m_outdated[m_build_dir].insert(name); }
  // Outdates the objects, and the outputs of nested builds, that were written since `time`.
  void outdate_made_since(os::FileTime time);

  // What `gpubuild clean` removes. An output that someone has changed stays.
  void remove_built();
  void remove_objects();

  // Makes the build tools see the outdated outputs: in Ninja's log, or by an old time for Make.
  void finish();
  // The outputs to make again, by the folder of the top build or a nested one.
  const std::map<Path, std::set<std::string>>& outdated() const { return m_outdated; }
  const std::vector<Path>& set_aside() const { return m_set_aside; }
  // Whether a file of unknown origin was set aside. CMake may have written it.
  bool has_moved_unknown() const { return m_has_moved_unknown; }
  const std::vector<Path>& spared() const { return m_spared; }

private:
  // A rebuild sets a file aside that someone has changed. A clean leaves it, and reruns nothing.
  enum class Purpose { rebuild, clean };

  const Contents& contents();
  const std::vector<Path>& nested_builds();
  void move_aside(const Path& path, Purpose purpose = Purpose::rebuild);
  void discard(const std::string& name, Purpose purpose);
  void remove_outputs(std::set<std::string> ids, Unknown unknown, Purpose purpose);
  bool may_rerun(const Command& command) const;
  void retire_generated(const std::set<std::string>& ids, Purpose purpose);
  void clear_folder(const std::string& name, Purpose purpose);
  void set_downloads_aside(std::vector<Download> downloads);
  void remove_emptied(const Path& folder);
  void rerun_all(Command::Kind kind);
  void relink();
  void remove_cmakes_files(const Path& folder);

  Remover& m_remover;
  Outputs& m_outputs;
  Path m_build_dir;
  std::shared_ptr<const State> m_state;
  bool m_is_for_ninja;
  BuiltFiles m_built;
  bool m_has_moved_unknown = false;
  std::set<std::string> m_retired;
  std::optional<Contents> m_contents;
  std::optional<std::vector<Path>> m_nested_builds;
  std::map<Path, std::set<std::string>> m_outdated;
  std::vector<Path> m_set_aside;
  std::vector<Path> m_spared;
};

// Does the work on the directory's outputs, records them, and names what was set aside.
void invalidate(const Path& build_dir, const Tell& tell,
                const std::function<void(Invalidator&, Outputs&)>& work);

}  // namespace gpubuild::builddir
