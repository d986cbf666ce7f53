// An object's order-only inputs can lead to whole libraries, as through add_dependencies on an
// empty custom target. A compile or a link without build steps of its own makes nothing that
// another compile reads unannounced. So to compile single files, only what else is on those paths
// must run.
#pragma once

#include "gpubuild/base/text.hpp"

namespace gpubuild::cmake {

// The text of build.ninja, in which the objects wait only for that. Nothing if they wait for no
// such link anyway. Every edge stays, so Ninja keeps its records of all of them.
std::optional<std::string> without_waiting_for_links(std::string_view manifest,
                                                     const Words& objects);

}  // namespace gpubuild::cmake
