// Reads the kernels of a cubin. NVIDIA does not document the format: the numbers here are those
// that ptxas writes, and tests/heavy/kernels.cpp holds the results equal to those of `ptxas -v`.
//
// A kernel K has its instructions in the section .text.K, its shared memory in .nv.shared.K, and a
// list of attributes in .nv.info.K. Further attributes, by symbol, are in .nv.info.
#include <unordered_map>

#include "formats.hpp"

namespace gpubuild::gpu {
namespace {

enum Attribute : uint8_t {
  k_frame_size = 0x11,
  k_stack_size = 0x12,  // with the frames of what it calls
  k_register_count = 0x2f,
  k_toolkit_version = 0x37,
  k_annotations = 0x55
};

// Gives `visit` the number and the bytes of each attribute that has more than a small value.
void for_each_attribute(std::string_view list, const auto& visit) {
  constexpr uint64_t k_has_size = 4;
  for (uint64_t at = 0; at < list.size(); at += 4) {
    if (little_endian(list, at, 1) != k_has_size) continue;
    const std::string_view value = slice(list, at + 4, little_endian(list, at + 2, 2));
    visit(little_endian(list, at + 1, 1), value);
    at += value.size();
  }
}

struct Spills {
  std::optional<int64_t> stores;
  std::optional<int64_t> loads;
};

// ptxas marks each instruction that spills or refills, and its figures are the sums of their
// widths. That includes the functions that it has copied into the kernel's section.
// `generation` is the 80 of sm_80.
Spills read_spills(std::string_view attributes, std::string_view code, int64_t generation,
                   bool has_frame) {
  constexpr uint64_t k_first_toolkit_that_marks = 128;
  constexpr int64_t k_first_with_known_encoding = 70;
  constexpr uint64_t k_spill_mark = 1;
  constexpr uint64_t k_store_local = 0x187;
  constexpr uint64_t k_load_local = 0x183;
  constexpr int64_t k_widths[] = {1, 1, 2, 2, 4, 8, 16, 16};
  int64_t stores = 0;
  int64_t loads = 0;
  bool has_marks = false;
  bool would_have_marks = false;
  for_each_attribute(attributes, [&](uint64_t attribute, std::string_view value) {
    if (attribute == k_toolkit_version)
      would_have_marks = little_endian(value, 0, 4) >= k_first_toolkit_that_marks;
    for (uint64_t at = 0; attribute == k_annotations && at < value.size(); at += 8) {
      if (little_endian(value, at, 4) != k_spill_mark) continue;
      has_marks = true;
      if (generation < k_first_with_known_encoding) return;
      const std::string_view instruction = slice(code, little_endian(value, at + 4, 4), 16);
      const uint64_t operation = little_endian(instruction, 0, 2) & 0x1ff;
      const int64_t width = k_widths[little_endian(instruction, 9, 1) >> 1 & 7];
      if (operation == k_store_local) stores += width;
      if (operation == k_load_local) loads += width;
    }
  });
  const bool is_known =
      has_marks ? generation >= k_first_with_known_encoding : would_have_marks || !has_frame;
  return is_known ? Spills{stores, loads} : Spills();
}

// The attributes of .nv.info, by their number and the index of their symbol.
std::map<std::pair<uint64_t, uint64_t>, int64_t> attributes_by_symbol(std::string_view list) {
  std::map<std::pair<uint64_t, uint64_t>, int64_t> values;
  for_each_attribute(list, [&](uint64_t attribute, std::string_view value) {
    if (value.size() == 8)
      values[{attribute, little_endian(value, 0, 4)}] =
          static_cast<int64_t>(little_endian(value, 4, 4));
  });
  return values;
}

std::vector<std::string_view> instructions_of(const Image& image) {
  std::vector<std::string_view> functions;
  for (const Part& section : sections_of(image.bytes).value_or(Parts())) {
    if (section.name.starts_with(".text.")) functions.push_back(section.contents);
  }
  return functions;
}

}  // namespace

Kernels kernels_of_cubin(const Image& image) {
  constexpr uint64_t k_is_kernel = 0x10;
  constexpr int64_t k_unbounded_stack = 0xffffffff;
  const int64_t generation = parse_integer(image.target.processor).value_or(0);
  // From sm_90 on, linked code counts in the shared memory that the driver keeps for itself.
  const uint64_t reserved =
      generation >= 90 && image.form() == Image::Form::machine_code ? 1024 : 0;

  const Parts sections = sections_of(image.bytes).value_or(Parts());
  std::unordered_map<std::string_view, Part> by_name;
  for (const Part& section : sections) by_name.emplace(section.name, section);
  const auto section = [&](std::string_view prefix, std::string_view name) {
    const auto found = by_name.find(std::string(prefix).append(name));
    return found == by_name.end() ? Part() : found->second;
  };
  auto attributes = attributes_by_symbol(section(".nv.info", "").contents);

  Kernels kernels;
  const std::vector<Symbol> symbols = symbols_of(sections);
  for (uint64_t index = 0; index < symbols.size(); ++index) {
    const Symbol& symbol = symbols[index];
    if ((symbol.other & k_is_kernel) == 0 || symbol.section == 0) continue;
    const int64_t frame = attributes[{k_frame_size, index}];
    const int64_t stack = attributes[{k_stack_size, index}];
    const uint64_t shared = section(".nv.shared.", symbol.name).size & 0xffffffff;
    const Spills spills =
        read_spills(section(".nv.info.", symbol.name).contents,
                    section(".text.", symbol.name).contents, generation, frame > 0);
    using enum Figure;
    kernels.push_back(
        {.symbol = std::string(symbol.name),
         .figures = {{registers, attributes[{k_register_count, index}]},
                     {spill_stores, spills.stores},
                     {spill_loads, spills.loads},
                     {local_memory, stack == k_unbounded_stack ? frame : std::max(frame, stack)},
                     {shared_memory, static_cast<int64_t>(shared - std::min(shared, reserved))}},
         .has_dynamic_stack = stack == k_unbounded_stack});
  }
  return kernels;
}

bool have_same_instructions(const Image& one, const Image& other) {
  return instructions_of(one) == instructions_of(other);
}

}  // namespace gpubuild::gpu
