#include "gpubuild/base/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "gpubuild/base/format.hpp"

namespace gpubuild {
namespace {

std::string in_hexadecimal(XXH128_hash_t hash) {
  return format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

std::string strong_digest(std::string_view text) {
  return in_hexadecimal(XXH3_128bits(text.data(), text.size()));
}

struct Hasher::State {
  XXH3_state_t xxh3;
};

Hasher::Hasher() : m_state(std::make_unique<State>()) {
  XXH3_128bits_reset(&m_state->xxh3);
}

Hasher::~Hasher() = default;

void Hasher::add(std::string_view text) {
  XXH3_128bits_update(&m_state->xxh3, text.data(), text.size());
}

std::string Hasher::digest() const {
  return in_hexadecimal(XXH3_128bits_digest(&m_state->xxh3));
}

}  // namespace gpubuild
