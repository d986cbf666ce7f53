// What `gpubuild why` prints.
#pragma once

#include "gpubuild/base/json.hpp"
#include "gpubuild/compiler/log.hpp"

namespace gpubuild::report {

using Compiles = std::vector<compiler::LoggedCompile>;

// Files below `top` are named from there.
// The compiles by the cause of their miss, the slowest cause and its slowest files first.
std::string causes_text(const Compiles& compiles, const Path& top);
// Each compile with both of its reasons.
std::string compiles_text(const Compiles& compiles, const Path& top);
Json causes_json(const Compiles& compiles);

}  // namespace gpubuild::report
