// Reads the containers of device code: clang's offload bundles and offload binaries, and NVIDIA's
// fat binaries.
#include <memory>

#define ZLIB_CONST
#include <zlib.h>
#ifndef GPUBUILD_WITHOUT_ZSTD
#include <lz4.h>
#include <zstd.h>
#endif

#include "formats.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"

namespace gpubuild::gpu {
namespace {

constexpr std::string_view k_compressed_bundle = "CCOB";
constexpr std::string_view k_offload_binary = "\x10\xff\x10\xad";
constexpr std::string_view k_fat_binary = "\x50\xed\x55\xba";
// A bundle lists its entries first, so only this much of a compressed one is unpacked.
constexpr size_t k_unpacked_size = 64 << 10;
constexpr size_t k_largest_image = size_t{1} << 30;

// An image as its container holds it.
struct Entry {
  Target target;
  std::string_view bytes;
  bool is_zstd = false;
  bool is_lz4 = false;
  uint64_t unpacked_size = 0;  // if it is either
};

struct Container : DeviceCode {
  std::vector<Entry> entries;  // none of a compressed bundle
};

std::string code_for(std::string_view name) {
  return format("holds code for '{}'", printable(name.substr(0, 100)));
}

void add_image(const Target& target, uint64_t size, DeviceCode& code) {
  append_new(code.targets, target);
  code.bytes[target.name()] += size;
}

// Each read_ function takes what starts with its container, and returns the container's size.
uint64_t read_bundle(std::string_view bundle, Container& code) {
  if (!bundle.starts_with(k_bundle)) throw damaged();
  uint64_t at = k_bundle.size() + 8;
  uint64_t end = at;
  for (uint64_t left = little_endian(bundle, k_bundle.size(), 8); left > 0; --left) {
    const std::string_view id = slice(bundle, at + 24, little_endian(bundle, at + 16, 8));
    const uint64_t size = little_endian(bundle, at + 8, 8);
    // The start of a compressed bundle lacks the images.
    const uint64_t offset = std::min<uint64_t>(little_endian(bundle, at, 8), bundle.size());
    if (const auto target = add_bundle_entry(id, size, code))
      code.entries.push_back({*target, bundle.substr(offset, size)});
    end = std::max(end, little_endian(bundle, at, 8) + size);
    at += 24 + id.size();
  }
  return std::max(end, at);
}

std::string unpack_zlib(std::string_view packed, size_t size) {
  std::string start(size, '\0');
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(std::min(packed.size(), 2 * size));
  stream.next_out = reinterpret_cast<Bytef*>(start.data());
  stream.avail_out = static_cast<uInt>(start.size());
  if (inflateInit(&stream) != Z_OK) throw damaged();
  inflate(&stream, Z_SYNC_FLUSH);
  start.resize(stream.total_out);
  inflateEnd(&stream);
  return start;
}

#ifdef GPUBUILD_WITHOUT_ZSTD
std::optional<std::string> unpack_zstd(std::string_view /*packed*/, size_t /*size*/) {
  return std::nullopt;
}

std::optional<std::string> unpack_lz4(std::string_view /*packed*/, size_t /*size*/) {
  return std::nullopt;
}
#else
std::optional<std::string> unpack_lz4(std::string_view packed, size_t size) {
  std::string bytes(size, '\0');
  const int count = LZ4_decompress_safe(packed.data(), bytes.data(),
                                        static_cast<int>(packed.size()), static_cast<int>(size));
  if (count < 0) throw damaged();
  bytes.resize(static_cast<size_t>(count));
  return bytes;
}

std::optional<std::string> unpack_zstd(std::string_view packed, size_t size) {
  constexpr int k_largest_window_log = 30;  // clang compresses with long-distance matching
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, k_largest_window_log);
  std::string start(size, '\0');
  ZSTD_inBuffer input{packed.data(), packed.size(), 0};
  ZSTD_outBuffer output{start.data(), start.size(), 0};
  if (ZSTD_isError(ZSTD_decompressStream(context.get(), &output, &input)) != 0) throw damaged();
  start.resize(output.pos);
  return start;
}
#endif

// Version 1 does not record its size, so it is taken to reach to the next of its kind.
uint64_t size_of_compressed(std::string_view bundle) {
  const uint64_t version = little_endian(bundle, 4, 2);
  return version == 1 ? std::min(bundle.find(bundle.substr(0, 6), 20), bundle.size())
                      : little_endian(bundle, 8, version == 2 ? 4 : 8);
}

// Unpacks the start of a compressed bundle, up to `most` bytes.
std::optional<std::string> unpack_bundle(std::string_view bundle, uint64_t most) {
  const uint64_t version = little_endian(bundle, 4, 2);
  const uint64_t header_size = version == 1 ? 20 : version == 2 ? 24 : 32;
  const std::string_view packed =
      slice(bundle, header_size, size_of_compressed(bundle) - header_size);
  const bool is_zlib = little_endian(bundle, 6, 2) == 0;
  return is_zlib ? unpack_zlib(packed, most) : unpack_zstd(packed, most);
}

uint64_t read_compressed_bundle(std::string_view bundle, Container& code) {
  const uint64_t version = little_endian(bundle, 4, 2);
  if (version < 1 || version > 3) {
    append_new(code.unread, format("holds a compressed bundle of the unknown version {}", version));
    return bundle.size();
  }
  const uint64_t size = size_of_compressed(bundle);
  if (const auto start = unpack_bundle(bundle, k_unpacked_size)) {
    const auto unpacked_size = static_cast<double>(read_bundle(*start, code));
    code.entries.clear();
    for (auto& [name, bytes] : code.bytes) {
      const double share = std::min(1.0, static_cast<double>(bytes) / unpacked_size);
      bytes = static_cast<uint64_t>(share * static_cast<double>(size));
    }
  } else {
    append_new(code.unread, "is compressed with zstd, and this gpubuild was built without that");
  }
  return size;
}

// An entry describes its image in pairs of strings.
std::string_view offload_property(std::string_view binary, std::string_view entry,
                                  std::string_view key) {
  const uint64_t pair_size = little_endian(binary, 4, 4) == 1 ? 16 : 24;
  const uint64_t count = std::min<uint64_t>(little_endian(entry, 16, 8), 64);
  const std::string_view pairs = slice(binary, little_endian(entry, 8, 8), count * pair_size);
  for (uint64_t at = 0; at < pairs.size(); at += pair_size) {
    if (string_at(binary, little_endian(pairs, at, 8)) == key)
      return string_at(binary, little_endian(pairs, at + 8, 8));
  }
  return {};
}

// What clang's new offload driver writes. Version 1 has one entry, and version 2 any number.
uint64_t read_offload_binary(std::string_view binary, Container& code) {
  constexpr uint64_t k_entry_size = 40;
  constexpr uint64_t k_ptx_image = 5;
  const uint64_t version = little_endian(binary, 4, 4);
  if (version < 1 || version > 2) {
    append_new(code.unread, format("holds an offload binary of the unknown version {}", version));
    return binary.size();
  }
  binary = slice(binary, 0, little_endian(binary, 8, 8));
  const uint64_t first = little_endian(binary, 16, 8);
  const uint64_t count = version == 1 ? 1 : little_endian(binary, 24, 8);
  for (uint64_t index = 0; index < count; ++index) {
    const std::string_view entry = slice(binary, first + index * k_entry_size, k_entry_size);
    if (little_endian(entry, 32, 8) == 0) continue;  // properties without an image
    if (auto target = parse_target_name(offload_property(binary, entry, "arch"))) {
      target->ptx = little_endian(entry, 0, 2) == k_ptx_image && target->vendor == Vendor::nvidia;
      add_image(*target, little_endian(entry, 32, 8), code);
      code.entries.push_back(
          {*target, binary.substr(std::min<uint64_t>(little_endian(entry, 24, 8), binary.size()),
                                  little_endian(entry, 32, 8))});
    } else {
      append_new(code.unread, code_for(offload_property(binary, entry, "triple")));
    }
  }
  return binary.size();
}

// NVIDIA does not document this layout; the offsets and flags are those that nvcc writes.
uint64_t read_fat_binary(std::string_view binary, Container& code) {
  constexpr size_t k_header_size = 16;
  constexpr uint64_t k_ptx = 1;
  constexpr uint64_t k_machine_code = 2;
  constexpr uint64_t k_link_time_code = 8;
  constexpr uint64_t k_lz4 = 0x2000;
  constexpr uint64_t k_zstd = 0x8000;
  constexpr uint64_t k_exact_architecture = 0x100000;
  constexpr uint64_t k_family = 0x200000;
  const std::string_view entries = slice(binary, k_header_size, little_endian(binary, 8, 8));
  for (std::string_view rest = entries; !rest.empty();) {
    const std::string_view header = slice(rest, 0, little_endian(rest, 4, 4));
    const uint64_t kind = little_endian(header, 0, 2);
    const uint64_t flags = little_endian(header, 40, 8);
    Target target{Vendor::nvidia, std::to_string(little_endian(header, 28, 4)), {}, kind == k_ptx};
    if ((flags & k_exact_architecture) != 0) target.features = {"a"};
    if ((flags & k_family) != 0) target.features = {"f"};
    const size_t size =
        header.size() + slice(rest, header.size(), little_endian(header, 8, 8)).size();
    if (kind == k_ptx || kind == k_machine_code) add_image(target, size, code);
    Entry& entry =
        code.entries.emplace_back(Entry{target, rest.substr(header.size(), size - header.size()),
                                        (flags & k_zstd) != 0, (flags & k_lz4) != 0});
    if (entry.is_zstd || entry.is_lz4) {
      entry.bytes = entry.bytes.substr(0, little_endian(header, 16, 4));
      entry.unpacked_size = little_endian(header, 56, 8);
    }
    if (kind == k_link_time_code) append_new(code.link_time, target);
    rest.remove_prefix(size);
  }
  return k_header_size + entries.size();
}

struct Format {
  std::string_view magic;
  uint64_t (*read)(std::string_view bytes, Container& code);
};

constexpr Format k_formats[] = {{k_bundle, read_bundle},
                                {k_compressed_bundle, read_compressed_bundle},
                                {k_offload_binary, read_offload_binary},
                                {k_fat_binary, read_fat_binary}};

const Format* format_of(std::string_view bytes) {
  return find_where(k_formats, [&](const Format& known) { return bytes.starts_with(known.magic); });
}

// Gives `visit` each container with its bytes.
void for_each_container(std::string_view bytes, const auto& visit) {
  for (size_t at = 0; (at = bytes.find_first_not_of('\0', at)) != std::string_view::npos;) {
    const std::string_view rest = bytes.substr(at);
    const Format* known = format_of(rest);
    if (known == nullptr) throw damaged();
    Container container;
    const std::string_view own = slice(rest, 0, known->read(rest, container));
    visit(container, own);
    at += own.size();
  }
}

// `unpack` gives the start of what is compressed, up to a size.
std::string unpacked(std::string_view packed, uint64_t size, const auto& unpack) {
  constexpr uint64_t k_best_ratio = 1 << 15;  // zstd's
  if (size / k_best_ratio > packed.size()) throw damaged();
  if (size > k_largest_image) throw failure("it is over 1 GiB when unpacked");
  auto bytes = unpack(size);
  if (!bytes) throw failure("it is compressed, and this gpubuild was built without zstd and LZ4");
  if (bytes->size() != size) throw damaged();
  return std::move(*bytes);
}

Image image_of(const Entry& entry) {
  if (!entry.is_zstd && !entry.is_lz4) return {entry.target, std::string(entry.bytes)};
  return {entry.target, unpacked(entry.bytes, entry.unpacked_size, [&](size_t size) {
            return entry.is_lz4 ? unpack_lz4(entry.bytes, size) : unpack_zstd(entry.bytes, size);
          })};
}

}  // namespace

