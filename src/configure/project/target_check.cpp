#include "gpubuild/configure/project/target_check.hpp"

#include "gpubuild/base/files.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/model/cmake/listfile.hpp"
#include "gpubuild/model/cmake/project.hpp"
#include "gpubuild/model/gpu/target.hpp"
#include "gpubuild/model/project/patterns.hpp"

namespace gpubuild::project {
namespace {

using gpu::Vendor;

// toolchains/launchers.cmake defines this where hipcc compiles the C++.
constexpr std::string_view k_hipcc_targets = "-DGPUBUILD_HIPCC_TARGETS=";
constexpr size_t k_most_named_files = 3;
constexpr size_t k_most_warnings = 5;

bool has_language_flag(const Words& flags, const Words& languages) {
  for (size_t at = 0; at < flags.size(); ++at) {
    const std::string word =
        flags[at] == "-x" && at + 1 < flags.size() ? "-x" + flags[at + 1] : flags[at];
    if (word.starts_with("-x") && contains(languages, trim(word.substr(2), "="))) return true;
  }
  return false;
}

// The targets in the flags, including the flags that reach the compiler through its environment.
gpu::FlagTargets targets_with_environment(Words flags, Vendor vendor,
                                          const Environment& environment) {
  for (const std::string& variable : vendor == Vendor::amd
                                         ? Words{"HIPCC_COMPILE_FLAGS_APPEND"}
                                         : Words{"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    append(flags, shell_split(lookup(environment, variable), os::quoting()));
  }
  return gpu::targets_in_flags(flags);
}

std::optional<Vendor> vendor_of(const cmake::CompileGroup& group) {
  const gpu::FlagTargets named = gpu::targets_in_flags(group.flags);
  if (!named.targets.empty()) return named.targets[0].vendor;
  if (group.language == "CUDA" || has_language_flag(group.flags, {"cu", "cuda"}))
    return Vendor::nvidia;
  const auto is_hip_file = [](const Path& file) { return file.extension() == ".hip"; };
  if (group.language == "HIP" || has_language_flag(group.flags, {"hip"}) ||
      find_where(group.sources, is_hip_file)) {
    return Vendor::amd;
  }
  return std::nullopt;
}

std::optional<GpuCompile> read_group(const cmake::CompileGroup& group,
                                     const Environment& environment) {
  const std::string* hipcc_targets =
      find_where(group.flags, [](const auto& flag) { return flag.starts_with(k_hipcc_targets); });
  const std::optional<Vendor> vendor = vendor_of(group);
  if (!vendor && hipcc_targets == nullptr) return std::nullopt;
  GpuCompile compile{.vendor = vendor.value_or(Vendor::amd),
                     .sources = group.sources,
                     .is_implicit = !vendor,
                     .language = group.language};
  compile.code = targets_with_environment(group.flags, compile.vendor, environment);
  if (compile.code.empty() && hipcc_targets != nullptr)
    compile.code =
        gpu::targets_in_flags({"--offload-arch", hipcc_targets->substr(k_hipcc_targets.size())});
  return compile;
}

// FindCUDA and FindHIP compile each NAME_generated_FILE.o by a script of a like name beside it.
std::optional<GpuCompile> read_module_compile(const Path& object, const Environment& environment) {
  if (!has_text(object.filename().string(), "_generated_")) return std::nullopt;
  const std::vector<Path> scripts = glob(object.string() + "*.cmake");
  if (scripts.empty()) return std::nullopt;
  const std::string text = read_file(scripts[0]).value_or("");
  GpuCompile compile{has_text(text, "HIP_HIPCC_EXECUTABLE") ? Vendor::amd : Vendor::nvidia};
  Words flags;
  for (const cmake::Call& call : cmake::parse_listfile(text)) {
    if (call.name != "set" || call.arguments.size() < 2) continue;
    if (call.arguments[0] == "source_file") compile.sources = {call.arguments[1]};
    if (has_text(lower(call.arguments[0]), "flags"))
      append(flags, split(join(call.arguments, " "), "; "));
  }
  compile.code = targets_with_environment(flags, compile.vendor, environment);
  if (compile.code.empty() && compile.vendor == Vendor::amd)
    compile.code =
        gpu::targets_in_flags({"--offload-arch", lookup(environment, "HCC_AMDGPU_TARGET")});
  return compile.sources.empty() ? std::nullopt : std::optional(compile);
}

size_t file_count(const GpuCompiles& compiles) {
  size_t count = 0;
  for (const GpuCompile& compile : compiles) count += compile.sources.size();
  return count;
}

bool is_for_other_gpus(const GpuCompile& compile, const gpu::Targets& wanted) {
  return !compile.code.word.empty() || !gpu::for_other_gpus(wanted, compile.code.targets).empty();
}

std::string list_of(const GpuCompile& compile) {
  if (!compile.code.word.empty()) return format("'{}'", compile.code.word);
  return compile.code.empty() ? "the compiler's default GPU"
                              : gpu::describe_targets(compile.code.targets);
}

// The files that have the same list as the first.
std::string files_like(const GpuCompile& first, const GpuCompiles& compiles,
                       const Path& source_dir) {
  Words names;
  size_t more = 0;
  for (const GpuCompile& compile : compiles) {
    if (compile.code.targets != first.code.targets || compile.code.word != first.code.word)
      continue;
    for (const Path& file : compile.sources) {
      const std::string name = file.lexically_proximate(source_dir).generic_string();
      if (names.size() < k_most_named_files) {
        append_new(names, name);
      } else {
        ++more;
      }
    }
  }
  return join(names, ", ") + (more == 0 ? "" : " and " + counted(more, "more file"));
}

std::string contrast(const GpuCompile& compile, const gpu::Targets& wanted) {
  const gpu::Targets missing = gpu::lacking(wanted, compile.code.targets);
  if (missing.empty() || !compile.code.word.empty())
    return format("{}, not for {} alone", list_of(compile), gpu::describe_targets(wanted));
  return format("{}, not for {}", list_of(compile), gpu::describe_targets(missing));
}

// Only CMake's scripts have calls. Its other inputs are templates, which the configure does not
// run.
std::vector<cmake::Call> calls_in(const Path& input) {
  if (input.filename() != "CMakeLists.txt" && input.extension() != ".cmake") return {};
  return cmake::parse_listfile(read_file(input, 4 * k_mebibyte).value_or(""));
}

// Scores a call as the source of the compile's list: higher if it is nearer, or looks more alike.
int likelihood(const cmake::Call& call, const Path& file, const GpuCompile& compile) {
  const std::string text = join(call.arguments, " ");
  const bool is_only_default =
      contains(call.arguments, "CACHE") && !contains(call.arguments, "FORCE");
  const bool names_a_target = find_where(
      compile.code.targets, [&](const gpu::Target& t) { return has_text(text, t.processor); });
  const bool is_its_own = file == compile.source_dir / "CMakeLists.txt";
  const bool is_elsewhere =
      file.filename() == "CMakeLists.txt" && !is_within(compile.source_dir, file.parent_path());
  return (is_elsewhere ? 0 : 8) + (is_only_default ? 0 : 4) + (names_a_target ? 2 : 0) +
         (is_its_own ? 1 : 0);
}

}  // namespace

GpuCompiles gpu_compiles(const cmake::Reply& reply, const Environment& environment) {
  GpuCompiles compiles;
  for (const cmake::BuildTarget& target : reply.targets) {
    const auto add = [&](std::optional<GpuCompile> compile) {
      if (!compile || compile->sources.empty()) return;
      compile->source_dir = target.source_dir;
      compile->is_in_library = target.kind != cmake::BuildTarget::Kind::program;
      compile->is_module = find_where(target.objects, [](const Path& file) {
        return file.extension() == ".ptx" || file.extension() == ".optixir";
      });
      compiles.push_back(std::move(*compile));
    };
    for (const cmake::CompileGroup& group : target.groups) add(read_group(group, environment));
    for (const Path& file : target.generated) add(read_module_compile(file, environment));
  }
  return compiles;
}

GpuCompiles compiles_for(GpuCompiles compiles, gpu::Vendor vendor) {
  std::erase_if(compiles, [&](const GpuCompile& compile) { return compile.vendor != vendor; });
  // Beside real GPU code, the C++ that hipcc compiles is host code.
  if (has_gpu_code(compiles))
    std::erase_if(compiles, [](const GpuCompile& compile) { return compile.is_implicit; });
  return compiles;
}

gpu::Targets targets_of(const GpuCompiles& compiles) {
  gpu::Targets targets;
  for (const GpuCompile& compile : compiles) {
    for (const gpu::Target& target : compile.code.targets) append_new(targets, target);
  }
  return targets;
}

bool has_gpu_code(const GpuCompiles& compiles) {
  return find_where(compiles, [](const GpuCompile& compile) { return !compile.is_implicit; });
}

size_t TargetCheck::wrong_files() const {
  return file_count(wrong);
}

TargetCheck check_targets(const GpuCompiles& compiles, const gpu::Targets& wanted,
                          bool wanted_are_native) {
  GpuCompiles all = compiles;
  std::erase_if(all, [](const GpuCompile& compile) { return compile.is_module; });
  for (GpuCompile& compile : all) {
    if (wanted_are_native && compile.code.word == "native") compile.code = {wanted};
  }
  TargetCheck check;
  size_t files_for_others = 0;
  bool has_library = false;
  bool serves_library = false;
  for (const GpuCompile& compile : all) {
    const size_t missing = gpu::lacking(wanted, compile.code.targets).size();
    const bool has_others = is_for_other_gpus(compile, wanted);
    if (missing > 0 || has_others) check.wrong.push_back(compile);
    if (has_others) files_for_others += compile.sources.size();
    has_library = has_library || compile.is_in_library;
    serves_library = serves_library || (compile.is_in_library && missing < wanted.size());
  }
  const bool some_target_is_nowhere = !gpu::lacking(wanted, targets_of(all)).empty();
  const bool most_are_for_others = 2 * files_for_others > file_count(all);
  check.fails = !check.wrong.empty() &&
                (some_target_is_nowhere || most_are_for_others || (has_library && !serves_library));
  check.runs = !find_where(all, [&](const GpuCompile& compile) {
    return !compile.code.word.starts_with("all") &&
           !gpu::not_running(wanted, compile.code.targets).empty();
  });
  std::stable_partition(check.wrong.begin(), check.wrong.end(),
                        [](const GpuCompile& compile) { return compile.is_in_library; });
  return check;
}

std::string describe_wrong(const GpuCompiles& wrong, const gpu::Targets& wanted,
                           const Path& source_dir) {
  return format("{} would be compiled for {}", files_like(wrong[0], wrong, source_dir),
                contrast(wrong[0], wanted));
}

Words describe_pinned(const GpuCompiles& wrong, const gpu::Targets& wanted,
                      const Path& source_dir) {
  Words lists;
  Words warnings;
  for (const GpuCompile& compile : wrong) {
    if (warnings.size() == k_most_warnings || contains(lists, list_of(compile))) continue;
    lists.push_back(list_of(compile));
    warnings.push_back(format("the project compiles {} for {}",
                              files_like(compile, wrong, source_dir), contrast(compile, wanted)));
  }
  return warnings;
}

std::string place_of_list(const GpuCompile& compile, const std::vector<Path>& inputs,
                          const Path& source_dir) {
  std::string place =
      (compile.source_dir / "CMakeLists.txt").lexically_proximate(source_dir).generic_string();
  int best = -1;
  for (const Path& file : inputs) {
    for (const cmake::Call& call : calls_in(file)) {
      if (!cmake::sets_architectures(call, standard_variables(compile.vendor))) continue;
      // The vendor's own packages only pass a list on.
      const int score = likelihood(call, file, compile) - (is_within(file, source_dir) ? 0 : 13);
      if (score <= best) continue;
      best = score;
      place =
          format("{}:{}", is_within(file, source_dir) ? file.lexically_relative(source_dir) : file,
                 call.line);
    }
  }
  return place;
}

Words places_of_flags(const GpuCompile& compile, const std::vector<Path>& inputs,
                      const Path& source_dir) {
  Words places;
  for (const Path& file : inputs) {
    if (!is_within(file, source_dir)) continue;
    for (const cmake::Call& call : calls_in(file)) {
      if (call.name != "message" &&
          cmake::has_literal_target_flag(call, standard_variables(compile.vendor)))
        append_new(places, format("{}:{}", file.lexically_relative(source_dir), call.line));
    }
  }
  return places;
}

}  // namespace gpubuild::project
