#include "gpubuild/gpu/device_code.hpp"

#include <memory>

#define ZLIB_CONST
#include <zlib.h>
#ifndef GPUBUILD_WITHOUT_ZSTD
#include <zstd.h>
#endif

#include "bytes.hpp"
#include "gpubuild/gpu/request.hpp"
#include "sections.hpp"

namespace gpubuild::gpu {
namespace {

constexpr std::string_view k_bundle = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view k_compressed_bundle = "CCOB";
constexpr std::string_view k_fat_binary = "\x50\xed\x55\xba";
// A bundle lists its entries first, so only this much of a compressed one is unpacked.
constexpr size_t k_unpacked_size = 64 << 10;

// `id` is like "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-"; the host's entry has no processor.
void add_bundle_entry(std::string_view id, Targets& targets) {
  const size_t at = id.find("-gfx");
  if (at == std::string_view::npos) return;
  if (const auto target = parse_amd_target(id.substr(at + 1))) append_new(targets, *target);
}

// Returns the bundle's size.
uint64_t read_bundle(std::string_view bundle, Targets& targets) {
  if (!bundle.starts_with(k_bundle)) throw damaged();
  uint64_t at = k_bundle.size() + 8;
  uint64_t end = at;
  for (uint64_t left = little_endian(bundle, k_bundle.size(), 8); left > 0; --left) {
    const std::string_view id = slice(bundle, at + 24, little_endian(bundle, at + 16, 8));
    add_bundle_entry(id, targets);
    end = std::max(end, little_endian(bundle, at, 8) + little_endian(bundle, at + 8, 8));
    at += 24 + id.size();
  }
  return std::max(end, at);
}

std::string unpack_zlib(std::string_view packed) {
  std::string start(k_unpacked_size, '\0');
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(std::min(packed.size(), 2 * k_unpacked_size));
  stream.next_out = reinterpret_cast<Bytef*>(start.data());
  stream.avail_out = static_cast<uInt>(start.size());
  if (inflateInit(&stream) != Z_OK) throw damaged();
  inflate(&stream, Z_SYNC_FLUSH);
  start.resize(stream.total_out);
  inflateEnd(&stream);
  return start;
}

#ifdef GPUBUILD_WITHOUT_ZSTD
std::string unpack_zstd(std::string_view /*packed*/) {
  throw failure("it is compressed with zstd, and this gpubuild was built without that");
}
#else
std::string unpack_zstd(std::string_view packed) {
  constexpr int k_largest_window_log = 30;  // clang compresses with long-distance matching
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, k_largest_window_log);
  std::string start(k_unpacked_size, '\0');
  ZSTD_inBuffer input{packed.data(), packed.size(), 0};
  ZSTD_outBuffer output{start.data(), start.size(), 0};
  if (ZSTD_isError(ZSTD_decompressStream(context.get(), &output, &input)) != 0) throw damaged();
  start.resize(output.pos);
  return start;
}
#endif

// Returns the bundle's size; version 1 does not record that, so there only its header's.
uint64_t read_compressed_bundle(std::string_view bundle, Targets& targets) {
  const uint64_t version = little_endian(bundle, 4, 2);
  if (version < 1 || version > 3) {
    throw failure(format("it holds a compressed bundle of the unknown version {}", version));
  }
  const uint64_t header_size = version == 1 ? 20 : version == 2 ? 24 : 32;
  const uint64_t size =
      version == 1 ? bundle.size() : little_endian(bundle, 8, version == 2 ? 4 : 8);
  const std::string_view packed = slice(bundle, header_size, size - header_size);
  read_bundle(little_endian(bundle, 6, 2) == 0 ? unpack_zlib(packed) : unpack_zstd(packed),
              targets);
  return version == 1 ? header_size : size;
}

// The linker concatenates one bundle for each source file, with padding between them.
void read_hip_section(std::string_view section, Targets& targets) {
  constexpr std::string_view k_version_1("CCOB\1\0", 6);
  while (true) {
    const size_t start = section.find_first_not_of('\0');
    if (start == std::string_view::npos) return;
    section.remove_prefix(start);
    const bool size_is_known = !section.starts_with(k_version_1);
    const uint64_t size = section.starts_with(k_compressed_bundle)
                              ? read_compressed_bundle(section, targets)
                              : read_bundle(section, targets);
    section.remove_prefix(slice(section, 0, size).size());
    if (!size_is_known) section.remove_prefix(std::min(section.find(k_version_1), section.size()));
  }
}

// NVIDIA does not document this layout; the offsets and flags are those that nvcc writes.
void read_fat_binary_entries(std::string_view entries, Targets& targets) {
  constexpr uint64_t k_ptx = 1;
  constexpr uint64_t k_machine_code = 2;
  constexpr uint64_t k_link_time_code = 8;
  constexpr uint64_t k_exact_architecture = 0x100000;
  constexpr uint64_t k_family = 0x200000;
  while (!entries.empty()) {
    const std::string_view header = slice(entries, 0, little_endian(entries, 4, 4));
    const uint64_t kind = little_endian(header, 0, 2);
    const uint64_t flags = little_endian(header, 40, 8);
    Target target{Vendor::nvidia, std::to_string(little_endian(header, 28, 4)), {}, kind == k_ptx};
    if ((flags & k_exact_architecture) != 0) target.features = {"a"};
    if ((flags & k_family) != 0) target.features = {"f"};
    if (kind == k_ptx || kind == k_machine_code || kind == k_link_time_code) {
      append_new(targets, target);
    }
    entries.remove_prefix(header.size() +
                          slice(entries, header.size(), little_endian(header, 8, 8)).size());
  }
}

void read_cuda_section(std::string_view section, Targets& targets) {
  constexpr size_t k_header_size = 16;
  for (size_t at = 0; (at = section.find_first_not_of('\0', at)) != std::string_view::npos;) {
    if (!section.substr(at).starts_with(k_fat_binary)) throw damaged();
    const auto entries = slice(section, at + k_header_size, little_endian(section, at + 8, 8));
    read_fat_binary_entries(entries, targets);
    at += k_header_size + entries.size();
  }
}

}  // namespace

DeviceCode read_device_code(std::string_view bytes) {
  Targets targets;
  Targets relocatable;
  visit_sections(bytes, [&](std::string_view name, std::string_view contents) {
    // PE images cut section names to eight characters.
    if (name == ".hip_fatbin" || name == ".hip_fat") {
      read_hip_section(contents, targets);
    } else if (name.starts_with(k_bundle)) {
      add_bundle_entry(name, targets);
    } else if (name == ".nv_fatbin" || name == ".nv_fatb") {
      read_cuda_section(contents, targets);
    } else if (name == "__nv_relfatbin") {
      read_cuda_section(contents, relocatable);
    }
  });
  // Relocatable code counts only until it is linked: the device runtime adds some for every GPU.
  return {targets.empty() ? relocatable : targets};
}

}  // namespace gpubuild::gpu
