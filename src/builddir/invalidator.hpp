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
  // It keeps `outputs` true, and the caller writes them after `finish`.
  Invalidator(Remover& remover, Outputs& outputs);

  void recompile_users(const std::map<std::string, os::FileTime>& backdated,
                       const std::set<std::string>& names);
  void rerun(const Command& command);
  // Has them run without their files, and with them any command that may have written one of those.
  // `unknown` is about the other files in their output folders.
  enum class Unknown { stay, go };
  void restart(std::set<std::string> ids, Unknown unknown = Unknown::go);
  // Throws a failure, before anything is changed, if that would cost a download outside the
  // directory.
  void reset(Reset reset);
  void forget_nested_caches(const std::function<bool(const TextMap&)>& passes);
  // For an output that is half written, or that the graph no longer has.
  void discard(const std::string& name) { discard(name, Purpose::rebuild); }
  void outdate(const std::string& name) { m_outdated[m_build_dir].insert(name); }
  // The objects, and all that nested builds have made.
  void outdate_made_since(os::FileTime time);

  // What `gpubuild clean` removes. An output that someone has changed stays.
  void remove_built();
  void remove_objects();

  // Tells the build tools.
  void finish();
  // Of the top build and the nested ones.
  const std::map<Path, std::set<std::string>>& outdated() const { return m_outdated; }
  const std::vector<Path>& set_aside() const { return m_set_aside; }
  // Whether CMake may have written one of those.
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
