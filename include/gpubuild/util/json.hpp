// JSON that keeps its keys in order, and survives names that are not UTF-8.
#pragma once

#include <nlohmann/json.hpp>

#include "gpubuild/util/files.hpp"

namespace gpubuild {

using Json = nlohmann::ordered_json;

// Null if the text is not JSON, or is nested absurdly deep.
Json parse_json(std::string_view text);
// Null also if the file cannot be read.
Json read_json(const Path& file);
// Indented, with a final newline.
std::string json_text(const Json& value);
// On one line, without a newline.
std::string json_line(const Json& value);

}  // namespace gpubuild
