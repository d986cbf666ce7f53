// Device code lies up to three layers deep:
//
// 1. An archive has members, and a host's object, library or program has sections (sections.cpp).
//    With -flto the object is bitcode instead, and the would-be section is a constant in it.
// 2. Such a section holds containers, one for each source file (containers.cpp).
// 3. A container lists an image for each target. Its list is believed; the images are not opened.
//
// A file or a member may also start at the second layer, or be a single image.
#include "gpubuild/model/gpu/device_code.hpp"

#include "formats.hpp"

namespace gpubuild::gpu {
namespace {

using Containers = std::vector<DeviceCode>;

// PE images cut section names to eight characters.
bool is_section(const Part& section, std::string_view name) {
  return section.name == name || section.name == name.substr(0, 8);
}

bool has_any(std::string_view bytes, std::initializer_list<std::string_view> signs) {
  return std::any_of(signs.begin(), signs.end(), [&](auto sign) { return has_text(bytes, sign); });
}

DeviceCode sum_of(const Containers& containers) {
  DeviceCode code;
  for (const DeviceCode& container : containers) add_to(code, container);
  return code;
}

Words machine_code_of(const DeviceCode& container) {
  Words processors;
  for (const Target& target : container.targets) {
    if (!target.ptx) append_new(processors, target.processor);
  }
  std::sort(processors.begin(), processors.end());
  return processors;
}

// A device link writes machine code alone, and leaves its inputs in the file, where the driver
// finds their PTX. Among the inputs is the device runtime, with code for every GPU. The project's
// own have machine code for just the processors of the link, or none.
DeviceCode ptx_after_link(const Containers& inputs, const Containers& linked) {
  std::vector<Words> linked_for{{}};
  for (const DeviceCode& container : linked) append_new(linked_for, machine_code_of(container));
  DeviceCode code;
  for (const DeviceCode& input : inputs) {
    if (!contains(linked_for, machine_code_of(input))) continue;
    for (const Target& target : input.targets) {
      if (target.ptx) append_new(code.targets, target);
    }
    for (const auto& [name, size] : input.bytes) code.bytes[name] += size;
  }
  return code;
}

bool has_offloaded_code(const Part& section) {
  return is_section(section, ".hip_fatbin") || section.name == ".llvm.offloading";
}

DeviceCode read_sections(const Parts& sections) {
  DeviceCode code;
  Containers linked;
  Containers relocatable;
  bool has_gcc_bytecode = false;
  for (const Part& section : sections) {
    if (has_offloaded_code(section)) {
      add_to(code, sum_of(read_containers(section.contents)));
    } else if (section.name.starts_with(k_bundle)) {
      add_bundle_entry(section.name.substr(k_bundle.size()), section.contents.size(), code);
    } else if (is_section(section, ".nv_fatbin")) {
      append(linked, read_containers(section.contents));
    } else if (is_section(section, "__nv_relfatbin")) {
      append(relocatable, read_containers(section.contents));
    } else if (section.name == ".rocm_kpack_ref") {
      append_new(code.unread, "has its device code in a separate kpack archive");
    } else if (section.name.starts_with(".gnu.lto_.symtab")) {
      has_gcc_bytecode = has_gcc_bytecode || has_text(section.contents, "__cudaRegister");
    }
  }
  add_to(code, sum_of(linked));
  add_to(code, linked.empty() ? sum_of(relocatable) : ptx_after_link(relocatable, linked));
  if (has_gcc_bytecode && linked.empty() && relocatable.empty())
    append_new(code.unread, "is GCC's LTO bytecode");
  return code;
}

std::string shifted_by_bits(std::string_view bytes, int bits) {
  std::string shifted(bytes);
  for (size_t at = 0; at + 1 < bytes.size(); ++at) {
    const int pair = static_cast<uint8_t>(bytes[at]) | static_cast<uint8_t>(bytes[at + 1]) << 8;
    shifted[at] = static_cast<char>(pair >> bits);
  }
  return shifted;
}

// Bitcode has its symbols and its triple as plain text. A constant array of bytes is stored as it
// is too, but may start at any bit.
DeviceCode read_bitcode(std::string_view bitcode) {
  if (!has_any(bitcode, {"__hip_fatbin", "__cuda_fatbin", ".llvm.offloading", "amdgcn-amd-",
                         "spirv64-amd-", "nvptx64-nvidia-", "__cudaRegister"})) {
    return {};
  }
  DeviceCode code;
  for (int bits = 0; bits < 8; ++bits)
    add_to(code, search_for_containers(shifted_by_bits(bitcode, bits)));
  if (code.targets.empty()) code.unread = {"is LLVM bitcode"};
  return code;
}

// The device code of a file that is no archive; nothing if it is of an unknown kind.
std::optional<DeviceCode> read_single_file(std::string_view file) {
  constexpr std::pair<std::string_view, const char*> k_unreadable_kinds[] = {
      {"!<thin>\n", "is a thin archive, and only refers to its objects"},
      {"!<arch>\n", "is an archive itself"},
      {"\xed\x43\x4e\x7f", "is NVIDIA's LTO or OptiX IR"},
      {"\x03\x02\x23\x07", "is SPIR-V"}};
  for (const auto& [magic, reason] : k_unreadable_kinds) {
    if (file.starts_with(magic)) return DeviceCode{.unread = {reason}};
  }
  if (is_container(file)) return sum_of(read_containers(file));
  if (file.starts_with("BC\xc0\xde") || file.starts_with("\xde\xc0\x17\x0b"))
    return read_bitcode(file);
  if (auto image = read_image(file)) {
    for (const Target& target : image->targets) image->bytes[target.name()] = file.size();
    return image;
  }
  if (const auto sections = sections_of(file)) return read_sections(*sections);
  if (!file.starts_with(k_extended_coff)) return std::nullopt;
  const bool is_import = little_endian(file, 4, 2) == 0;
  return is_import ? DeviceCode() : DeviceCode{.unread = {"was compiled with /GL"}};
}

// Comparing two objects

using Differences = std::vector<Difference>;

constexpr uint64_t k_relocation_size = 24;

class ElfTables {
public:
  ElfTables(const Parts& sections, const Words& ignored) : m_ignored(ignored) {
    for (const Part& section : sections) {
      m_section_names[section.index] = section.name;
      if (section.name == ".symtab") m_symbols = section.contents;
      if (section.name == ".strtab") m_names = section.contents;
    }
  }

