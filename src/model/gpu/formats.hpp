// Readers of the formats that hold device code. A file may be damaged, so every access is checked.
//
// In their results, `unread` holds only what follows "which" in the whole phrase.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/model/gpu/kernels.hpp"

namespace gpubuild::gpu {

inline Error damaged() {
  return failure("the file is truncated or damaged");
}

inline std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw damaged();
  return bytes.substr(offset, size);
}

inline uint64_t little_endian(std::string_view bytes, uint64_t offset, size_t size) {
  uint64_t number = 0;
  const std::string_view field = slice(bytes, offset, size);
  for (size_t i = size; i-- > 0;) number = number << 8 | static_cast<unsigned char>(field[i]);
  return number;
}

// The string at that offset, up to the next zero byte.
inline std::string_view string_at(std::string_view table, uint64_t offset) {
  if (offset > table.size()) throw damaged();
  return table.substr(offset, table.find('\0', offset) - offset);
}

// For a name that comes from the file and goes to a terminal.
inline std::string printable(std::string_view name) {
  std::string text(name);
  std::erase_if(text, [](unsigned char c) { return c <= ' ' || c == 0x7f; });
  return text;
}

// Archives, object files and single images (sections.cpp)

inline constexpr std::string_view k_elf = "\177ELF";
// Starts Microsoft's other kinds of object: imports, /bigobj and /GL.
inline constexpr std::string_view k_extended_coff("\0\0\xff\xff", 4);

struct Part {
  std::string_view name;
  std::string_view contents;
  // Of an ELF section.
  uint64_t index = 0;
  uint64_t address = 0;
  uint64_t size = 0;  // in memory, which a section without contents has too
};

using Parts = std::vector<Part>;

// An archive's members, without its indexes. Nothing for another kind of file; throws a failure for
// a damaged one.
std::optional<Parts> members_of(std::string_view archive);
// The sections of an ELF, PE or COFF file. Fails as members_of does.
std::optional<Parts> sections_of(std::string_view object);

inline constexpr uint64_t k_symbol_size = 24;

struct Symbol {
  std::string_view name;
  uint64_t other = 0;  // the field st_other
  uint64_t section = 0;
  uint64_t value = 0;
};

// An ELF file's symbols in their order; its dynamic ones if it is stripped.
std::vector<Symbol> symbols_of(const Parts& sections);

// The target of an AMD code object, a cubin or PTX in a file of its own, as kernel generators write
// them. Nothing for another kind of file; throws a failure for a damaged one.
std::optional<DeviceCode> read_image(std::string_view file);

// Containers, which hold one source's device code for several targets (containers.cpp)

// Starts a bundle, and the name of each section of one that is spread over an object.
inline constexpr std::string_view k_bundle = "__CLANG_OFFLOAD_BUNDLE__";

bool is_container(std::string_view bytes);

// One value for each container. A linker puts one for each source file behind the other, with
// zeros between them. Throws a failure if anything else is there.
std::vector<DeviceCode> read_containers(std::string_view bytes);
// The images of those containers, unpacked. Throws a failure for one that is over 1 GiB, or whose
// compression cannot be read.
std::vector<Image> unpack_images(std::string_view containers);
// The code of all containers that lie anywhere among other data.
DeviceCode search_for_containers(std::string_view bytes);

// Adds a bundle's entry, with an ID like "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-". Returns its GPU,
// if it has one.
std::optional<Target> add_bundle_entry(std::string_view id, uint64_t size, DeviceCode& code);
void add_to(DeviceCode& code, const DeviceCode& more);

// The kernels of one image (cubin.cpp, code_object.cpp)

Kernels kernels_of_cubin(const Image& image);
Kernels kernels_of_code_object(const Image& image);

}  // namespace gpubuild::gpu
