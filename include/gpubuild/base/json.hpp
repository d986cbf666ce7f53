// JSON that keeps its keys in order, and survives names that are not UTF-8.
#pragma once

#include <nlohmann/json.hpp>

#include "gpubuild/base/files.hpp"

namespace gpubuild {

using Json = nlohmann::ordered_json;

// Null if the text is not JSON, or is nested absurdly deep.
Json parse_json(std::string_view text);
// Null also if the file cannot be read.
Json read_json(const Path& file);
// For a file that the user wrote: throws a usage error at "file:line" instead.
Json parse_json_file(std::string_view bytes, const std::string& file);
// What is wrong, without the library's name and number for the exception.
std::string complaint_of(const Json::exception& error);
// Indented, with a final newline.
std::string json_text(const Json& value);
// On one line, without a newline.
std::string json_line(const Json& value);

}  // namespace gpubuild
