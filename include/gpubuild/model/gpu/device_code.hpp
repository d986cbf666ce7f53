// Which targets a built file holds, and where two objects differ.
#pragma once

#include <map>

#include "gpubuild/base/text.hpp"
#include "gpubuild/model/gpu/target.hpp"

namespace gpubuild::gpu {

struct Image {
  std::string name;  // of its target
  std::string_view bytes;
};

struct DeviceCode {
  // What a GPU or its driver can run, and relocatable code that a device link turns into that.
  Targets targets;
  // The targets that are there only as NVIDIA's LTO IR, which runs only after a link with -dlto.
  Targets link_time;
  // A phrase for each part that may hold device code and could not be read, such as "the member
  // k.o, which is LLVM bitcode".
  Words unread;
  // The bytes that each target takes up in the file, by its name. A compressed bundle's size is
  // shared out in proportion to the unpacked sizes.
  std::map<std::string, uint64_t> bytes;
  // The images of a single, uncompressed container. They point into its bytes.
  std::vector<Image> images;
};

// Takes an ELF, PE or COFF file, a static archive, or a file of device code alone. Throws a
// failure that says what is wrong if the file is truncated, damaged or of another kind.
DeviceCode read_device_code(std::string_view bytes);

// A section in which two objects differ.
struct Difference {
  std::string gpu;      // empty for the host's code
  std::string section;  // empty if the code has none that can be read

  bool operator==(const Difference&) const = default;
};

// Where two objects differ, in the order of the sections. Symbols are compared by name, without
// that of the source file. An `ignored` section takes its relocations with it, and others' offsets
// into it.
std::vector<Difference> differences(std::string_view one, std::string_view other,
                                    const std::vector<Difference>& ignored = {});

}  // namespace gpubuild::gpu
