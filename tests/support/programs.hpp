// A project of one program that prints its macro V, and the means to look at a build's results.
#pragma once

#include "sandbox.hpp"

namespace gpubuild::test {

inline const Words k_generator_flags{"--ninja", "--no-ninja"};

struct PrintsV : Sandbox {
  PrintsV() { source(""); }

  void source(const std::string& head) const {
    write("m.c", head + "\n#include <stdio.h>\nint main(void) { printf(\"%d\", V); }\n");
  }
  void append_to(const std::string& name, const std::string& line) const {
    write(name, read(name) + line + "\n");
  }
  std::string value_after(const std::string& arguments) const {
    build(arguments);
    return run({path("build/release/p").string()}).out;
  }
  // Each file below the folder, with its text.
  std::string listing(const std::string& folder) const {
    Words entries;
    for (const Path& file : files_below(path(folder))) {
      entries.push_back(format("{}={}", file.lexically_relative(path(folder)),
                               trim(read_file(file).value_or(""))));
    }
    std::sort(entries.begin(), entries.end());
    return join(entries, " ");
  }
};

}  // namespace gpubuild::test
