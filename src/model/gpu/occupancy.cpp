// A code object does not record the occupancy, but it records all that clang works it out from. It
// is the least that the vector registers, the scalar registers and the blocks each allow.
#include "gpubuild/base/embedded.hpp"
#include "gpubuild/base/toml.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/model/gpu/kernels.hpp"

namespace gpubuild::gpu {
namespace {

// As toolchains/occupancy.toml describes them.
struct WaveLimits {
  int64_t waves;
  int64_t registers;
  int64_t granule;
  int64_t shared_bytes;
  int64_t simds;
};

std::map<std::string, WaveLimits, std::less<>> read_wave_limits() {
  const std::string file = "toolchains/occupancy.toml";
  std::map<std::string, WaveLimits, std::less<>> by_processor;
  for (const TomlNode& family : parse_toml(embedded_file(file), file).children) {
    const auto limit = [&](const char* key) { return family.find("limits")->find(key)->integer(); };
    for (const std::string& name : family.find("processors")->strings()) {
      by_processor[name] = {limit("waves"), limit("registers"), limit("granule"),
                            limit("shared") * k_kibibyte, limit("simds")};
    }
  }
  return by_processor;
}

int64_t divided_up(int64_t count, int64_t by) {
  return (count + by - 1) / by;
}

int64_t waves_by_vector_registers(const WaveLimits& limits, const WaveDemand& demand) {
  const int64_t granules =
      divided_up(demand.vector_registers, limits.granule * 64 / demand.wave_size);
  return limits.registers / limits.granule / std::max<int64_t>(1, granules);
}

// RDNA, which has two SIMDs to a compute unit, gives each wave scalar registers of its own.
int64_t waves_by_scalar_registers(const WaveLimits& limits, const WaveDemand& demand) {
  const int64_t count = demand.scalar_registers;
  return limits.simds == 2 ? limits.waves
         : count <= 80     ? 10
         : count <= 88     ? 9
         : count <= 100    ? 8
                           : 7;
}

// A block's waves are resident together. It takes its shared memory, and a barrier if it has
// several waves.
int64_t waves_by_blocks(const WaveLimits& limits, const WaveDemand& demand, int64_t clang_version) {
  constexpr int64_t k_barriers = 16;
  const int64_t units = demand.spans_two_units ? 2 : 1;
  const int64_t simds = limits.simds * units;
  const int64_t shared_bytes = std::max<int64_t>(1, demand.shared_bytes);
  const int64_t largest =
      divided_up(std::clamp<int64_t>(demand.largest_block, 1, 1024), demand.wave_size);
  const auto with_blocks_of = [&](int64_t waves) {
    int64_t blocks =
        std::min(limits.waves * simds / waves, limits.shared_bytes * units / shared_bytes);
    if (waves > 1) blocks = std::min(blocks, k_barriers * units);
    return divided_up(blocks * waves, simds);
  };
  // Before 16, clang took a compute unit's waves for those of one SIMD.
  if (clang_version < 16) return limits.shared_bytes / shared_bytes * largest;
  // Before 20 it considered only the largest block that the kernel allows.
  return std::max(with_blocks_of(largest), clang_version < 20 ? 0 : with_blocks_of(1));
}

}  // namespace

std::optional<int64_t> occupancy(std::string_view processor, const WaveDemand& demand,
                                 int64_t clang_version) {
  static const auto k_limits = read_wave_limits();
  const auto found = k_limits.find(processor);
  if (found == k_limits.end()) return std::nullopt;
  const WaveLimits& limits = found->second;
  return std::clamp<int64_t>(std::min({waves_by_vector_registers(limits, demand),
                                       waves_by_scalar_registers(limits, demand),
                                       waves_by_blocks(limits, demand, clang_version)}),
                             1, limits.waves);
}

}  // namespace gpubuild::gpu
