// What each kernel takes of a GPU. The figures are read from the code itself, so they are the same
// whether a compiler has just run or not.
#pragma once

#include "gpubuild/model/gpu/device_code.hpp"

namespace gpubuild::gpu {

// Memory is in bytes: for each thread, and for each block if it is shared.
enum class Figure {
  registers,
  scalar_registers,
  vector_registers,
  accumulator_registers,
  spill_stores,  // in bytes, as ptxas counts
  spill_loads,
  scalar_spills,  // in registers, as clang counts
  vector_spills,
  local_memory,
  scratch_memory,
  shared_memory,
  occupancy  // waves for each SIMD
};

struct Kernel {
  std::string symbol;
  std::string name;  // the symbol until it is demangled
  // Those that its GPU has. One without a value is not recorded in this code.
  std::map<Figure, std::optional<int64_t>> figures;
  bool has_dynamic_stack = false;  // so it may take more local or scratch memory than it says

  // 0 if there is no such value.
  int64_t value_of(Figure figure) const;
  int64_t spills() const;
};

using Kernels = std::vector<Kernel>;

// Takes machine code, which may be relocatable. Throws a failure if it is damaged.
Kernels kernels_in(const Image& image);

// Whether two cubins have the same instructions.
bool have_same_instructions(const Image& one, const Image& other);

// What decides how many of a kernel's waves an AMD GPU holds at once.
struct WaveDemand {
  int64_t wave_size = 64;
  int64_t vector_registers = 0;  // as they are allocated, with the accumulators
  int64_t scalar_registers = 0;
  int64_t shared_bytes = 0;
  int64_t largest_block = 1024;
  bool spans_two_units = false;  // RDNA's WGP mode
};

// The figure that this major version of clang reports. Nothing for an unknown processor.
std::optional<int64_t> occupancy(std::string_view processor, const WaveDemand& demand,
                                 int64_t clang_version);

}  // namespace gpubuild::gpu
