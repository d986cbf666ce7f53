#include "gpubuild/driver/kernels/report.hpp"

#include "gpubuild/model/gpu/kernel_names.hpp"

namespace gpubuild::report {
namespace {

auto weight_of(const gpu::Kernel& kernel) {
  using enum gpu::Figure;
  return std::tuple(kernel.spills(),
                    kernel.value_of(registers) + kernel.value_of(vector_registers) +
                        kernel.value_of(accumulator_registers),
                    kernel.value_of(local_memory) + kernel.value_of(scratch_memory));
}

}  // namespace

std::optional<int64_t> ComparedKernel::change(gpu::Figure figure) const {
  const auto has_it = [&](const gpu::Kernel& kernel) {
    return kernel.figures.contains(figure) && kernel.figures.at(figure);
  };
  if (!before || !has_it(now) || !has_it(*before)) return std::nullopt;
  return now.value_of(figure) - before->value_of(figure);
}

GpuKernels compare_kernels(const std::string& gpu, gpu::Kernels now,
                           std::optional<gpu::Kernels> before) {
  GpuKernels compared{.name = gpu, .is_compared = before.has_value()};
  std::ranges::stable_sort(now, {}, &gpu::Kernel::name);
  std::ranges::stable_sort(now, std::greater(), weight_of);
  std::multimap<std::string, gpu::Kernel> earlier;
  for (gpu::Kernel& kernel : std::move(before).value_or(gpu::Kernels()))
    earlier.emplace(std::string(kernel.name), std::move(kernel));

  struct Unmatched {
    std::vector<size_t> come;
    gpu::Kernels gone;
  };
  std::map<std::string, Unmatched> by_template;
  for (gpu::Kernel& kernel : now) {
    const auto match = earlier.lower_bound(kernel.name);
    if (match != earlier.end() && match->first == kernel.name) {
      compared.kernels.push_back({std::move(kernel), std::move(earlier.extract(match).mapped())});
    } else {
      by_template[gpu::template_name(kernel.name)].come.push_back(compared.kernels.size());
      compared.kernels.push_back({std::move(kernel)});
    }
  }
  for (const auto& [name, kernel] : earlier)
    by_template[gpu::template_name(name)].gone.push_back(kernel);
  for (const auto& [name, unmatched] : by_template) {
    if (unmatched.come.size() == 1 && unmatched.gone.size() == 1) {
      compared.kernels[unmatched.come[0]].before = unmatched.gone[0];
    } else {
      append(compared.removed, names_of(unmatched.gone));
    }
  }
  return compared;
}

}  // namespace gpubuild::report
