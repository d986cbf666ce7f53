#include "sections.hpp"

#include "bytes.hpp"

namespace gpubuild::gpu {
namespace {

std::string_view string_at(std::string_view table, uint64_t offset) {
  if (offset > table.size()) throw damaged();
  return table.substr(offset, table.find('\0', offset) - offset);
}

void visit_elf(std::string_view file, const SectionVisitor& visit) {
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
  for (uint64_t index = 1; index < count; ++index) {
    const std::string_view section = header(index);
    if (little_endian(section, 4, 4) == k_no_bits) continue;
    visit(string_at(names, little_endian(section, 0, 4)), contents(section));
  }
}

// `start` is where the COFF header is: 0 in an object, behind the PE signature in an image.
void visit_coff(std::string_view file, uint64_t start, const SectionVisitor& visit) {
  constexpr uint64_t k_header_size = 20;
  constexpr uint64_t k_section_size = 40;
  constexpr uint64_t k_symbol_size = 18;
  const uint64_t table = start + k_header_size + little_endian(file, start + 16, 2);
  const uint64_t strings =
      little_endian(file, start + 8, 4) + k_symbol_size * little_endian(file, start + 12, 4);
  for (uint64_t index = 0; index < little_endian(file, start + 2, 2); ++index) {
    const std::string_view section = slice(file, table + index * k_section_size, k_section_size);
    std::string_view name = string_at(section.substr(0, 8), 0);
    if (name.starts_with('/')) {
      const int64_t offset = parse_integer(name.substr(1)).value_or(0);
      name = string_at(file, strings + static_cast<uint64_t>(offset));
    }
    const uint64_t offset = little_endian(section, 20, 4);
    if (offset != 0) visit(name, slice(file, offset, little_endian(section, 16, 4)));
  }
}

bool visit_object(std::string_view file, const SectionVisitor& visit) {
  if (file.starts_with("\177ELF")) {
    visit_elf(file, visit);
  } else if (file.starts_with("MZ")) {
    visit_coff(file, little_endian(file, 0x3c, 4) + 4, visit);
  } else if (file.starts_with("\x64\x86")) {
    visit_coff(file, 0, visit);
  } else {
    return false;
  }
  return true;
}

void visit_archive(std::string_view members, const SectionVisitor& visit) {
  constexpr size_t k_header_size = 60;
  while (!members.empty()) {
    const std::string_view header = slice(members, 0, k_header_size);
    const auto size = parse_integer(trim(header.substr(48, 10)));
    if (!size || !header.ends_with("`\n")) throw damaged();
    const std::string_view member = slice(members, k_header_size, static_cast<uint64_t>(*size));
    const bool is_index = header.starts_with('/') && !is_digit(header[1]);
    if (!is_index) visit_object(member, visit);
    members.remove_prefix(
        std::min(members.size(), k_header_size + member.size() + member.size() % 2));
  }
}

}  // namespace

void visit_sections(std::string_view file, const SectionVisitor& visit) {
  constexpr std::string_view k_archive = "!<arch>\n";
  if (file.starts_with(k_archive)) {
    visit_archive(file.substr(k_archive.size()), visit);
  } else if (file.starts_with("!<thin>\n")) {
    throw failure("it is a thin archive, which holds no code itself");
  } else if (!visit_object(file, visit)) {
    throw failure("it is not a library, program or object file");
  }
}

}  // namespace gpubuild::gpu
