// Fingerprints for stores that many builds share, where two texts must never get the same one.
#pragma once

#include <string>
#include <string_view>

namespace gpubuild {

// XXH3's 128 bits, in hexadecimal. Not cryptographic.
std::string strong_digest(std::string_view text);

}  // namespace gpubuild
