// A project's place in a stack: a workspace, or a project and the checkouts of --with.
#pragma once

#include "gpubuild/base/files.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::options {

struct Membership {
  std::string name;         // empty for a project that is built alone
  bool is_selected = true;  // as opposed to built only because another needs it
  Words needs;              // other members: those that are stated, until the order is known

  // The fields below are filled in once the members' order is known.
  bool is_in_workspace = false;  // as opposed to a project with --with, or its sibling
  bool is_needed = false;
  bool only_stages = false;    // for a --file of another member, so it builds only what it installs
  std::vector<Path> prefixes;  // the stages of what it needs, and the installations of --with
  Words supplied;              // the packages of the members that it needs
  Words awaited;               // the other members' packages, not to be found elsewhere
  Path stack_dir;              // holds the members' builds
};

}  // namespace gpubuild::options
