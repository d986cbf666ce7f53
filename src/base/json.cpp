#include "gpubuild/base/json.hpp"

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/record.hpp"

namespace gpubuild {

namespace {

// GitHub's runners take "##[" anywhere in a log for a command. The escape reads back the same.
std::string dump(const Json& value, int indent) {
  return replace_all(value.dump(indent, ' ', false, Json::error_handler_t::replace), "##[",
                     "#\\u0023[");
}

// Copying a JSON value recurses, so deeper nesting could overflow the stack.
constexpr int k_deepest = 100;

int depth_of(std::string_view text) {
  int depth = 0;
  int deepest = 0;
  bool is_quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\') ++at;
    if (c == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    if (c == '[' || c == '{') deepest = std::max(deepest, ++depth);
    if (c == ']' || c == '}') --depth;
  }
  return deepest;
}

// Null if it is nested too deep.
Json parse_with_comments(std::string_view text) {
  bool too_deep = false;
  const auto watch_depth = [&](int depth, Json::parse_event_t, Json&) {
    too_deep = too_deep || depth > k_deepest;
    return !too_deep;
  };
  Json value = Json::parse(text, watch_depth, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  return value.is_discarded() || too_deep ? Json() : std::move(value);
}

}  // namespace

// The depth is checked first, since the parser's callback is quadratic in a list's length.
Json parse_json(std::string_view text) {
  if (depth_of(text) > k_deepest) return {};
  Json value = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  return value.is_discarded() ? Json() : std::move(value);
}

Json parse_json_file(std::string_view bytes, const std::string& file) {
  const std::string text = users_text(bytes, file);
  try {
    return parse_with_comments(text);
  } catch (const Json::parse_error& error) {
    const std::string before = text.substr(0, error.byte - 1);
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

std::string bytes_as_text(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x80) text += static_cast<char>(0xC0 | byte >> 6);
    text += static_cast<char>(byte >= 0x80 ? byte & 0xBF : byte);
  }
  return text;
}

std::string text_as_bytes(std::string_view text) {
  std::string bytes(text);
  size_t size = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto lead = static_cast<unsigned char>(text[at]);
    const bool is_pair = lead >= 0xC0 && at + 1 < text.size();
    bytes[size++] = static_cast<char>(is_pair ? lead << 6 | (text[++at] & 0x3F) : lead);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace gpubuild
