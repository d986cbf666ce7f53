#include "gpubuild/util/json.hpp"

#include "gpubuild/util/text.hpp"

namespace gpubuild {

namespace {

// GitHub's runners take "##[" anywhere in a log for a command. The escape reads back the same.
std::string dump(const Json& value, int indent) {
  return replace_all(value.dump(indent, ' ', false, Json::error_handler_t::replace), "##[",
                     "#\\u0023[");
}

}  // namespace

Json parse_json(std::string_view text) {
  constexpr int k_deepest = 100;
  bool too_deep = false;
  const auto watch_depth = [&](int depth, Json::parse_event_t, Json&) {
    too_deep = too_deep || depth > k_deepest;
    return !too_deep;
  };
  Json value = Json::parse(text, watch_depth, /*allow_exceptions=*/false);
  return value.is_discarded() || too_deep ? Json() : std::move(value);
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
