// Reads the kernels of an AMD code object, as LLVM's "User Guide for AMDGPU Backend" describes it.
// A note lists them in MessagePack, and the symbol K.kd is the descriptor by which K is launched.
#include <unordered_map>

#include "formats.hpp"
#include "gpubuild/base/json.hpp"

namespace gpubuild::gpu {
namespace {

struct KernelMetadata {
  std::string name;
  std::map<std::string, int64_t, std::less<>> numbers;

  std::optional<int64_t> find(std::string_view key) const {
    const auto found = numbers.find(key);
    return found == numbers.end() ? std::nullopt : std::optional(found->second);
  }
};

// Keeps the plain values of each kernel. Most of a note describes their arguments, and building a
// tree of those would take several times as long.
class MetadataReader : public Json::json_sax_t {
public:
  explicit MetadataReader(std::vector<KernelMetadata>& kernels) : m_kernels(kernels) {}

  bool key(std::string& name) override {
    if (m_depth == 1) m_is_in_list = name == "amdhsa.kernels";
    if (is_in_kernel()) m_key = name;
    return true;
  }
  bool string(std::string& text) override {
    if (is_in_kernel() && m_key == ".name") m_kernels.back().name = text;
    return true;
  }
  bool number_unsigned(uint64_t number) override {
    if (is_in_kernel()) m_kernels.back().numbers[m_key] = static_cast<uint32_t>(number);
    return true;
  }
  bool boolean(bool flag) override { return number_unsigned(flag ? 1 : 0); }
  bool start_object(size_t /*size*/) override { return enter(); }
  bool start_array(size_t /*size*/) override { return enter(); }
  bool end_object() override { return --m_depth >= 0; }
  bool end_array() override { return --m_depth >= 0; }

  bool null() override { return true; }
  bool number_integer(int64_t /*number*/) override { return true; }
  bool number_float(double /*number*/, const std::string& /*text*/) override { return true; }
  bool binary(Json::binary_t& /*bytes*/) override { return true; }
  bool parse_error(size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

private:
  bool is_in_kernel() const { return m_is_in_list && m_depth == 3; }
  bool enter() {
    constexpr int k_deepest = 16;
    ++m_depth;
    if (is_in_kernel()) m_kernels.emplace_back();
    return m_depth <= k_deepest;
  }

  std::vector<KernelMetadata>& m_kernels;
  int m_depth = 0;
  bool m_is_in_list = false;
  std::string m_key;
};

// Code that was generated in partitions has a note for each.
std::vector<KernelMetadata> read_metadata(std::string_view notes) {
  constexpr uint64_t k_metadata_note = 32;
  const auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };
  std::vector<KernelMetadata> kernels;
  bool has_note = false;
  for (uint64_t at = 0; at < notes.size();) {
    const uint64_t start = at + 12 + padded(little_endian(notes, at, 4));
    const std::string_view text = slice(notes, start, little_endian(notes, at + 4, 4));
    if (little_endian(notes, at + 8, 4) == k_metadata_note) {
      has_note = true;
      MetadataReader reader(kernels);
      if (!Json::sax_parse(text, &reader, Json::input_format_t::msgpack)) throw damaged();
    }
    at = start + padded(text.size());
  }
  if (!has_note) throw failure("it is a code object of version 2 or older");
  return kernels;
}

// The comments also name the compiler of the device libraries, which is never the newer one.
int64_t clang_version_in(std::string_view comments) {
  int64_t newest = 0;
  while (!(comments = split_once(comments, "clang version ").second).empty())
    newest = std::max(newest, parse_integer(split_once(comments, ".").first).value_or(0));
  return newest == 0 ? std::numeric_limits<int64_t>::max() : newest;
}

class CodeObject {
public:
  explicit CodeObject(const Image& image)
      : m_processor(image.target.processor),
        m_sections(sections_of(image.bytes).value_or(Parts())),
        m_clang_version(clang_version_in(contents_of(".comment"))) {
    for (const Symbol& symbol : symbols_of(m_sections)) m_symbols.emplace(symbol.name, symbol);
  }

