// Ending a child with all that it has started.
//
// Ninja gives each command a process group, and a killed gpubuild can tell no one. So on Linux a
// guard stands between gpubuild and a step's command: a fork of gpubuild in a session of its own,
// which no signal to gpubuild's group reaches. Orphans below it become its children. It ends as the
// command does; but if gpubuild is gone or asks, or the command was killed, it first ends
// everything below it. It shares gpubuild's locks, so the next run waits for that.
//
// A daemon that outlives a command which ended by itself, such as sccache's server, is left alone.
#pragma once

#include "gpubuild/base/os/process.hpp"

namespace gpubuild::os {

#ifdef __linux__
inline constexpr bool k_can_guard = true;
#else
inline constexpr bool k_can_guard = false;
#endif

// Call in a new child, before exec: the child gets SIGTERM when `parent` dies.
void end_with(ProcessId parent);
// Call in a new child, before exec: the child becomes the guard, and the call returns in the
// guard's own child.
void fork_guard();

// These two stop a process and wait for it, calling `has_ended` every millisecond.
void stop_tree(ProcessId root, int signal, const std::function<bool()>& has_ended);
void stop_guard(ProcessId guard, int signal, const std::function<bool()>& has_ended);

}  // namespace gpubuild::os
