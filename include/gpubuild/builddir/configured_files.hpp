// The headers and sources that CMake writes while it configures. It never removes one that the
// project has stopped writing, and that one then hides another, or is found by a glob.
//
// So they are held back while CMake runs, and it sees the directory as a first configure does. One
// that it writes again with the same text gets its old time back. One that it does not is dropped,
// unless the project writes it only while some stamp is missing. One more run, with every file that
// CMake has written held back, tells which, and the answer is recorded. Downloads are never held
// back.
#pragma once

#include "gpubuild/builddir/update.hpp"

namespace gpubuild::builddir {

class ConfiguredFiles {
public:
  // Puts back the files that a killed run had held back.
  explicit ConfiguredFiles(const Path& build_dir);
  ConfiguredFiles(const ConfiguredFiles&) = delete;
  ~ConfiguredFiles();

  void hold_back();
  // Call after each run of CMake, with the project's CMake files if it has succeeded. False if it
  // has to run again, to tell why a file is missing. What it needs for that is then held back.
  bool release(const std::optional<std::vector<Path>>& scripts, const Tell& tell);
  // Whether CMake has not written one of the held files again.
  bool lacks_any() const;

private:
  void hold(const std::function<bool(const std::string&, const Written&)>& is_chosen);
  void put_back();
  void note_written(const std::vector<Path>& scripts);

  enum class Attempt { first, without_stamps, with_everything };

  Path m_build_dir;
  Outputs m_outputs;
  Attempt m_attempt = Attempt::first;
  os::FileTime m_started;
  Words m_held;
  Words m_in_doubt;
};

}  // namespace gpubuild::builddir