  Kernels kernels() const {
    Kernels kernels;
    for (const KernelMetadata& metadata : read_metadata(contents_of(".note")))
      kernels.push_back(kernel_of(metadata));
    return kernels;
  }

private:
  std::string_view contents_of(std::string_view name) const {
    const Part* section = find_named(m_sections, name);
    return section == nullptr ? "" : section->contents;
  }

  const Symbol* symbol_named(const std::string& name) const {
    const auto found = m_symbols.find(name);
    return found == m_symbols.end() ? nullptr : &found->second;
  }

  // From gfx90a on, accumulators are allocated behind the vector registers, and counted with them.
  bool counts_accumulators(const KernelMetadata& metadata) const {
    return metadata.find(".agpr_count") && m_processor != "gfx908";
  }

  // clang 20 and later record the number alone. Else it may be a few more than the kernel uses.
  int64_t vector_registers_of(const KernelMetadata& metadata) const {
    if (const Symbol* own = symbol_named(metadata.name + ".num_vgpr"))
      return static_cast<uint32_t>(own->value);
    return metadata.find(".vgpr_count").value_or(0) -
           (counts_accumulators(metadata) ? metadata.find(".agpr_count").value_or(0) : 0);
  }

  // The descriptor asks for more registers than are used, if the source limits the occupancy.
  std::optional<int64_t> occupancy_of(const KernelMetadata& metadata) const {
    const Symbol* symbol = symbol_named(metadata.name + ".kd");
    if (symbol == nullptr || symbol->section - 1 >= m_sections.size()) return std::nullopt;
    const Part& section = m_sections[symbol->section - 1];
    const std::string_view descriptor =
        slice(section.contents, symbol->value - section.address, 64);
    const auto settings = static_cast<int64_t>(little_endian(descriptor, 48, 4));
    const int64_t wave_size = metadata.find(".wavefront_size") == 32 ? 32 : 64;
    const int64_t granule = wave_size == 32 || counts_accumulators(metadata) ? 8 : 4;
    return gpu::occupancy(m_processor,
                          {.wave_size = wave_size,
                           .vector_registers = ((settings & 0x3f) + 1) * granule,
                           .scalar_registers = metadata.find(".sgpr_count").value_or(0),
                           .shared_bytes = metadata.find(".group_segment_fixed_size").value_or(0),
                           .largest_block = metadata.find(".max_flat_workgroup_size").value_or(0),
                           .spans_two_units = (settings >> 29 & 1) != 0},
                          m_clang_version);
  }

  Kernel kernel_of(const KernelMetadata& metadata) const {
    using enum Figure;
    Kernel kernel{.symbol = metadata.name,
                  .figures = {{scalar_registers, metadata.find(".sgpr_count")},
                              {vector_registers, vector_registers_of(metadata)},
                              {scalar_spills, metadata.find(".sgpr_spill_count")},
                              {vector_spills, metadata.find(".vgpr_spill_count")},
                              {scratch_memory, metadata.find(".private_segment_fixed_size")},
                              {shared_memory, metadata.find(".group_segment_fixed_size")},
                              {Figure::occupancy, occupancy_of(metadata)}},
                  .has_dynamic_stack = metadata.find(".uses_dynamic_stack") == 1};
    if (const auto count = metadata.find(".agpr_count"))
      kernel.figures[accumulator_registers] = count;
    return kernel;
  }

  std::string m_processor;
  Parts m_sections;  // from the index 1 on
  int64_t m_clang_version;
  std::unordered_map<std::string_view, Symbol> m_symbols;
};

}  // namespace

Kernels kernels_of_code_object(const Image& image) {
  return CodeObject(image).kernels();
}

}  // namespace gpubuild::gpu
