// A cubin and an AMD code object with one kernel each, made byte by byte.
#pragma once

#include "binaries.hpp"
#include "gpubuild/base/json.hpp"

namespace gpubuild::test {

struct ElfSection {
  std::string name;
  std::string contents;
};

// The sections get the indices from 2 on.
inline std::string linked_elf(uint64_t machine, uint64_t flags, std::vector<ElfSection> sections) {
  sections.insert(sections.begin(), {".shstrtab", std::string(1, '\0')});
  for (const ElfSection& section : sections) sections[0].contents += section.name + '\0';
  const uint64_t count = sections.size() + 1;
  std::string table = packed({{0, 64}});
  std::string contents;
  uint64_t name = 1;
  for (const ElfSection& section : sections) {
    table += packed({{name, 4},
                     {1, 20},
                     {64 + 64 * count + contents.size(), 8},
                     {section.contents.size(), 32}});
    name += section.name.size() + 1;
    contents += section.contents;
  }
  return "\177ELF" + packed({{0x0102, 4}, {8, 8}, {2, 2}, {machine, 22}, {64, 8}, {flags, 10}}) +
         packed({{64, 2}, {count, 2}, {1, 2}}) + table + contents;
}

// It stores 8 bytes and loads 4 for spills, if a toolkit of that version would say so.
inline std::string cubin_of(const std::string& kernel, uint64_t registers, uint64_t toolkit = 130) {
  const auto attribute = [](uint64_t number, const std::string& value) {
    return packed({{4, 1}, {number, 1}, {value.size(), 2}}) + value;
  };
  const std::string marks = attribute(0x55, packed({{1, 4}, {0, 4}, {1, 4}, {16, 4}}));
  return linked_elf(
      190, 90 << 8,
      {{".text." + kernel, packed({{0x387, 9}, {5 << 1, 7}, {0x983, 9}, {4 << 1, 7}})},
       {".symtab", packed({{0, 24}, {1, 5}, {0x10, 1}, {2, 18}})},
       {".strtab", '\0' + kernel + '\0'},
       {".nv.info", attribute(0x2f, packed({{1, 4}, {registers, 4}})) +
                        attribute(0x11, packed({{1, 4}, {24, 4}}))},
       {".nv.info." + kernel,
        attribute(0x37, packed({{toolkit, 4}})) + (toolkit < 128 ? "" : marks)},
       {".nv.shared." + kernel, std::string(1024 + 40, '\0')}});
}

// For a gfx90a, with 100 vector registers and 28 accumulators.
inline std::string code_object_of(const std::string& kernel) {
  const Json figures{{".agpr_count", 28},
                     {".args", {{{".name", "argument"}, {".size", 8}}}},
                     {".group_segment_fixed_size", 512},
                     {".max_flat_workgroup_size", 256},
                     {".name", kernel},
                     {".private_segment_fixed_size", 16},
                     {".sgpr_count", 30},
                     {".sgpr_spill_count", 0},
                     {".uses_dynamic_stack", true},
                     {".vgpr_count", 128},
                     {".vgpr_spill_count", 3}};
  std::string note;
  Json::to_msgpack({{"amdhsa.kernels", Json::array({figures})}}, note);
  return linked_elf(224, 0x3f,
                    {{".rodata", packed({{0, 48}, {128 / 8 - 1, 16}})},
                     {".symtab", packed({{0, 24}, {1, 6}, {2, 18}})},
                     {".strtab", '\0' + kernel + ".kd" + '\0'},
                     {".comment", "clang version 21.1.0"},
                     {".note", packed({{7, 4}, {note.size(), 4}, {32, 4}}) + "AMDGPU" +
                                   packed({{0, 2}}) + note}});
}

// LZ4 can store a block as it is: its length, and the bytes.
inline std::string lz4_fat_binary(const std::string& cubin) {
  const size_t rest = cubin.size() - 15;
  const std::string block =
      '\xf0' + std::string(rest / 255, '\xff') + packed({{rest % 255, 1}}) + cubin;
  return packed({{0xba55ed50, 8}, {64 + block.size(), 8}, {2, 4}, {64, 4}, {block.size(), 8}}) +
         packed({{block.size(), 12}, {90, 12}, {0x2000, 16}, {cubin.size(), 8}}) + block;
}

}  // namespace gpubuild::test
