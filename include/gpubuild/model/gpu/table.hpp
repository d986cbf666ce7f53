// The known processors and their other names, from toolchains/architectures.toml.
#pragma once

#include "gpubuild/base/text.hpp"

namespace gpubuild::gpu {

enum class Vendor { amd, nvidia };

inline Vendor other_vendor(Vendor vendor) {
  return vendor == Vendor::amd ? Vendor::nvidia : Vendor::amd;
}

// The AMD target that is no processor: SPIR-V, which the runtime compiles for the GPU at hand.
inline constexpr std::string_view k_amd_spirv = "amdgcnspirv";

// "amd" or "nvidia".
std::string vendor_name(Vendor vendor);

struct Processor {
  std::string name;  // "gfx90a", or "90"
  Vendor vendor = Vendor::amd;
  Words features;
  Words other_names;
  Words runs_on;           // of a generic target
  int64_t elf_number = 0;  // that stands for it in an AMD code object
  bool integrated = false;
  bool in_all = false;
  std::string first_toolkit;
  std::string last_toolkit;
};

struct Group {
  std::string name;
  Words processors;
};

struct Table {
  std::vector<Processor> processors;
  std::vector<Group> families;
  std::vector<Group> generations;
};

const Table& table();
// The processor of that name; null if the table does not have it.
const Processor* find_processor(std::string_view name);

}  // namespace gpubuild::gpu
