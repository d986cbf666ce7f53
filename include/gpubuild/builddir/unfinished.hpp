// A build that is killed outright can leave half a file that looks newer than its inputs. Ninja
// notices that; Make does not.
#pragma once

#include "gpubuild/base/files.hpp"

namespace gpubuild::builddir {

// In the state folder. It stands from the start of Make until that is known to have ended.
inline constexpr std::string_view k_make_mark = "building";

// Has Make's outputs that were written since the mark made again, and removes the mark.
void discard_unfinished(const Path& build_dir);

}  // namespace gpubuild::builddir
