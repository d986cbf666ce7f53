// Device code lies up to three layers deep:
//
// 1. An archive has members, and a host's object, library or program has sections (sections.cpp).
//    With -flto the object is bitcode instead, and the would-be section is a constant in it.
// 2. Such a section holds containers, one for each source file (containers.cpp).
// 3. A container lists an image for each target. Its list is believed; the images are not opened.
//
// A file or a member may also start at the second layer, or be one image (images.cpp).
#include "gpubuild/gpu/device_code.hpp"

#include "bytes.hpp"
#include "containers.hpp"
#include "images.hpp"
#include "sections.hpp"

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

DeviceCode read_sections(const Parts& sections) {
  DeviceCode code;
  Containers linked;
  Containers relocatable;
  bool has_gcc_bytecode = false;
  for (const Part& section : sections) {
    if (is_section(section, ".hip_fatbin") || section.name == ".llvm.offloading") {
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

// Nothing for a file of an unknown kind.
std::optional<DeviceCode> read_single_file(std::string_view file) {
  constexpr std::pair<std::string_view, const char*> k_closed_kinds[] = {
      {"!<thin>\n", "is a thin archive, and only refers to its objects"},
      {"!<arch>\n", "is an archive itself"},
      {"\xed\x43\x4e\x7f", "is NVIDIA's LTO or OptiX IR"},
      {"\x03\x02\x23\x07", "is SPIR-V"}};
  for (const auto& [magic, reason] : k_closed_kinds) {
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

}  // namespace gpubuild::gpu
