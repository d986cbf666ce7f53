// How `gpubuild exec` comes between a build and its compilers.
//
// A mirror is a folder in the user's cache that stands for a real one, such as /usr/local/cuda. Its
// compilers are shims, and all else in it is a link to the real thing. The build finds mirrors on
// PATH and in the variables that name compilers and toolkits.
//
// A shim is a hard link to a copy of gpubuild, so a path that the build has recorded works for as
// long as the mirror is there. Outside `exec` it becomes the real compiler at once. Inside, it
// becomes the running gpubuild, which first gives every mirrored path in its arguments and its
// environment the real name. So no compiler is given a mirror, unless the build has written its
// path into a source file.
#pragma once

#include "gpubuild/base/os/process.hpp"

namespace gpubuild::exec {

class Mirrors {
public:
  // Throws a host error if the environment gives no usable place for them.
  explicit Mirrors(const Environment& environment);

  // The folder that holds them all.
  const Path& store() const { return m_store; }
  // The variables that the command needs, beside those that name mirrors.
  Environment variables() const;
  // For PATH: a folder with shims for these programs of `folder`.
  Path of_programs(const Path& folder, const Words& names);
  // For a variable: all of a toolkit, with shims for its compilers.
  Path of_toolkit(const Path& root);
  // Files in the mirrors of toolkits that the command has put there.
  std::vector<Path> foreign_files() const;

private:
  Path open(const Path& real, std::string_view kind) const;
  void add_shim(const Path& shim) const;
  void fill(const Path& real, const Path& mirror, const Path& part) const;

  Path m_store;
  std::vector<Path> m_toolkits;  // their mirrors
};

// Whether a program of that name compiles, as gcc-14 does and gcc-ar does not.
bool is_compiler_name(const std::string& name);

// What this process has to become, if it is a shim or has been started among mirrors.
std::optional<os::Command> command_without_mirrors(const Words& arguments);

}  // namespace gpubuild::exec
