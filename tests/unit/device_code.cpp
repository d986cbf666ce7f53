// The forms that no compiler of heavy/device_code.cpp writes.
#include "gpubuild/model/gpu/device_code.hpp"

#include "../fuzz/binaries.hpp"
#include "described_code.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {

TEST_CASE("device code is found in each kind of file") {
  const std::string bundle = hip_bundle("gfx90a:xnack-");
  const std::pair<std::string, const char*> rows[] = {
      {archive_of(elf_file(".hip_fatbin", bundle)), "gfx90a:xnack-"},
      {pe_file(".hip_fatbin", compressed(bundle, false)), "gfx90a:xnack-"},
      {compressed(bundle, false), "gfx90a:xnack-"},
      {hip_bundle("amdgcnspirv"), "amdgcnspirv"},
      {pe_file(".nv_fatbin", cuda_fat_binary(90)), "sm_90"},
      {big_coff_file("__nv_relfatbin", cuda_fat_binary(90)), "sm_90"},
      {elf_file(".llvm.offloading", offload_binary(1, "gfx942") + offload_binary(2, "sm_90a")),
       "gfx942 sm_90a"},
      {device_elf(224, 1, 0x32f), "gfx906"},
      {device_elf(224, 4, 0x0100055f), "gfx9-4-generic"},
      {device_elf(190, 7, 0x500550), "sm_80"},
      {device_elf(190, 7, 0x5a0d5a), "sm_90a"},
      {device_elf(190, 8, 0x0600640a), "sm_100a"},
      {"/* a\n * b */\n.version 7.0 // c\n.target sm_75\n", "compute_75"},
      {archive_of("a note"), ""},
      {archive_of(packed({{0xffff0000, 20}})), ""},
  };
  for (const auto& [file, expected] : rows) CHECK(described_code(file) == expected);
}

TEST_CASE("what cannot be read is named") {
  const std::string spirv = "\x03\x02\x23\x07";
  const std::pair<std::string, const char*> rows[] = {
      {hip_bundle("future"), "the file, which holds code for 'hipv4-amdgcn-amd-amdhsa--future'"},
      {device_elf(224, 4, 0xfe), "the file, which is code for the unknown AMD processor 0xfe"},
      {"CCOB" + packed({{9, 30}}), "a compressed bundle of the unknown version 9"},
      {offload_binary(9, "gfx942"), "an offload binary of the unknown version 9"},
      {elf_file(".rocm_kpack_ref", "x"), "in a separate kpack archive"},
      {archive_of(packed({{0xffff0000, 4}, {1, 28}})), "a.o, which was compiled with /GL"},
      {"!<arch>\n" + archive_member("#1/8", std::string("bsd.o\0\0\0", 8) + spirv),
       "the member bsd.o, which is SPIR-V"},
  };
  for (const auto& [file, expected] : rows) CHECK(described_code(file) == Has{expected});
  CHECK(error_of([] { gpu::read_device_code("text"); }) == Has{"not a library"});
}

TEST_CASE("a difference is named by its GPU and section, unless that is ignored") {
  using Differences = std::vector<gpu::Difference>;
  const std::string one = elf_file(".text", "one");
  const std::string two = elf_file(".text", "two");
  CHECK(gpu::differences(one, one).empty());
  CHECK(gpu::differences(one, two) == Differences{{"", ".text"}});
  CHECK(gpu::differences(one, two, {{"", ".text"}}).empty());
  CHECK(gpu::differences(one, two, {{"gfx90a", ".text"}}) == Differences{{"", ".text"}});
  CHECK(gpu::differences(one, elf_file(".data", "one")).back() == gpu::Difference{"", ".text"});
  CHECK(gpu::differences(one, "no object") == Differences{{}});
  CHECK(gpu::differences(elf_file(".hip_fatbin", hip_bundle("gfx906")),
                         elf_file(".hip_fatbin", hip_bundle("gfx90a"))) ==
        Differences{{"", ".hip_fatbin"}});
}

}  // namespace gpubuild::test
