#include "gpubuild/util/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "gpubuild/util/format.hpp"

namespace gpubuild {

std::string strong_digest(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace gpubuild
