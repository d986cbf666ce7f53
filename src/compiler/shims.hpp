// A launcher of the user's may do work of its own, set variables or choose another compiler.
// No key can cover that, so it runs every time, and gpubuild stands behind it: each compiler that
// it is given, and the nvcc and hipcc on its PATH, is a link to gpubuild of the same name.
// Whichever it starts is an ordinary compile, with the real arguments and variables.
//
// A wrapper that takes a GPU compiler from PATH is run the same way, so that its compile is split.
#pragma once

#include "gpubuild/compiler/request.hpp"

namespace gpubuild::compiler {

// Whether the command's words allow shims. A launcher that is told the source, or that takes a
// whole command after "--", reads that command too, and distcc sends it to other machines.
bool may_use_shims(const Command& command);
// Whether a command that allows shims has an active launcher, or starts a shim in a trial run.
bool needs_shims(const Request& request, const Folders& folders);

class Shims {
public:
  // Makes the links in `folder`.
  Shims(const Request& request, Path folder);

  const Command& command() const { return m_command; }
  const std::string& search_path() const { return m_search_path; }
  // Whether one of the links has been given a compile.
  bool were_reached() const;

private:
  Path m_folder;
  Command m_command;
  std::string m_search_path;
};

}  // namespace gpubuild::compiler
