#include "gpubuild/project/target_check.hpp"

#include "gpubuild/cmake/project.hpp"
#include "gpubuild/gpu/coverage.hpp"
#include "gpubuild/util/units.hpp"

namespace gpubuild::project {
namespace {

constexpr size_t k_most_named_files = 3;
constexpr size_t k_most_warnings = 5;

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

// Higher for a call that is nearer to the compile, and looks more like its list.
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

size_t TargetCheck::wrong_files() const {
  return file_count(wrong);
}

TargetCheck check_targets(const GpuCompiles& compiles, const gpu::Targets& wanted,
                          bool wanted_are_native) {
  GpuCompiles all = compiles;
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
    for (const cmake::Call& call :
         cmake::parse_listfile(read_file(file, 4 * k_mebibyte).value_or(""))) {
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

const Words& standard_variables(gpu::Vendor vendor) {
  return vendor == gpu::Vendor::amd ? cmake::k_hip_architecture_variables
                                    : cmake::k_cuda_architecture_variables;
}

}  // namespace gpubuild::project
