// Has `cmake --install` go by content. By itself it copies a file whose time differs from its
// source's by a second or more. So it misses a quick edit, and gives a new time to what was only
// touched, which compiles everything again that is built against the prefix.
//
// 1. Before it runs, each installed file that is up to date gets its source's time, and each other
//    one a time long past. A file whose stamps are those of the last install is not read.
// 2. Afterwards, a file that has the bytes that it had gets its own time back. One that has others
//    gets the present time, so that whatever was built from it is built again.
//
// Only times are changed, and CMake copies every file that is not known to be right. So a run that
// is killed in between costs the next one some copies, and no more. The record follows each change
// of a time, so that the next one still knows the files that it may remove.
//
// A prefix outside the build directory is shared, and nobody knows all who rely on a file there. So
// a file that is no longer installed is only set aside, and only if an install made or changed it.
// The directories of the other build types are known: the last one to drop a file takes it out.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/builddir/state.hpp"

namespace gpubuild::builddir {

class Installation {
public:
  Installation(const Path& build_dir, const std::string& destdir);
  Installation(const Installation&) = delete;
  ~Installation();

  // Call after CMake has succeeded. It takes out what the last install into this place had and
  // this one has not, if that is unchanged since.
  void finish(const Say& say);

private:
  struct Retimed {
    std::string file;
    os::FileTime own;
    os::FileTime given;
    std::string digest;  // empty for a file that is known to be up to date
  };

  // The file's stamp if it is as an install left it; else empty.
  std::string own_stamp(const std::string& file) const;
  // What the other build types' directories have installed in the same place.
  const std::vector<Installed>& neighbours();
  void note_foreign(const std::map<std::string, Path>& sources);
  void drop(const Path& file, const std::string& stamp, const Say& say);
  void retime(const std::string& file, os::FileTime time);
  void restore_times();
  void record(const Installed& installed) const;

  Path m_build_dir;
  std::string m_destdir;
  Path m_destination;
  bool m_is_shared;  // the destination is outside the build directory
  std::optional<std::vector<Installed>> m_neighbours;
  TextMap m_foreign;  // the stamps, before this install, of the files that no install has made
  Installed m_last;
  Installed m_next;
  std::vector<Retimed> m_retimed;
};

// The stage: a project's installation inside its own build directory, which the other members of a
// stack are built against.
//
// 1. `cmake --install` runs under DESTDIR, so nothing reaches the real prefix, however the project
//    spells it. Meanwhile the stage stands in the prefix's place there.
// 2. Libraries and programs become links to the build's own. Those find what they need through
//    their build RPATH, so they run, and no path of this machine has to be in what is shipped.
// 3. Package files that name the configured prefix are made to name the stage.
inline Path stage_of(const Path& build_dir) {
  return state_folder(build_dir) / "stage";
}

bool is_stage_current(const Path& build_dir);
// `build_type` is for a generator that has several. Throws a failure.
void stage(const Path& build_dir, const std::string& cmake, const std::string& build_type,
           const Say& say);

}  // namespace gpubuild::builddir