  // A symbol or relocation table without the offsets that vary with names which do not count.
  std::string comparable(const Part& section) const {
    std::string text;
    if (section.name == ".symtab") {
      for (uint64_t index = 0; index < m_symbols.size() / k_symbol_size; ++index) {
        constexpr uint64_t k_names_file = 4;
        const std::string_view symbol = slice(m_symbols, index * k_symbol_size, k_symbol_size);
        if ((little_endian(symbol, 4, 1) & 0xf) == k_names_file || is_in_ignored_section(index))
          continue;
        text.append(string_at(m_names, little_endian(symbol, 0, 4))).append(symbol.substr(4));
      }
      return text;
    }
    for (uint64_t at = 0; at < section.contents.size(); at += k_relocation_size) {
      const std::string_view relocation = slice(section.contents, at, k_relocation_size);
      text += relocation.substr(
          0, is_in_ignored_section(little_endian(relocation, 12, 4)) ? 16 : k_relocation_size);
    }
    return text;
  }

private:
  bool is_in_ignored_section(uint64_t symbol) const {
    if (symbol >= m_symbols.size() / k_symbol_size) return false;
    const auto section =
        m_section_names.find(little_endian(m_symbols, symbol * k_symbol_size + 6, 2));
    return section != m_section_names.end() && contains(m_ignored, section->second);
  }

