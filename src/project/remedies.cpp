#include "remedies.hpp"

#include "gpubuild/gpu/spelling.hpp"
#include "gpubuild/gpu/target_spec.hpp"
#include "gpubuild/project/patterns.hpp"
#include "gpubuild/project/switches.hpp"

namespace gpubuild::project {
namespace {

using Kind = Adjustment::Kind;

// For one list. Each costs a configure.
constexpr size_t k_most_list_candidates = 6;

// As in math(EXPR ...) on "80-real", or -arch=sm_80-real.
bool trips_over_suffix(const Answer& answer) {
  return answer.failure_mentions({"real", "virtual"}) ||
         find_where(answer.compiles, [](const GpuCompile& compile) {
           return compile.code.word.find_first_of("0123456789") != std::string::npos;
         });
}

bool misses_fallback(const Answer& answer) {
  const Goal& goal = answer.goal;
  return check_targets(answer.own_compiles(), goal.fallback, goal.targets_are_native).fails;
}

}  // namespace

bool failed_for_targets(const Answer& answer) {
  return answer.failure_mentions(patterns().about_targets);
}

bool needs_hip_cxx(const Answer& answer) {
  const auto is_cxx_as_hip = [](const GpuCompile& compile) {
    return compile.vendor == gpu::Vendor::amd && compile.language == "CXX";
  };
  return answer.goal.cxx_is_guess &&
         (find_where(answer.compiles, is_cxx_as_hip) || answer.failure_mentions({"hipcc"}));
}

std::optional<Adjustment> demanded_switch(const Answer& answer) {
  const Goal& goal = answer.goal;
  const Switches all = gpu_switches(answer.cache, goal.project, answer.vendor());
  const bool is_clear = !all.empty() && all[0].fit <= Fit::other_prefix &&
                        (all.size() == 1 || all[1].fit != all[0].fit);
  // Its default may be the other vendor, whose toolkit this machine lacks.
  const Words words =
      with(with(patterns().cuda.names, patterns().hip.names), patterns().about_backends);
  if (!goal.wishes.gpu || !is_clear || all[0].is_on || goal.fixed.contains(all[0].name) ||
      !answer.failure_mentions(words)) {
    return std::nullopt;
  }
  return Adjustment{Kind::gpu, goal.wishes.backend, all[0].name, all[0].value};
}

gpu::Targets named_list(const Answer& answer) {
  for (const std::string& name : standard_variables(answer.vendor())) {
    const cmake::CacheEntry* entry = find_named(answer.cache, name);
    if (entry != nullptr && gpu::is_target_list(entry->value, answer.vendor()))
      return gpu::parse_target_spec(entry->value).targets;
  }
  return {};
}

std::vector<Adjustments> list_candidates(const Answer& answer, const Findings& findings) {
  const Goal& goal = answer.goal;
  const auto is_untried = [&](const Adjustment& adjustment) {
    return !goal.fixed.contains(adjustment.name) && !contains(findings.adjustments, adjustment);
  };
  std::vector<Adjustments> candidates;
  if (goal.may_respell && trips_over_suffix(answer)) {
    const std::string& name = standard_variables(gpu::Vendor::nvidia)[0];
    candidates.push_back({{Kind::list, goal.wishes.backend, name, "80"}});
  }
  Adjustments switches;
  for (const Switch& one : processor_switches(answer.cache, goal.wishes.targets)) {
    switches.push_back({Kind::processor, goal.wishes.backend, one.name, one.value,
                        gpu::target_names(goal.wishes.targets)});
  }
  if (!switches.empty() && std::all_of(switches.begin(), switches.end(), is_untried))
    candidates.push_back(switches);
  for (const ListVariable& variable : list_variables(answer.cache, goal.project, answer.vendor())) {
    Words values;
    for (const std::string& spelling : variable.spellings) {
      const std::string value = gpu::spelled_like(goal.wishes.targets, spelling);
      if (contains(values, value)) continue;
      values.push_back(value);
      const Adjustment adjustment{Kind::list, goal.wishes.backend, variable.name, spelling};
      if (is_untried(adjustment) && candidates.size() < k_most_list_candidates)
        candidates.push_back({adjustment});
    }
  }
  return candidates;
}

// By the very files that CMake read. FindCUDA adds no target by itself, so its flags tell too.
bool shows_own_list(const Answer& answer) {
  const Goal& goal = answer.goal;
  const GpuCompiles compiles = answer.own_compiles();
  const auto has_own_flags = [](const GpuCompile& compile) {
    return compile.vendor == gpu::Vendor::nvidia && compile.language.empty() &&
           !compile.code.empty();
  };
  if (find_where(compiles, has_own_flags) && (goal.fallback.empty() || misses_fallback(answer)))
    return true;

  std::vector<Path> files = answer.reply.inputs;
  std::erase_if(files, [&](const Path& file) { return !is_within(file, goal.source_dir); });
  const cmake::Project text = cmake::read_project_files(files);
  return (answer.vendor() == gpu::Vendor::amd ? text.hip : text.cuda).has_own_list;
}

bool leaves_list_to_compiler(const Answer& answer) {
  const GpuCompiles compiles = answer.own_compiles();
  const auto names_gpu = [](const GpuCompile& compile) { return !compile.code.empty(); };
  return !answer.goal.fallback.empty() && !compiles.empty() && !find_where(compiles, names_gpu);
}

}  // namespace gpubuild::project
