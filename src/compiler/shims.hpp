// A launcher that takes arguments may do work of its own, set variables or choose another compiler.
// No key can cover that, so it runs every time, and gpubuild stands behind it: each compiler that
// it is given, and the nvcc and hipcc on its PATH, is a link to gpubuild of the same name.
// Whichever it starts is an ordinary compile, with the real arguments and variables.
#pragma once

#include "gpubuild/compiler/command.hpp"

namespace gpubuild::compiler {

// Whether the command's launcher only starts its compiler. One that is told the source, or that
// takes a whole command after "--", reads that command too, and distcc sends it to other machines.
bool can_stand_behind(const Command& command);

class Shims {
public:
  // Makes the links in `folder`. `environment` is the launcher's.
  Shims(const Command& command, const Environment& environment, Path folder);

  const Command& command() const { return m_command; }
  const std::string& search_path() const { return m_search_path; }
  // Whether one of them has been given a compile.
  bool were_reached() const;

private:
  Path m_folder;
  Command m_command;
  std::string m_search_path;
};

}  // namespace gpubuild::compiler
