#include "formats.hpp"

namespace gpubuild::gpu {

int64_t Kernel::value_of(Figure figure) const {
  const auto found = figures.find(figure);
  return found == figures.end() ? 0 : found->second.value_or(0);
}

int64_t Kernel::spills() const {
  using enum Figure;
  return value_of(spill_stores) + value_of(spill_loads) + value_of(scalar_spills) +
         value_of(vector_spills);
}

Kernels kernels_in(const Image& image) {
  Kernels kernels =
      image.target.vendor == Vendor::amd ? kernels_of_code_object(image) : kernels_of_cubin(image);
  for (Kernel& kernel : kernels) kernel.name = kernel.symbol = printable(kernel.symbol);
  return kernels;
}

}  // namespace gpubuild::gpu
