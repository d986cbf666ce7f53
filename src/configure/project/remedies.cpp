#include "remedies.hpp"

#include <set>

#include "gpubuild/base/os/system.hpp"
#include "gpubuild/configure/project/sources.hpp"
#include "gpubuild/configure/project/switches.hpp"
#include "gpubuild/model/gpu/spelling.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"
#include "gpubuild/model/project/patterns.hpp"

namespace gpubuild::project {
namespace {

using Kind = Adjustment::Kind;

// Each candidate for the list costs a configure.
constexpr size_t k_most_list_candidates = 6;

// Whether the project chokes on CMake's suffixes, as in math(EXPR) on "80-real" or
// -arch=sm_80-real.
bool trips_over_suffix(const ConfigureResult& result) {
  return result.failure_mentions({"real", "virtual"}) ||
         find_where(result.compiles, [](const GpuCompile& compile) {
           return compile.code.word.find_first_of("0123456789") != std::string::npos;
         });
}

bool misses_fallback(const ConfigureResult& result) {
  const Request& request = result.request;
  return check_targets(result.own_compiles(), request.fallback, request.targets_are_native).fails;
}

std::string place_of(const GpuCompile& compile, const ConfigureResult& result) {
  return place_of_list(compile, result.reply.inputs, result.request.source_dir);
}

// "Kokkos in FOLDER", for a package that decides on the GPU; else empty.
std::string provider_of(const ConfigureResult& result) {
  for (const auto& [name, folder] : cmake::found_packages(result.cache)) {
    if (contains(patterns().providers, name)) return format("{} in {}", name, folder);
  }
  return {};
}

std::string fix_for_provider(const ConfigureResult& result) {
  const gpu::Targets& wanted = result.request.requested.targets;
  return format(
      "the GPU is that of {}; put one that is built for {} first in CMAKE_PREFIX_PATH, or "
      "build against its sources with --with",
      provider_of(result),
      wanted.empty() ? language_of(result.vendor()) : gpu::describe_targets(wanted));
}

std::vector<Path> own_cmake_files(const ConfigureResult& result) {
  std::vector<Path> files = result.reply.inputs;
  std::erase_if(files,
                [&](const Path& file) { return !is_within(file, result.request.source_dir); });
  return files;
}

bool is_cxx_as_hip(const GpuCompile& compile) {
  return compile.vendor == gpu::Vendor::amd && compile.language == "CXX" && !compile.is_implicit;
}

bool is_clangs_flag(std::string_view flag) {
  return find_where(patterns().clang_flags,
                    [&](const auto& start) { return flag.starts_with(start); });
}

bool gives_cxx_clangs_flags(const ConfigureResult& result) {
  for (const cmake::BuildTarget& target : result.reply.targets) {
    for (const cmake::CompileGroup& group : target.groups) {
      if (group.language == "CXX" && find_where(group.flags, is_clangs_flag)) return true;
    }
  }
  const std::string said = result.failure ? result.failure->what() : "";
  return has_text(said, "unrecognized command") &&
         find_where(patterns().clang_flags,
                    [&](const auto& start) { return has_text(said, start); });
}

std::string fix_for_list(const ConfigureResult& result, const TargetCheck& check) {
  if (!provider_of(result).empty()) return fix_for_provider(result);
  for (const ListVariable& variable :
       list_variables(result.cache, result.request.project, result.vendor())) {
    if (const std::string setter = lookup(result.request.fixed, variable.name); !setter.empty())
      return format("{} sets {}; make that agree with -a, or remove it", setter, variable.name);
  }
  if (const cmake::CacheEntry* variable = product_variable(result.cache, result.vendor())) {
    return format(
        "the project builds for the GPU that {} names, one of {}; make that agree with -a",
        variable->name, join(variable->choices, ", "));
  }
  const std::string place = place_of(check.wrong[0], result);
  const Words flags =
      places_of_flags(check.wrong[0], result.reply.inputs, result.request.source_dir);
  if (contains(flags, place)) {
    constexpr ptrdiff_t k_most_named = 5;
    const Words named(flags.begin(), flags.begin() + std::min(std::ssize(flags), k_most_named));
    return format("take the flags that name a GPU out of {}{}, so that the list of -a holds",
                  join(named, ", "), flags.size() > named.size() ? " and others" : "");
  }
  std::set<Path> folders;
  for (const GpuCompile& compile : check.wrong) folders.insert(compile.source_dir);
  return format("have the project set its list only if(NOT DEFINED {0}), and else use {0}{1}",
                standard_variables(result.vendor())[0],
                folders.size() > 1 ? format(", for each of {} folders", folders.size()) : "");
}

// `flags` are the places that name GPUs in flags, which may repeat the list.
Error unbuildable_error(const gpu::Targets& targets, const Request& request,
                        const Words& flags = {}) {
  const std::string removal =
      format("take {} out of that list{}{}", targets.size() == 1 ? "it" : "them",
             flags.empty() ? "" : " and of the flags in ", join(flags, ", "));
  return failure(format("the project asks for {}, which {} cannot build",
                        gpu::describe_targets(targets), request.toolchain.describe()),
                 request.list_is_open ? "name the GPUs with -a, or " + removal : removal);
}

}  // namespace

bool failed_for_targets(const ConfigureResult& result) {
  return result.failure_mentions(patterns().about_targets);
}

bool needs_hip_cxx(const ConfigureResult& result) {
  return result.request.cxx_is_guess && (find_where(result.compiles, is_cxx_as_hip) ||
                                         result.failure_mentions({"hipcc", "clang", "amdclang"}) ||
                                         gives_cxx_clangs_flags(result));
}

bool may_have_failed_for_cxx(const ConfigureResult& result) {
  const TextMap packages = cmake::found_packages(result.cache);
  return result.failure && result.request.cxx_is_guess &&
         (packages.contains("hip") || packages.contains("HIP"));
}

bool may_keep_to_hip_language(const ConfigureResult& result) {
  const Request& request = result.request;
  const auto is_plain_cxx = [](const GpuCompile& compile) { return compile.is_implicit; };
  if (!request.cxx_is_hips_by_default || !find_where(result.compiles, is_plain_cxx)) return false;
  for (const GpuCompile& compile : result.compiles) {
    if (compile.is_implicit && find_where(compile.sources, launches_kernel)) return false;
  }
  // The project either uses the language, or compiles its kernels as C++ because that is hipcc's.
  const auto is_in_language = [](const GpuCompile& compile) { return compile.language == "HIP"; };
  if (find_where(result.compiles, is_in_language))
    return !find_where(result.compiles, is_cxx_as_hip) && !gives_cxx_clangs_flags(result);
  return has_gpu_code(result.compiles) &&
         cmake::read_project_files(own_cmake_files(result)).hip.language != cmake::Use::never;
}

// A project with -D__HIP_PLATFORM_ in its flags gets HIP's host library without hipcc's help.
bool is_only_host_code(const ConfigureResult& result) {
  const auto takes_host_library = [](const cmake::BuildTarget& target) {
    return find_where(target.groups, [](const cmake::CompileGroup& group) {
      return find_where(group.flags,
                        [](const auto& flag) { return flag.starts_with("-D__HIP_PLATFORM_"); });
    });
  };
  return result.request.cxx_is_hips_by_default && !has_gpu_code(result.compiles) &&
         find_where(result.reply.targets, takes_host_library) && !gives_cxx_clangs_flags(result) &&
         !launches_kernels(result.request.source_dir);
}

std::optional<Adjustment> demanded_switch(const ConfigureResult& result) {
  const Request& request = result.request;
  const Switches all = gpu_switches(result.cache, request.project, result.vendor());
  const bool is_clear = !all.empty() && all[0].fit <= Fit::other_prefix &&
                        (all.size() == 1 || all[1].fit != all[0].fit);
  // Either vendor's name counts: the project may default to the other, whose toolkit is missing.
  const Words words =
      with(with(patterns().cuda.names, patterns().hip.names), patterns().about_backends);
  if (!request.requested.gpu || !is_clear || all[0].is_on || request.fixed.contains(all[0].name) ||
      !result.failure_mentions(words)) {
    return std::nullopt;
  }
  return Adjustment{Kind::gpu, request.requested.backend, all[0].name, all[0].value};
}

gpu::Targets named_list(const ConfigureResult& result) {
  for (const std::string& name : standard_variables(result.vendor())) {
    const cmake::CacheEntry* entry = find_named(result.cache, name);
    if (entry != nullptr && gpu::is_target_list(entry->value, result.vendor()))
      return gpu::parse_target_spec(entry->value).targets;
  }
  return {};
}

Words undeclared_variables(const ConfigureResult& result) {
  Words names = cmake::read_project_files(own_cmake_files(result)).defaulted;
  std::erase_if(names, [&](const std::string& name) {
    const cmake::CacheEntry* entry = find_named(result.cache, name);
    return !std::all_of(name.begin(), name.end(), is_name_character) ||
           (entry != nullptr && entry->type != "UNINITIALIZED");
  });
  return names;
}

std::vector<Adjustments> list_candidates(const ConfigureResult& result, const Findings& findings) {
  const Request& request = result.request;
  const auto is_untried = [&](const Adjustment& adjustment) {
    return !request.fixed.contains(adjustment.name) && !contains(findings.adjustments, adjustment);
  };
  std::vector<Adjustments> candidates;
  if (request.may_respell && trips_over_suffix(result)) {
    const std::string& name = standard_variables(gpu::Vendor::nvidia)[0];
    candidates.push_back({{Kind::list, request.requested.backend, name, "80"}});
  }
  Adjustments switches;
  for (const Switch& one : processor_switches(result.cache, request.requested.targets)) {
    switches.push_back({Kind::processor, request.requested.backend, one.name, one.value,
                        gpu::target_names(request.requested.targets)});
  }
  if (!switches.empty() && std::all_of(switches.begin(), switches.end(), is_untried))
    candidates.push_back(switches);
  if (const cmake::CacheEntry* variable = product_variable(result.cache, result.vendor())) {
    const Adjustment product{Kind::processor, request.requested.backend, variable->name,
                             product_for(*variable, request.requested.targets),
                             gpu::target_names(request.requested.targets)};
    if (!product.value.empty() && is_untried(product)) candidates.push_back({product});
  }
  cmake::Cache variables = result.cache;
  for (const std::string& name : undeclared_variables(result)) {
    std::erase_if(variables, [&](const cmake::CacheEntry& entry) { return entry.name == name; });
    variables.push_back({{name, "STRING", ""}});
  }
  for (const ListVariable& variable : list_variables(variables, request.project, result.vendor())) {
    Words values;
    for (const std::string& spelling : variable.spellings) {
      const std::string value = gpu::spelled_like(request.requested.targets, spelling);
      if (contains(values, value)) continue;
      values.push_back(value);
      const Adjustment adjustment{Kind::list, request.requested.backend, variable.name, spelling};
      if (is_untried(adjustment) && candidates.size() < k_most_list_candidates)
        candidates.push_back({adjustment});
    }
  }
  return candidates;
}

// Goes by the files that CMake read. FindCUDA adds no target by itself, so its flags tell too.
bool shows_own_list(const ConfigureResult& result) {
  const Request& request = result.request;
  const GpuCompiles compiles = result.own_compiles();
  const auto has_own_flags = [](const GpuCompile& compile) {
    return compile.vendor == gpu::Vendor::nvidia && compile.language.empty() &&
           !compile.code.empty();
  };
  if (find_where(compiles, has_own_flags) && (request.fallback.empty() || misses_fallback(result)))
    return true;

  std::vector<Path> files = own_cmake_files(result);
  if (const cmake::CacheEntry* entry = find_named(result.cache, "CMAKE_TOOLCHAIN_FILE");
      entry != nullptr && !contains(Path(entry->value), os::k_state_folder))
    append(files, cmake::with_included_scripts(entry->value));
  const cmake::Project text = cmake::read_project_files(files);
  return (result.vendor() == gpu::Vendor::amd ? text.hip : text.cuda).has_own_list;
}

bool leaves_list_to_compiler(const ConfigureResult& result) {
  const GpuCompiles compiles = result.own_compiles();
  const auto names_gpu = [](const GpuCompile& compile) { return !compile.code.empty(); };
  return !result.request.fallback.empty() && !compiles.empty() && !find_where(compiles, names_gpu);
}

std::optional<Error> unreached_gpu_code(const ConfigureResult& result, const std::string& conflict,
                                        const std::vector<cmake::LanguageSite>& sites) {
  const gpu::Vendor vendor = result.vendor();
  const gpu::Vendor other = other_vendor(vendor);
  const std::string none = format("the project would compile no {} code", language_of(vendor));
  if (!conflict.empty()) {
    return failure(format("{}, because {}", none, conflict),
                   "remove that setting, or build without a GPU with --backend cpu");
  }
  if (has_gpu_code(compiles_for(result.compiles, other))) {
    return failure(format("{}, only {} code", none, language_of(other)),
                   format("name {} GPU with -a, or set the project's own switch with --cmake-darg",
                          other == gpu::Vendor::amd ? "an AMD" : "an NVIDIA"));
  }
  if (!provider_of(result).empty()) return failure(none, fix_for_provider(result));
  const std::string presets =
      read_file(result.request.source_dir / "CMakePresets.json").value_or("");
  if (result.source_count() == 0 && has_text(presets, standard_variables(vendor)[0])) {
    return failure(format("{}, and nothing else: its own presets choose what is built", none),
                   "add --cmake-preset NAME; `cmake --list-presets` shows the names")
        .at("CMakePresets.json");
  }
  Switches guards = gpu_switches(result.cache, result.request.project, vendor, sites);
  std::erase_if(guards, [](const Switch& one) { return one.fit != Fit::guard || one.is_on; });
  // With the toolkit, it may only call the vendor's libraries. A lone switch has been tried.
  if (sites.empty() || (uses_toolkit(result.cache, vendor) && guards.size() < 2))
    return std::nullopt;
  const cmake::LanguageSite* site = find_where(sites, [&](const cmake::LanguageSite& one) {
    return guards.empty() || contains(one.guards, guards[0].name);
  });
  return failure(
             format("{}: CMake did not reach this line, and no single switch leads to it", none),
             format("set what the conditions around it need with --cmake-darg{}{}",
                    guards.empty() ? "" : ", among ", join(names_of(guards), ", ")))
      .at(site->place);
}

std::optional<Error> sign_of_unbuilt_code(const ConfigureResult& result) {
  const gpu::Vendor vendor = result.vendor();
  const Request& request = result.request;
  Switches clients = client_switches(result.cache, request.project);
  std::erase_if(clients, std::mem_fn(&Switch::is_on));
  if (result.source_count() == 0 && !clients.empty() && uses_toolkit(result.cache, vendor)) {
    return failure(
        "the project is all headers, and none of its tests or examples is built",
        format("turn on {}, as in --cmake-darg {}={}; or only install it, with --install",
               join(names_of(clients), " or "), clients[0].name, clients[0].value));
  }
  // A wrapper only calls the vendor's libraries.
  if (uses_toolkit(result.cache, vendor)) return std::nullopt;
  const gpu::Vendor other = other_vendor(vendor);
  const Switches theirs = gpu_switches(result.cache, request.project, other);
  if (!theirs.empty() && theirs[0].fit == Fit::exact &&
      gpu_switches(result.cache, request.project, vendor).empty()) {
    return failure(format("the project has a switch for {} code ({}) and none for {}",
                          language_of(other), theirs[0].name, language_of(vendor)),
                   format("name {} GPU with -a, or build without one with --backend cpu",
                          other == gpu::Vendor::amd ? "an AMD" : "an NVIDIA"));
  }
  const Path file = first_gpu_source(request.source_dir);
  if (file.empty()) return std::nullopt;
  return failure(
      format("the project has GPU code, such as {}, and no switch was found that leads to it",
             file.lexically_relative(request.source_dir)),
      "set the option that builds it with --cmake-darg, or build without a GPU with "
      "--backend cpu");
}

bool may_make_unseen_code(const ConfigureResult& result) {
  return !result.own_compiles().empty() ||
         find_where(result.reply.targets, [](const cmake::BuildTarget& target) {
           return target.kind == cmake::BuildTarget::Kind::utility || !target.generated.empty();
         });
}

std::string other_list_that_runs(const ConfigureResult& result) {
  const gpu::Targets& wanted = result.request.requested.targets;
  const TargetCheck check = result.check();
  if (wanted.empty() || !check.fails || !check.runs) return {};
  return format("{}; that runs on the requested GPUs, so the build goes on",
                describe_wrong(check.wrong, wanted, result.request.source_dir));
}

std::optional<Error> wrong_targets(const ConfigureResult& result) {
  const gpu::Targets& wanted = result.request.requested.targets;
  const TargetCheck check = result.check();
  if (wanted.empty() || !check.fails || check.runs) return std::nullopt;
  return failure(describe_wrong(check.wrong, wanted, result.request.source_dir),
                 fix_for_list(result, check))
      .at(place_of(check.wrong[0], result));
}

std::optional<Error> unbuildable_target(const ConfigureResult& result) {
  const host::Toolchain& toolchain = result.request.toolchain;
  for (const GpuCompile& compile :
       result.uses_known_compiler() ? result.own_compiles() : GpuCompiles()) {
    gpu::Targets refused = compile.code.targets;
    std::erase_if(refused, [&](const gpu::Target& target) { return toolchain.can_build(target); });
    if (refused.empty()) continue;
    const std::string place = place_of(compile, result);
    Words flags = places_of_flags(compile, result.reply.inputs, result.request.source_dir);
    std::erase(flags, place);
    return unbuildable_error(refused, result.request, flags).at(place);
  }
  return std::nullopt;
}

std::optional<Error> refused_list(const ConfigureResult& result) {
  if (!result.has_gpu_backend() || !failed_for_targets(result)) return std::nullopt;
  const Request& request = result.request;
  for (const Path& file : cmake::read_project(request.source_dir, cmake::Depth::whole_tree).files) {
    for (const cmake::Call& call : cmake::parse_listfile(read_file(file).value_or(""))) {
      if (!cmake::sets_architectures(call, standard_variables(result.vendor()))) continue;
      for (const std::string& word : split(join(call.arguments, ";"), ";")) {
        const auto target = gpu::parse_target_name(
            result.vendor() == gpu::Vendor::amd ? word
                                                : format("sm_{}", split_once(word, "-").first));
        if (target && !request.toolchain.can_build(*target) &&
            result.failure_mentions({target->processor})) {
          return unbuildable_error({*target}, request)
              .at(format("{}:{}", file.lexically_proximate(request.source_dir), call.line));
        }
      }
    }
  }
  return std::nullopt;
}

Words pinned_files(const ConfigureResult& result) {
  const gpu::Targets& wanted = result.request.requested.targets;
  const TargetCheck check = result.check();
  return wanted.empty() || check.fails
             ? Words()
             : describe_pinned(check.wrong, wanted, result.request.source_dir);
}

}  // namespace gpubuild::project
