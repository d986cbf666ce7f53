// Reading untrusted binary data: every access is checked.
#pragma once

#include "gpubuild/util/error.hpp"

namespace gpubuild::gpu {

inline Error damaged() {
  return failure("the file is truncated or damaged");
}

inline std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw damaged();
  return bytes.substr(offset, size);
}

inline uint64_t little_endian(std::string_view bytes, uint64_t offset, size_t size) {
  uint64_t number = 0;
  const std::string_view field = slice(bytes, offset, size);
  for (size_t i = size; i-- > 0;) number = number << 8 | static_cast<unsigned char>(field[i]);
  return number;
}

// Up to the next zero byte.
inline std::string_view string_at(std::string_view table, uint64_t offset) {
  if (offset > table.size()) throw damaged();
  return table.substr(offset, table.find('\0', offset) - offset);
}

}  // namespace gpubuild::gpu
