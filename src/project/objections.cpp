#include "objections.hpp"

#include <set>

#include "gpubuild/gpu/target_spec.hpp"
#include "gpubuild/project/patterns.hpp"
#include "gpubuild/project/switches.hpp"

namespace gpubuild::project {
namespace {

std::string place_of(const GpuCompile& compile, const Answer& answer) {
  return place_of_list(compile, answer.reply.inputs, answer.goal.source_dir);
}

std::string fix_for_list(const Answer& answer, const TargetCheck& check) {
  for (const ListVariable& variable :
       list_variables(answer.cache, answer.goal.project, answer.vendor())) {
    if (const std::string setter = lookup(answer.goal.fixed, variable.name); !setter.empty())
      return format("{} sets {}; make that agree with -a, or remove it", setter, variable.name);
  }
  std::set<Path> folders;
  for (const GpuCompile& compile : check.wrong) folders.insert(compile.source_dir);
  return format("have the project set its list only if(NOT DEFINED {0}), and else use {0}{1}",
                standard_variables(answer.vendor())[0],
                folders.size() > 1 ? format(", for each of {} folders", folders.size()) : "");
}

Error unbuildable_error(const gpu::Target& target, const Goal& goal) {
  return failure(format("the project asks for {}, which {} cannot build", target.name(),
                        goal.toolchain.describe()),
                 goal.list_is_open ? "name the GPUs with -a, or take it out of that list"
                                   : "take it out of that list");
}

}  // namespace

std::optional<Error> unreached_gpu_code(const Answer& answer, const std::string& conflict,
                                        const std::vector<cmake::LanguageSite>& sites) {
  const gpu::Vendor vendor = answer.vendor();
  const gpu::Vendor other = other_vendor(vendor);
  const std::string none = format("the project would compile no {} code", language_of(vendor));
  if (!conflict.empty()) {
    return failure(format("{}, because {}", none, conflict),
                   "remove that setting, or build without a GPU with --backend cpu");
  }
  if (has_gpu_code(compiles_for(answer.compiles, other))) {
    return failure(format("{}, only {} code", none, language_of(other)),
                   format("name {} GPU with -a, or set the project's own switch with --cmake-darg",
                          other == gpu::Vendor::amd ? "an AMD" : "an NVIDIA"));
  }
  const std::string presets = read_file(answer.goal.source_dir / "CMakePresets.json").value_or("");
  if (answer.source_count() == 0 && has_text(presets, standard_variables(vendor)[0])) {
    return failure(format("{}, and nothing else: its own presets choose what is built", none),
                   "add --cmake-preset NAME; `cmake --list-presets` shows the names")
        .at("CMakePresets.json");
  }
  if (sites.empty() || uses_toolkit(answer.cache, vendor)) return std::nullopt;
  Switches guards = gpu_switches(answer.cache, answer.goal.project, vendor, sites);
  std::erase_if(guards, [](const Switch& one) { return one.fit != Fit::guard || one.is_on; });
  return failure(format("{}: CMake did not reach this line, and no one switch leads to it", none),
                 format("set what the conditions around it need with --cmake-darg{}{}",
                        guards.empty() ? "" : ", among ", join(names_of(guards), ", ")))
      .at(sites[0].place);
}

std::string only_other_vendors_switch(const Answer& answer) {
  const gpu::Vendor vendor = answer.vendor();
  const Switches theirs = gpu_switches(answer.cache, answer.goal.project, other_vendor(vendor));
  if (theirs.empty() || theirs[0].fit != Fit::exact || uses_toolkit(answer.cache, vendor) ||
      !gpu_switches(answer.cache, answer.goal.project, vendor).empty()) {
    return {};
  }
  return format("the project has a switch for {} code ({}) and none for {}, so it is probably "
                "built without its GPU code",
                language_of(other_vendor(vendor)), theirs[0].name, language_of(vendor));
}

std::optional<Error> wrong_targets(const Answer& answer) {
  const gpu::Targets& wanted = answer.goal.wishes.targets;
  const TargetCheck check = answer.check();
  if (wanted.empty() || !check.fails) return std::nullopt;
  return failure(describe_wrong(check.wrong, wanted, answer.goal.source_dir),
                 fix_for_list(answer, check))
      .at(place_of(check.wrong[0], answer));
}

std::optional<Error> unbuildable_target(const Answer& answer) {
  const host::Toolchain& toolchain = answer.goal.toolchain;
  for (const GpuCompile& compile :
       answer.uses_known_compiler() ? answer.own_compiles() : GpuCompiles()) {
    for (const gpu::Target& target : compile.code.targets) {
      if (toolchain.can_build(target)) continue;
      return unbuildable_error(target, answer.goal).at(place_of(compile, answer));
    }
  }
  return std::nullopt;
}

std::optional<Error> refused_list(const Answer& answer) {
  if (!answer.has_gpu_backend() || !answer.failure_mentions(patterns().about_targets))
    return std::nullopt;
  const Goal& goal = answer.goal;
  for (const Path& file : cmake::read_project(goal.source_dir, cmake::Depth::whole_tree).files) {
    for (const cmake::Call& call : cmake::parse_listfile(read_file(file).value_or(""))) {
      if (!cmake::sets_architectures(call, standard_variables(answer.vendor()))) continue;
      for (const std::string& word : split(join(call.arguments, ";"), ";")) {
        const auto target = gpu::parse_target_name(
            answer.vendor() == gpu::Vendor::amd ? word
                                                : format("sm_{}", split_once(word, "-").first));
        if (target && !goal.toolchain.can_build(*target) &&
            answer.failure_mentions({target->processor})) {
          return unbuildable_error(*target, goal)
              .at(format("{}:{}", file.lexically_proximate(goal.source_dir), call.line));
        }
      }
    }
  }
  return std::nullopt;
}

Words pinned_files(const Answer& answer) {
  const gpu::Targets& wanted = answer.goal.wishes.targets;
  const TargetCheck check = answer.check();
  return wanted.empty() || check.fails
             ? Words()
             : describe_pinned(check.wrong, wanted, answer.goal.source_dir);
}

}  // namespace gpubuild::project