  const Words& m_ignored;
  std::map<uint64_t, std::string_view> m_section_names;
  std::string_view m_symbols;
  std::string_view m_names;
};

void compare(std::string_view one, std::string_view other, const std::string& gpu,
             const Differences& ignored, Differences& found);

// Compares two containers image by image. Returns false if no image accounts for the difference.
bool compare_containers(std::string_view one, std::string_view other, const Differences& ignored,
                        Differences& found) {
  std::vector<Image> images[2];
  try {
    images[0] = unpack_images(one);
    images[1] = unpack_images(other);
  } catch (const Error&) {
    return false;
  }
  if (!std::ranges::equal(images[0], images[1], {}, &Image::target, &Image::target)) return false;
  bool has_difference = false;
  for (size_t at = 0; at < images[0].size(); ++at) {
    if (images[0][at].bytes == images[1][at].bytes) continue;
    has_difference = true;
    compare(images[0][at].bytes, images[1][at].bytes, images[0][at].target.name(), ignored, found);
  }
  return has_difference;
}

void compare_sections(const Parts& one, const Parts& other, const std::string& gpu,
                      const Differences& ignored, Differences& found) {
  Words ignored_here;
  for (const Difference& difference : ignored) {
    if (difference.gpu == gpu)
      append(ignored_here, {difference.section, ".rela" + difference.section});
  }
  const size_t count = std::min(one.size(), other.size());
  std::vector<size_t> tables;
  for (size_t at = 0; at < count; ++at) {
    const std::string name(one[at].name);
    if (name != other[at].name) return found.push_back({gpu, name});
    if (contains(ignored_here, name) || name == ".strtab" || name == ".shstrtab") continue;
    if (name == ".symtab" || name.starts_with(".rela.")) {
      tables.push_back(at);
    } else if (one[at].contents != other[at].contents) {
      const bool are_containers =
          gpu.empty() && is_container(one[at].contents) && is_container(other[at].contents);
      if (are_containers &&
          compare_containers(one[at].contents, other[at].contents, ignored, found))
        continue;
      found.push_back({gpu, name});
      append(ignored_here, {name, ".rela" + name});
    }
  }
  if (one.size() != other.size())
    found.push_back({gpu, std::string((one.size() > count ? one : other)[count].name)});
  const ElfTables tables_of_one(one, ignored_here);
  const ElfTables tables_of_other(other, ignored_here);
  for (const size_t at : tables) {
    if (!contains(ignored_here, one[at].name) &&
        tables_of_one.comparable(one[at]) != tables_of_other.comparable(other[at]))
      found.push_back({gpu, std::string(one[at].name)});
  }
}

void compare(std::string_view one, std::string_view other, const std::string& gpu,
             const Differences& ignored, Differences& found) {
  if (one == other) return;
  try {
    const auto sections = sections_of(one);
    const auto others = sections_of(other);
    if (sections && others) return compare_sections(*sections, *others, gpu, ignored, found);
    if (gpu.empty() && is_container(one) && is_container(other) &&
        compare_containers(one, other, ignored, found))
      return;
  } catch (const Error&) {
    // What cannot be read differs as a whole.
  }
  if (!contains(ignored, Difference{gpu})) found.push_back({gpu});
}

}  // namespace

DeviceCode read_device_code(std::string_view bytes) {
  DeviceCode code;
  const auto add = [&](const std::string& subject, DeviceCode more) {
    for (std::string& reason : more.unread) reason = format("{}, which {}", subject, reason);
    add_to(code, more);
  };
  if (const auto members = members_of(bytes)) {
    for (const Part& member : *members) {
      add(format("the member {}", member.name),
          read_single_file(member.contents).value_or(DeviceCode()));
    }
  } else if (const auto file = read_single_file(bytes)) {
    add("the file", *file);
  } else {
    throw failure("it is not a library, program, object file or GPU kernel");
  }
  std::erase_if(code.link_time,
                [&](const Target& target) { return contains(code.targets, target); });
  return code;
}

Image::Form Image::form() const {
  constexpr uint64_t k_relocatable_type = 1;
  if (target.ptx) return Form::ptx;
  if (!bytes.starts_with(k_elf)) return Form::intermediate;
  return little_endian(bytes, 16, 2) == k_relocatable_type ? Form::relocatable : Form::machine_code;
}

std::vector<Image> images_in(std::string_view object) {
  if (is_container(object)) return unpack_images(object);
  const std::string without_lto = "if it is optimised at the link, compile it with -fno-lto";
  const DeviceCode listed = read_device_code(object);
  if (!listed.unread.empty()) throw failure("it is in " + listed.unread[0], without_lto);
  if (read_image(object)) return {{listed.targets[0], std::string(object)}};
  std::vector<Image> images;
  for (const Part& section : sections_of(object).value_or(Parts())) {
    if (has_offloaded_code(section) || is_section(section, ".nv_fatbin") ||
        is_section(section, "__nv_relfatbin")) {
      std::ranges::move(unpack_images(section.contents), std::back_inserter(images));
    } else if (section.name.starts_with(k_bundle)) {
      DeviceCode entry;
      if (const auto target = add_bundle_entry(section.name.substr(k_bundle.size()), 0, entry))
        images.push_back({*target, std::string(section.contents)});
    }
  }
  if (images.empty() && !listed.targets.empty())
    throw failure("it lies within the host's bitcode until the link", without_lto);
  return images;
}

std::vector<Difference> differences(std::string_view one, std::string_view other,
                                    const std::vector<Difference>& ignored) {
  Differences found;
  compare(one, other, "", ignored, found);
  return found;
}

}  // namespace gpubuild::gpu
