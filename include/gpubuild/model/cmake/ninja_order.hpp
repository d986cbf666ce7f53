// Changes to the text of build.ninja, for compiling single files.
#pragma once

#include "gpubuild/base/text.hpp"

namespace gpubuild::cmake {

// An object's order-only inputs can lead to whole libraries, as through add_dependencies on an
// empty custom target. A compile or a link without build steps of its own makes nothing that
// another compile reads unannounced, so only what else is on those paths must run.
//
// Returns the text in which the objects wait only for that. Nothing if they wait for no such link
// anyway. Every edge stays, so Ninja keeps its records of all of them.
std::optional<std::string> without_waiting_for_links(std::string_view manifest,
                                                     const Words& objects);

// A build statement with the inputs and variables of the object's, whose only output has the suffix
// added. Throws a failure if there is none for the object.
std::string copy_of_statement(std::string_view manifest, const std::string& object,
                              std::string_view suffix);

}  // namespace gpubuild::cmake
