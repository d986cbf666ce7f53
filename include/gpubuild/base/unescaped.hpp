// A form of a text that stays the same when JSON, XML, a URL, a shell, CMake, Make or Ninja escapes
// it, once or several times over. Character references are decoded, and then the characters that
// those escapings add or replace are left out. It is for searching, and cannot be turned back.
#pragma once

#include "gpubuild/base/text.hpp"

namespace gpubuild {

// Part of a text, by its offsets.
struct TextRange {
  size_t begin = 0;
  size_t end = 0;
};

struct Unescaped {
  std::string text;
  std::vector<TextRange> origins;  // for each of its bytes, where that was in the original
};

Unescaped unescaped(std::string_view text);

}  // namespace gpubuild
