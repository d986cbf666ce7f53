// The smallest files that hold device code, made byte by byte.
#pragma once

#include "gpubuild/base/error.hpp"

namespace gpubuild::test {

// Little-endian numbers, each with its size in bytes.
inline std::string packed(std::initializer_list<std::pair<uint64_t, int>> numbers) {
  std::string bytes;
  for (auto [number, size] : numbers) {
    for (; size > 0; --size, number >>= 8) bytes += static_cast<char>(number & 0xff);
  }
  return bytes;
}

// The header, a table of three sections, their names and the contents.
inline std::string elf_file(const std::string& section, std::string_view contents) {
  const std::string names = '\0' + section + '\0';
  const auto entry = [](uint64_t name, uint64_t offset, uint64_t size) {
    return packed({{name, 4}, {1, 20}, {offset, 8}, {size, 32}});
  };
  return "\177ELF" + packed({{0x0102, 36}, {64, 18}, {64, 2}, {3, 2}, {1, 2}}) + entry(0, 0, 0) +
         entry(0, 256, names.size()) + entry(1, 256 + names.size(), contents.size()) + names +
         std::string(contents);
}

inline std::string pe_file(const std::string& section, std::string_view contents) {
  return "MZ" + packed({{0, 58}, {64, 4}, {0x4550, 4}, {0x8664, 2}, {1, 18}}) +
         section.substr(0, 8) + packed({{0, 8}, {contents.size(), 4}, {128, 20}}) +
         std::string(contents);
}

inline std::string big_coff_file(const std::string& section, std::string_view contents) {
  return packed({{0xffff0000, 4}, {2, 8}, {0xd1baa1c7, 32}, {1, 4}, {96, 8}, {'/', 1}, {'4', 15}}) +
         packed({{contents.size(), 4}, {101 + section.size(), 24}}) + section + '\0' +
         std::string(contents);
}

// An AMD code object or a cubin, without sections.
inline std::string device_elf(uint64_t machine, uint64_t abi_version, uint64_t flags) {
  return "\177ELF" + packed({{0x0102, 4}, {abi_version, 10}, {machine, 30}, {flags, 16}});
}

inline std::string archive_member(const std::string& name, const std::string& contents) {
  return format("{:<48}{:<10}`\n{}{}", name, contents.size(), contents,
                contents.size() % 2 == 0 ? "" : "\n");
}

inline std::string archive_of(const std::string& member) {
  return "!<arch>\n" + archive_member("a.o/", member);
}

// The header, one entry, its one pair of strings, their text, and an image of one byte.
inline std::string offload_binary(uint64_t version, const std::string& target) {
  const uint64_t image = 102 + target.size();
  return packed({{0xad10ff10, 4}, {version, 4}, {image + 1, 8}, {32, 8}}) +
         packed({{version == 1 ? 40 : 1, 8}, {1, 8}, {72, 8}, {1, 8}, {image, 8}, {1, 8}}) +
         packed({{96, 8}, {101, 8}, {target.size(), 8}}) + "arch" + '\0' + target + '\0' + 'x';
}

inline std::string hip_bundle(const std::string& target) {
  const std::string id = "hipv4-amdgcn-amd-amdhsa--" + target;
  return "__CLANG_OFFLOAD_BUNDLE__" + packed({{1, 8}, {0, 16}, {id.size(), 8}}) + id;
}

// Both formats can store a block as it is.
inline std::string compressed(const std::string& bundle, bool with_zstd) {
  const uint64_t size = bundle.size();
  const std::string stream =
      (with_zstd ? packed({{0xfd2fb528, 4}, {0x20, 1}, {size, 1}, {size << 3 | 1, 3}})
                 : packed({{0x0178, 2}, {1, 1}, {size, 2}, {~size, 2}})) +
      bundle;
  return "CCOB" + packed({{2, 2}, {with_zstd ? 1 : 0, 2}, {24 + stream.size(), 4}, {size, 12}}) +
         stream;
}

inline std::string cuda_fat_binary(uint64_t processor) {
  return packed({{0xba55ed50, 8}, {64, 8}, {2, 4}, {64, 24}, {processor, 36}});
}

inline Words sample_binaries() {
  const std::string bundle = hip_bundle("gfx90a:xnack-");
  return {bundle,
          compressed(bundle, false),
          compressed(bundle, true),
          cuda_fat_binary(80),
          offload_binary(1, "sm_90a"),
          offload_binary(2, "gfx942"),
          device_elf(224, 3, 0xb3f),
          device_elf(190, 8, 0x5a04),
          "// a\n.version 8.0\n/* b */ .target sm_90a, debug\n",
          "BC\xc0\xde__hip_fatbin" + bundle,
          big_coff_file("__nv_relfatbin", cuda_fat_binary(90)),
          "!<arch>\n" + archive_member("//", "long.o/\n") + archive_member("/0", bundle) +
              archive_member("#1/4", "b.co" + bundle),
          pe_file(".nv_fatbin", cuda_fat_binary(90)),
          archive_of(elf_file(".hip_fatbin", bundle))};
}

}  // namespace gpubuild::test
