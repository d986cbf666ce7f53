#include "images.hpp"

#include "bytes.hpp"
#include "gpubuild/gpu/target_spec.hpp"
#include "sections.hpp"

namespace gpubuild::gpu {
namespace {

struct DeviceElf {
  uint64_t abi_version = 0;
  uint64_t flags = 0;
  Parts sections;
};

DeviceElf read_header(std::string_view file) {
  DeviceElf elf{little_endian(file, 8, 1), little_endian(file, 0x30, 4)};
  // A GPU's loader does without the section table.
  if (little_endian(file, 0x28, 8) != 0) elf.sections = sections_of(file).value_or(Parts());
  return elf;
}

DeviceCode read_code_object(const DeviceElf& elf) {
  const auto number = static_cast<int64_t>(elf.flags & 0xff);
  const Processor* known = find_where(table().processors, [&](const Processor& processor) {
    return number != 0 && processor.elf_number == number;
  });
  if (known == nullptr)
    return {.unread = {format("is code for the unknown AMD processor {:#x}", number)}};

  // Before code object version 4, "any" could not be told from "on".
  constexpr uint64_t k_abi_of_version_4 = 2;
  constexpr uint64_t k_off = 2;
  constexpr uint64_t k_on = 3;
  Target target{Vendor::amd, known->name};
  for (const auto& [feature, shift] : {std::pair("sramecc", 10), {"xnack", 8}}) {
    const uint64_t mode = elf.flags >> shift & 3;
    if (elf.abi_version >= k_abi_of_version_4 && (mode == k_off || mode == k_on))
      target.features.push_back(format("{}{}", feature, mode == k_on ? '+' : '-'));
  }
  return {{target}};
}

DeviceCode read_cubin(const DeviceElf& elf) {
  const bool is_old_abi = elf.abi_version < 8;
  Target target{Vendor::nvidia, std::to_string(elf.flags >> (is_old_abi ? 0 : 8) & 0xff)};
  if ((elf.flags & (is_old_abi ? 0x800 : 0x8)) != 0) target.features = {"a"};
  // CUDA 13 sets no flag for a suffix, but notes the options of the tool that wrote the file.
  if (const Part* note = find_named(elf.sections, ".note.nv.tkinfo")) {
    for (const char* suffix : {"a", "f"}) {
      if (has_text(note->contents, format("-arch sm_{}{}", target.processor, suffix)))
        target.features = {suffix};
    }
  }
  return {{target}};
}

// After its comments, PTX must start with ".version" and go on with ".target sm_80, debug".
std::optional<DeviceCode> read_ptx(std::string_view file) {
  constexpr size_t k_longest_header = 64 << 10;
  std::string_view rest = file.substr(0, k_longest_header);
  Words words;
  while (words.size() < 4 && !(rest = trim(rest, " \t\r\n,")).empty()) {
    if (rest.starts_with("//") || rest.starts_with("/*")) {
      rest = split_once(rest, rest[1] == '/' ? "\n" : "*/").second;
    } else {
      rest.remove_prefix(words.emplace_back(rest.substr(0, rest.find_first_of(" \t\r\n,"))).size());
    }
  }
  if (words.size() < 4 || words[0] != ".version" || words[2] != ".target") return std::nullopt;
  auto target = parse_target_name(words[3]);
  if (!target || target->vendor != Vendor::nvidia) throw damaged();
  target->ptx = true;
  return DeviceCode{{*target}};
}

}  // namespace

std::optional<DeviceCode> read_image(std::string_view file) {
  constexpr uint64_t k_cuda_machine = 190;
  constexpr uint64_t k_amdgpu_machine = 224;
  if (!file.starts_with(k_elf)) return read_ptx(file);
  const uint64_t machine = little_endian(file, 18, 2);
  if (machine == k_amdgpu_machine) return read_code_object(read_header(file));
  if (machine == k_cuda_machine) return read_cubin(read_header(file));
  return std::nullopt;
}

}  // namespace gpubuild::gpu