bool is_container(std::string_view bytes) {
  return format_of(bytes) != nullptr;
}

std::vector<DeviceCode> read_containers(std::string_view bytes) {
  std::vector<DeviceCode> found;
  for_each_container(bytes, [&](const DeviceCode& code, auto) { found.push_back(code); });
  return found;
}

std::vector<Image> unpack_images(std::string_view containers) {
  std::vector<Image> images;
  for_each_container(containers, [&](Container& container, std::string_view bytes) {
    if (!container.unread.empty()) throw failure("it " + container.unread[0]);
    std::string bundle;
    if (bytes.starts_with(k_compressed_bundle)) {
      const uint64_t version = little_endian(bytes, 4, 2);
      bundle = unpacked(bytes, little_endian(bytes, 4 + 4 * version, version == 3 ? 8 : 4),
                        [&](size_t size) { return unpack_bundle(bytes, size); });
      read_bundle(bundle, container);
    }
    for (const Entry& entry : container.entries) images.push_back(image_of(entry));
  });
  return images;
}

DeviceCode search_for_containers(std::string_view bytes) {
  DeviceCode found;
  for (const Format& known : k_formats) {
    for (size_t at = 0; (at = bytes.find(known.magic, at)) != std::string_view::npos; ++at) {
      try {
        Container code;
        slice(bytes, at, known.read(bytes.substr(at), code));
        if (!code.targets.empty()) add_to(found, code);
      } catch (const Error&) {
        continue;  // four bytes can spell a magic number by chance
      }
    }
  }
  return found;
}

std::optional<Target> add_bundle_entry(std::string_view id, uint64_t size, DeviceCode& code) {
  constexpr size_t k_longest_id = 200;
  id = id.substr(0, k_longest_id);
  if (id.starts_with("host-")) return std::nullopt;
  // The triple has three or four parts, and the target may hold hyphens too.
  for (size_t at = 0; (at = id.find('-', at)) != std::string_view::npos;) {
    if (auto target = parse_target_name(id.substr(++at))) {
      add_image(*target, size, code);
      return target;
    }
  }
  append_new(code.unread, code_for(id));
  return std::nullopt;
}

void add_to(DeviceCode& code, const DeviceCode& more) {
  for (const Target& target : more.targets) append_new(code.targets, target);
  for (const Target& target : more.link_time) append_new(code.link_time, target);
  for (const std::string& reason : more.unread) append_new(code.unread, reason);
  for (const auto& [name, size] : more.bytes) code.bytes[name] += size;
}

}  // namespace gpubuild::gpu
