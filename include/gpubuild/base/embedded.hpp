// The files of presets/ and toolchains/, as compiled into the binary.
#pragma once

#include <span>
#include <string_view>

namespace gpubuild {

struct EmbeddedFile {
  std::string_view name;  // "presets/cmake.toml"
  std::string_view contents;
};

std::span<const EmbeddedFile> embedded_files();
// The contents of the file of that name; empty if there is none.
std::string_view embedded_file(std::string_view name);

}  // namespace gpubuild
