// Where two objects differ, down to the sections of each GPU's code.
#pragma once

#include "gpubuild/util/text.hpp"

namespace gpubuild::gpu {

struct Difference {
  std::string gpu;      // empty for the host's code
  std::string section;  // empty if the code has none that can be read

  bool operator==(const Difference&) const = default;
};

// In the order of the sections. Symbols are compared by name, without the name of the source file.
// What is `ignored` takes with it the relocations that apply to it, and their offsets into it.
std::vector<Difference> differences(std::string_view one, std::string_view other,
                                    const std::vector<Difference>& ignored = {});

}  // namespace gpubuild::gpu
