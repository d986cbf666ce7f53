// All that is found in a binary, as one line to compare.
#pragma once

#include "gpubuild/model/gpu/device_code.hpp"

namespace gpubuild::test {

inline std::string described_code(std::string_view bytes) {
  const gpu::DeviceCode code = gpu::read_device_code(bytes);
  Words words = gpu::target_names(code.targets);
  std::sort(words.begin(), words.end());
  for (const gpu::Target& target : code.link_time) words.push_back("lto:" + target.name());
  append(words, code.unread);
  return join(words, " ");
}

}  // namespace gpubuild::test
