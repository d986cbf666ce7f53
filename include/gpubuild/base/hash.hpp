// Fingerprints for stores that many builds share, where two texts must never get the same one.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace gpubuild {

// XXH3's 128 bits, in hexadecimal. Not cryptographic.
std::string strong_digest(std::string_view text);

// The same digest, of a text that comes in pieces.
class Hasher {
public:
  Hasher();
  ~Hasher();
  void add(std::string_view text);
  std::string digest() const;

private:
  struct State;
  std::unique_ptr<State> m_state;
};

}  // namespace gpubuild
