// The JSON files of a state folder. Each has a format, and one that is damaged or of another format
// counts as missing.
#pragma once

#include <functional>

#include "gpubuild/base/environment.hpp"
#include "gpubuild/base/json.hpp"

namespace gpubuild::builddir {

// Hands the record to `read`, which may throw the JSON library's exceptions. False if it did, or if
// there is no record.
bool read_state(const Path& build_dir, std::string_view name,
                const std::function<void(const Json&)>& read);
void write_state(const Path& build_dir, std::string_view name, const Json& fields);

// A map as a list, since an object that keeps its order is slow to fill.
Json as_pairs(const TextMap& map);
TextMap pairs_from(const Json& list);

Words as_words(const std::vector<Path>& paths);
std::vector<Path> as_paths(const Words& words);

}  // namespace gpubuild::builddir
