#include "gpubuild/base/units.hpp"
#include "gpubuild/model/host/gpu_survey.hpp"
#include "gpubuild/model/host/limits.hpp"
#include "gpubuild/model/host/os_release.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

std::string listed(const host::Gpus& gpus) {
  Words names;
  for (const host::Gpu& gpu : gpus) {
    const gpu::Target& target = gpu.target;
    if (!target.processor.empty())
      append_new(names, target.vendor == gpu::Vendor::amd ? target.name() : target.processor);
  }
  return !names.empty() ? join(names, ";") : gpus.empty() ? "none" : "unknown";
}

std::string answer(const std::string& name) {
  const std::string_view kind = split_once(name, "/").first;
  if (kind == "kfd") return listed(host::read_kfd_topology(sample(name) / "nodes"));
  if (kind == "cgroup") {
    const host::Limits limits = host::detect_limits({{"GPUBUILD_SYSROOT", sample(name).string()}});
    return format("{} GiB, {} CPUs", limits.memory.amount / k_gibibyte, limits.cores.amount);
  }
  const std::string text = sample_text(name);
  if (kind == "rocminfo") return listed(host::parse_rocminfo(text));
  if (kind == "hipinfo") return listed(host::parse_hipinfo(text));
  if (kind == "nvidia-smi") return listed(host::parse_nvidia_smi(text));
  if (kind != "os-release") return listed(host::parse_target_lines(text));
  const TextMap release = host::parse_os_release(text);
  return "ID=" + release.at("ID") +
         (release.contains("VERSION_ID") ? " VERSION_ID=" + release.at("VERSION_ID") : "");
}

host::Limits limits_with(const Environment& variables) {
  return host::detect_limits(
      overlaid({{"GPUBUILD_SYSROOT", sample("cgroup/v2_unlimited").string()}}, variables));
}

}  // namespace

// An error names no GPU; cli/gpus.cpp checks what the user is told about each.
TEST_CASE("every sample gives its answer") {
  const std::string table = sample_text("expected.tsv");
  const auto rows = lines(table);
  REQUIRE(rows.size() > 40);
  for (size_t row = 1; row < rows.size(); ++row) {
    const Words fields = split(rows[row], "\t");
    CHECK_MESSAGE(answer(fields[0]) == (fields[2] == "error" ? "none" : fields[2]), fields[0]);
  }
}

#ifndef _WIN32
TEST_CASE("a variable hides a GPU only if HIP reads it") {
  Sandbox box;
  box.tool_printing("rocminfo", "rocminfo/two_dgpus.txt");
  const auto gpus_with = [&](const char* variable) {
    host::Prober prober(overlaid(box.env, {{variable, "1"}}), {.recall = false, .remember = false});
    return host::survey_amd(prober, {}).gpus.size();
  };
  CHECK(gpus_with("HIP_VISIBLE_DEVICES") == 1);
  CHECK(gpus_with("GPU_DEVICE_ORDINAL") == 2);
}
#endif

TEST_CASE("Slurm's variables count where no cgroup shows the limit") {
  CHECK(limits_with({{"SLURM_MEM_PER_NODE", "16384"}}).memory.amount == 16 * k_gibibyte);
  CHECK(limits_with({{"SLURM_MEM_PER_NODE", "0"}}).memory.amount == 256 * k_gibibyte);
  const host::Limits limits =
      limits_with({{"SLURM_MEM_PER_CPU", "2048"}, {"SLURM_CPUS_PER_TASK", "6"}});
  CHECK(limits.cores.amount == 6);
  CHECK(limits.memory.amount == 12 * k_gibibyte);
}

TEST_CASE("the job count follows cores and memory at every size") {
  for (const char* size : {"8", "7.5", "8G"})
    CHECK(safe_job_count(limits_with({{"ROCM_CI_RAM_GB_LIMIT", size}}), false) == 4);
  CHECK(safe_job_count(limits_with({{"ROCM_CI_RAM_GB_LIMIT", "0"}}), false) == 64);
  CHECK(error_of([] {
          limits_with({{"ROCM_CI_RAM_GB_LIMIT", "lots"}});
        }) == Has{"ROCM_CI_RAM_GB_LIMIT: 'lots'"});
  CHECK(host::safe_job_count({{64}, {k_gibibyte / 2}}, false) == 1);
  CHECK(host::safe_job_count({{64}, {17 * k_gibibyte}}, false) == 8);
  CHECK(host::safe_job_count({{256}, {1024 * k_gibibyte}}, false) == 128);
  CHECK(host::safe_job_count({{256}, {1024 * k_gibibyte}}, true) == 61);
}

TEST_CASE("memory that the container's processes hold is not available, but its page cache is") {
  Sandbox box;
  box.write("../sysroot/proc/self/cgroup", "0::/\n");
  box.write("../sysroot/sys/fs/cgroup/memory.max", std::to_string(8 * k_gibibyte));
  box.write("../sysroot/sys/fs/cgroup/memory.stat",
            format("anon {}\nfile {}\n", k_gibibyte, 6 * k_gibibyte));
  CHECK(host::available_memory(box.env) == 7 * k_gibibyte);
}

TEST_CASE("a distribution belongs to the family that it is like") {
  CHECK(host::System{.id = "rocky", .id_like = {"rhel", "fedora"}}.distribution_family() ==
        "fedora");
  CHECK(host::System{.id = "pop", .id_like = {"ubuntu"}}.distribution_family() == "debian");
  CHECK(host::System{.id = "opensuse-leap"}.distribution_family() == "suse");
  CHECK(host::System{.id = "arch"}.distribution_family() == "arch");
}

#ifndef _WIN32
TEST_CASE("a cgroup's pids.max limits the processes that may wait") {
  Sandbox box;
  box.write("../sysroot/proc/self/cgroup", "0::/job\n");
  box.write("../sysroot/sys/fs/cgroup/job/pids.max", "max\n");
  box.write("../sysroot/sys/fs/cgroup/pids.max", "40\n");
  box.write("../sysroot/sys/fs/cgroup/pids.current", "33\n");
  CHECK(host::spare_processes(box.env, 100) == 7);
}
#endif

}  // namespace gpubuild::test
