// The names that gpubuild itself gives a value, for presets to read.
#pragma once

#include "gpubuild/util/text.hpp"

namespace gpubuild::preset {

struct Fact {
  std::string name;
  Words choices;  // every value that it can have, where those are few
};

inline const std::vector<Fact> k_facts{
    {"os", {"linux", "windows", "macos", "solaris", "freebsd"}},
    {"os_id"},
    {"os_version"},
    {"distribution"},
    {"cpu"},
    {"cores"},
    {"jobs"},
    {"backend", {"hip", "cuda", "cpu"}},
    {"architectures"},
    {"toolchain_root"},
    {"toolchain_version"},
    {"cxx"},
    {"install_dir"},
    {"build_type", {"Debug", "RelWithDebInfo", "Release"}},
    {"source_dir"},
    {"binary_dir"},
    {"project_name"},
    {"project_version"},
};

}  // namespace gpubuild::preset
