#include "gpubuild/base/json.hpp"

#include "gpubuild/base/error.hpp"

namespace gpubuild {

namespace {

// GitHub's runners take "##[" anywhere in a log for a command. The escape reads back the same.
std::string dump(const Json& value, int indent) {
  return replace_all(value.dump(indent, ' ', false, Json::error_handler_t::replace), "##[",
                     "#\\u0023[");
}

Json parse_shallow(std::string_view text, bool is_users_file) {
  constexpr int k_deepest = 100;
  bool too_deep = false;
  const auto watch_depth = [&](int depth, Json::parse_event_t, Json&) {
    too_deep = too_deep || depth > k_deepest;
    return !too_deep;
  };
  Json value = Json::parse(text, watch_depth, /*allow_exceptions=*/is_users_file,
                           /*ignore_comments=*/is_users_file);
  return value.is_discarded() || too_deep ? Json() : std::move(value);
}

}  // namespace

Json parse_json(std::string_view text) {
  return parse_shallow(text, /*is_users_file=*/false);
}

Json parse_json_file(std::string_view text, const std::string& file) {
  try {
    return parse_shallow(text, /*is_users_file=*/true);
  } catch (const Json::parse_error& error) {
    const std::string_view before = text.substr(0, error.byte - 1);
    throw usage_error(std::string(split_once(complaint_of(error), ": ").second))
        .at(format("{}:{}", file, std::count(before.begin(), before.end(), '\n') + 1));
  }
}

std::string complaint_of(const Json::exception& error) {
  return std::string(split_once(error.what(), "] ").second);
}

Json read_json(const Path& file) {
  return parse_json(read_file(file).value_or(""));
}

std::string json_text(const Json& value) {
  return dump(value, 2) + "\n";
}

std::string json_line(const Json& value) {
  return dump(value, -1);
}

}  // namespace gpubuild
