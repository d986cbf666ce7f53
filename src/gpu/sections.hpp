// The members of archives, and the sections of object files, libraries and programs.
#pragma once

#include "gpubuild/util/text.hpp"

namespace gpubuild::gpu {

inline constexpr std::string_view k_elf = "\177ELF";
// Starts Microsoft's other kinds of object: imports, /bigobj and /GL.
inline constexpr std::string_view k_extended_coff("\0\0\xff\xff", 4);

struct Part {
  std::string_view name;
  std::string_view contents;
  uint64_t index = 0;  // of an ELF section
};

using Parts = std::vector<Part>;

// Both give nothing for a file of another kind, and throw a failure for a damaged one.

// Without the archive's own indexes.
std::optional<Parts> members_of(std::string_view archive);
// Those that have contents, of an ELF, PE or COFF file.
std::optional<Parts> sections_of(std::string_view object);

}  // namespace gpubuild::gpu
