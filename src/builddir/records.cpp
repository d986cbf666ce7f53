#include "gpubuild/builddir/records.hpp"

#include "gpubuild/builddir/ownership.hpp"

namespace gpubuild::builddir {
namespace {

constexpr int k_format = 1;

}  // namespace

bool read_state(const Path& build_dir, std::string_view name,
                const std::function<void(const Json&)>& read) {
  const Json json = read_json(state_folder(build_dir) / name);
  // A static binary's first exception costs 2 ms, and most runs look for a record that is missing.
  if (!json.is_object()) return false;
  try {
    if (json.at("format") != k_format) return false;
    read(json);
    return true;
  } catch (const Json::exception&) {
    return false;
  }
}

void write_state(const Path& build_dir, std::string_view name, const Json& fields) {
  Json json{{"format", k_format}};
  json.update(fields);
  write_file(state_folder(build_dir) / name, json_line(json));
}

Json as_pairs(const TextMap& map) {
  Json list = Json::array();
  for (const auto& [key, value] : map) list.push_back(Json::array({key, value}));
  return list;
}

TextMap pairs_from(const Json& list) {
  TextMap map;
  for (const Json& pair : list) map.emplace(pair.at(0), pair.at(1));
  return map;
}

Words as_words(const std::vector<Path>& paths) {
  Words words;
  for (const Path& path : paths) words.push_back(path.generic_string());
  return words;
}

std::vector<Path> as_paths(const Words& words) {
  return {words.begin(), words.end()};
}

}  // namespace gpubuild::builddir
