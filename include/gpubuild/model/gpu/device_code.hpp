// Which targets a built file holds, its code for each, and where two objects differ.
#pragma once

#include <map>

#include "gpubuild/base/text.hpp"
#include "gpubuild/model/gpu/target.hpp"

namespace gpubuild::gpu {

// One source's code for one target.
struct Image {
  enum class Form {
    machine_code,
    relocatable,  // machine code that a device link completes
    ptx,
    intermediate  // bitcode, SPIR-V or NVIDIA's LTO IR
  };

  Target target;
  std::string bytes;

  Form form() const;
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
};

// Takes an ELF, PE or COFF file, a static archive, or a file of device code alone. Throws a
// failure that says what is wrong if the file is truncated, damaged or of another kind.
DeviceCode read_device_code(std::string_view bytes);

// The images in an object file, unpacked. Throws as read_device_code does, and also if some cannot
// be reached, as in an object for link-time optimisation.
std::vector<Image> images_in(std::string_view object);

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
