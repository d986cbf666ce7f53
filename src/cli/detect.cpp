#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/cli/commands.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "gpubuild/model/host/host.hpp"

namespace gpubuild::cli {
namespace {

std::string row(std::string_view label, std::string_view text) {
  return format("{:<12}{}\n", label, text);
}

std::string describe_vendor(host::Host& host, gpu::Vendor vendor) {
  std::string label = upper(vendor_name(vendor)) + " GPU";
  const host::GpuSurvey& survey = host.gpus(vendor);
  std::string text;
  for (const host::Gpu& gpu : survey.gpus) {
    text +=
        row(std::exchange(label, ""), format("{}{} ({})", gpu.target.name(),
                                             gpu.integrated ? ", integrated" : "", survey.source));
  }
  if (survey.gpus.empty()) {
    text += row(label, "none");
    for (const host::FailedProbe& probe : survey.failed_probes)
      text += row("", format("{}: {}", probe.tool, probe.detail));
  }

  const host::Toolchain& toolchain = host.toolchain(host::backend_for(vendor));
  if (toolchain.problem) return text + row("toolchain", toolchain.problem->what());
  text += row("toolchain", format("{}, from {}", toolchain.describe(), toolchain.origin));
  return toolchain.targets.empty() ? text
                                   : text + row("", "builds " + join(toolchain.targets, " "));
}

std::string describe(host::Host& host) {
  const host::System& system = host.system();
  const host::Limits& limits = host.limits();
  Words names = split(format("{} {} on {}", system.id, system.version_id, system.arch));
  if (system.id != system.family) names.insert(names.begin(), system.family);
  return row("system", join(names, " ")) +
         row("cores", format("{} ({})", limits.cores.amount, limits.cores.origin)) +
         row("memory", format("{} ({})", format_size(limits.memory.amount), limits.memory.origin)) +
         row("jobs", std::to_string(safe_job_count(limits, system.family == "windows"))) + "\n" +
         describe_vendor(host, gpu::Vendor::amd) + "\n" +
         describe_vendor(host, gpu::Vendor::nvidia);
}

}  // namespace

int detect(const Words& words) {
  for (const std::string& word : words) {
    if (word != "--json")
      throw usage_error(format("unknown option '{}'", word),
                        "detect takes --json and nothing else");
  }
  host::Host host(os::environment(), {.recall = false, .remember = false});
  const std::string text = words.empty() ? describe(host) : host_json(host);
  for (const gpu::Vendor vendor : {gpu::Vendor::amd, gpu::Vendor::nvidia})
    report::print_notices(host.gpus(vendor).notices);
  print(text);
  return 0;
}

}  // namespace gpubuild::cli
