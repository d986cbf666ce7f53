// Reads archives, the sections of ELF, PE and COFF files, and single images of device code.
#include "formats.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"

namespace gpubuild::gpu {
namespace {

Parts elf_sections(std::string_view file) {
  constexpr uint64_t k_no_bits = 8;
  constexpr uint64_t k_index_is_elsewhere = 0xffff;
  if (slice(file, 4, 2) != "\2\1") throw failure("it is not a 64-bit little-endian ELF file");
  const uint64_t table_offset = little_endian(file, 0x28, 8);
  if (table_offset == 0) throw failure("its section table has been stripped");
  const uint64_t header_size = little_endian(file, 0x3a, 2);
  const std::string_view first = slice(file, table_offset, header_size);
  // From 65280 sections on, the first header holds the count and the index of the names.
  uint64_t count = little_endian(file, 0x3c, 2);
  if (count == 0) count = little_endian(first, 0x20, 4);
  uint64_t names_index = little_endian(file, 0x3e, 2);
  if (names_index == k_index_is_elsewhere) names_index = little_endian(first, 0x28, 4);

  const std::string_view table = slice(file, table_offset, count * header_size);
  const auto header = [&](uint64_t index) {
    return slice(table, index * header_size, header_size);
  };
  const auto contents = [&](std::string_view section) {
    return slice(file, little_endian(section, 0x18, 8), little_endian(section, 0x20, 8));
  };
  const std::string_view names = contents(header(names_index));
  Parts sections;
  for (uint64_t index = 1; index < count; ++index) {
    const std::string_view section = header(index);
    sections.push_back({string_at(names, little_endian(section, 0, 4)),
                        little_endian(section, 4, 4) == k_no_bits ? "" : contents(section), index,
                        little_endian(section, 0x10, 8), little_endian(section, 0x20, 8)});
  }
  return sections;
}

struct CoffLayout {
  uint64_t section_table = 0;
  uint64_t section_count = 0;
  uint64_t string_table = 0;  // which follows the symbols
};

// `start` is where the COFF header is: 0 in an object, behind the PE signature in an image.
CoffLayout coff_layout(std::string_view file, uint64_t start) {
  constexpr uint64_t k_header_size = 20;
  constexpr uint64_t k_symbol_size = 18;
  return {start + k_header_size + little_endian(file, start + 16, 2),
          little_endian(file, start + 2, 2),
          little_endian(file, start + 8, 4) + k_symbol_size * little_endian(file, start + 12, 4)};
}

// The layout of an object that was compiled with /bigobj.
CoffLayout big_coff_layout(std::string_view file) {
  constexpr uint64_t k_header_size = 56;
  constexpr uint64_t k_symbol_size = 20;
  return {k_header_size, little_endian(file, 44, 4),
          little_endian(file, 48, 4) + k_symbol_size * little_endian(file, 52, 4)};
}

Parts coff_sections(std::string_view file, const CoffLayout& layout) {
  constexpr uint64_t k_section_size = 40;
  Parts sections;
  for (uint64_t index = 0; index < layout.section_count; ++index) {
    const auto section = slice(file, layout.section_table + index * k_section_size, k_section_size);
    std::string_view name = string_at(section.substr(0, 8), 0);
    if (name.starts_with('/')) {
      const int64_t offset = parse_integer(name.substr(1)).value_or(0);
      name = string_at(file, layout.string_table + static_cast<uint64_t>(offset));
    }
    const uint64_t offset = little_endian(section, 20, 4);
    if (offset != 0) sections.push_back({name, slice(file, offset, little_endian(section, 16, 4))});
  }
  return sections;
}

// A long name is in GNU's and Microsoft's table of those, or with BSD before the contents.
Part named_member(std::string_view name, std::string_view contents, std::string_view long_names) {
  const auto number_at = [&](size_t at) {
    return static_cast<uint64_t>(parse_integer(name.substr(at)).value_or(0));
  };
  if (name.starts_with("#1/")) {
    const std::string_view padded = slice(contents, 0, number_at(3));
    return {string_at(padded, 0), contents.substr(padded.size())};
  }
  if (name.starts_with('/')) {
    constexpr size_t k_longest_name = 4096;
    if (number_at(1) > long_names.size()) throw damaged();
    name = string_at(long_names.substr(number_at(1), k_longest_name), 0);
    name = split_once(name, "\n").first;
  }
  if (name.ends_with('/')) name.remove_suffix(1);
  return {name, contents};
}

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

std::optional<Parts> members_of(std::string_view archive) {
  constexpr std::string_view k_magic = "!<arch>\n";
  constexpr size_t k_header_size = 60;
  if (!archive.starts_with(k_magic)) return std::nullopt;
  Parts members;
  std::string_view long_names;
  for (size_t at = k_magic.size(); at < archive.size();) {
    const std::string_view header = slice(archive, at, k_header_size);
    const auto size = parse_integer(trim(header.substr(48, 10)));
    if (!size || !header.ends_with("`\n")) throw damaged();
    const auto contents = slice(archive, at + k_header_size, static_cast<uint64_t>(*size));
    const std::string_view name = trim(header.substr(0, 16));
    const bool is_index = header.starts_with('/') && !is_digit(header[1]);
    if (name == "//") long_names = contents;
    if (!is_index) members.push_back(named_member(name, contents, long_names));
    at += k_header_size + contents.size() + contents.size() % 2;
  }
  return members;
}

std::optional<Parts> sections_of(std::string_view object) {
  constexpr std::string_view k_x86_64 = "\x64\x86";
  constexpr std::string_view k_arm_64 = "\x64\xaa";
  constexpr std::string_view k_big_object_class = "\xc7\xa1\xba\xd1";
  if (object.starts_with(k_elf)) return elf_sections(object);
  if (object.starts_with("MZ"))
    return coff_sections(object, coff_layout(object, little_endian(object, 0x3c, 4) + 4));
  if (object.starts_with(k_x86_64) || object.starts_with(k_arm_64))
    return coff_sections(object, coff_layout(object, 0));
  if (object.starts_with(k_extended_coff) && slice(object, 12, 4) == k_big_object_class)
    return coff_sections(object, big_coff_layout(object));
  return std::nullopt;
}

std::vector<Symbol> symbols_of(const Parts& sections) {
  const bool is_stripped = find_named(sections, ".symtab") == nullptr;
  const Part* table = find_named(sections, is_stripped ? ".dynsym" : ".symtab");
  const Part* names = find_named(sections, is_stripped ? ".dynstr" : ".strtab");
  if (table == nullptr || names == nullptr) return {};
  std::vector<Symbol> symbols;
  for (uint64_t at = 0; at < table->contents.size(); at += k_symbol_size) {
    const std::string_view symbol = slice(table->contents, at, k_symbol_size);
    symbols.push_back({string_at(names->contents, little_endian(symbol, 0, 4)),
                       little_endian(symbol, 5, 1), little_endian(symbol, 6, 2),
                       little_endian(symbol, 8, 8)});
  }
  return symbols;
}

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
