// What the configure phase does before and after the runs of CMake.
#pragma once

#include "gpubuild/configure/configure.hpp"
#include "gpubuild/configure/project/fit.hpp"

namespace gpubuild::configure {

// Values that someone has put into the cache with cmake -D or ccmake are lost, and that is said.
// The first is called before the cache is removed, and the second whenever gpubuild has run CMake,
// however that ended.
void note_values_set_by_hand(const Path& build_dir);
void note_cache_as_left(const Path& build_dir);
// After a configure: a warning, or nothing if no value was lost.
std::string take_lost_values(const settings::Configuration& configuration);

// Each object's command, from compile_commands.json.
std::map<Path, std::string> read_compile_commands(const Path& build_dir);
// Warns if the files that are about to be lost took long to compile. On a terminal it waits, if
// Ctrl-C can still save them.
void warn_of_loss(const std::set<Path>& files, const settings::Settings& settings,
                  const std::string& reason, bool can_be_saved, const Session& session);

// Spells out in compile_commands.json what hipcc adds by itself, or ROCm's clang knows, since
// clangd runs neither.
void complete_compile_commands(const settings::Settings& settings);

// What a configure that succeeded has read and made. `opened` are the files of the sources that it
// was seen to open, where the system tells.
builddir::ConfigureRecord record_of(const settings::Settings& settings,
                                    const project::Fitted& fitted,
                                    const std::optional<std::set<std::string>>& opened,
                                    bool has_run_checks);

}  // namespace gpubuild::configure
