// Tells which of the files that were opened while a generator ran are its inputs.
//
// The kernel does not say who opened a file. So a file is the generator's input unless each time
// that it was opened, a compile that reads it was running, or a command that declares or names it.
// Such a file is in doubt, and still counts if there is a sign of how the generator came to it:
//
// - its command line, or one of its other inputs, spells the file's name;
// - it has listed the file's folder, which no compiler does, and Make is not likely to have; or
// - an earlier run was seen to read it.
//
// A wrong guess costs one more run, which replaces the list. A generator that takes over a minute
// is too dear for that, and editors and git look at the sources meanwhile. So there every file that
// a compile reads is in doubt, and only the first sign holds.
#pragma once

#include "gpubuild/builddir/builds.hpp"

namespace gpubuild::builddir {

// A command that ran in the build, or may have.
struct Writer {
  Command* command;
  os::FileTime from;
  os::FileTime until;
};

class ReadFinder {
public:
  struct Reads {
    std::set<std::string> inputs;  // that are not declared; a folder's name ends in a slash
    Words dropped;                 // earlier ones that are now in doubt
  };

  // `end` has runs and reads, and its build began at `from`.
  ReadFinder(const Path& build_dir, const Outputs& outputs, const BuildEnd& end,
             const std::vector<Writer>& writers, os::FileTime from);

  Reads reads_of(const Writer& generator) const;

private:
  struct Period {
    os::FileTime from;
    os::FileTime until;
  };

  void find_compiles(const Outputs& outputs, const cmake::BuildGraph& graph, os::FileTime from);
  void find_named(const Writer& generator);
  bool declares(const Command& command, const std::string& name) const;
  bool may_be_input(const std::string& name, const Writer& generator) const;
  bool is_compiled_during(const std::string& name, const os::ReadWatch::Batch& batch) const;
  bool is_declared_during(const std::string& name, const os::ReadWatch::Batch& batch) const;
  void take_named(const Command& command, std::set<std::string>& doubtful,
                  std::set<std::string>& inputs) const;

  const Path& m_build_dir;
  const BuildEnd& m_end;
  const std::vector<Writer>& m_writers;
  std::map<std::string, std::set<std::string>> m_declared;  // by the command's id
  std::map<std::string, std::set<std::string>> m_named;     // of the files that compiles read
  std::set<std::string> m_listed_by_make;
  TextMap m_texts;  // of the commands, by their ids
  // For each file that a compile reads, when such compiles ran in this build.
  std::map<std::string, std::vector<Period>> m_compiles;
  // A compile that has failed, or was cancelled, has not said what it included.
  os::FileTime m_unknown_from = os::FileTime::max();
};

}  // namespace gpubuild::builddir
