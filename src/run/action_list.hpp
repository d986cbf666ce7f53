// The actions. Each gets at least the arguments that actions.cpp lists for it.
#pragma once

#include "gpubuild/run/actions.hpp"

namespace gpubuild::run {

// file_actions.cpp
void write_lines(const Words& arguments, const Say& say);
void copy_files(const Words& arguments, const Say& say);
void remove_files(const Words& arguments, const Say& say);
void edit_json(const Words& arguments, const Say& say);

// tidy_actions.cpp
void prune_installed(const Words& arguments, const Say& say);
void clean_up(const Words& arguments, const Say& say);

// slurm_task.cpp
void compile_share(const Words& arguments, const Say& say);

// package_actions.cpp
void publish_packages(const Words& arguments, const Say& say);
void install_packages(const Words& arguments, const Say& say);

}  // namespace gpubuild::run
