// File name patterns.
#pragma once

#include "gpubuild/util/files.hpp"

namespace gpubuild {

// '*' is any run of characters and '?' is any one.
bool matches_pattern(std::string_view name, std::string_view pattern);

// The paths that exist and match, sorted. A part that is "**" stands for any folders, and does not
// follow links. The pattern is absolute.
std::vector<Path> glob(const Path& pattern);

// The one match. Throws a host error that lists the candidates if there is none or several.
Path only_match(const Path& pattern);

}  // namespace gpubuild
