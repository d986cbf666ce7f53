#include "gpubuild/driver/verify.hpp"

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/cmake/file_api.hpp"
#include "gpubuild/model/gpu/device_code.hpp"
#include "gpubuild/model/gpu/target.hpp"

namespace gpubuild::driver {
namespace {

using builddir::Configured;

// What a build has made that CMake's code model does not list.
struct Products {
  std::vector<Path> libraries;  // of nested projects
  std::vector<Path> programs;
  std::map<Path, std::vector<Path>> kernels;  // files of device code alone, by their folder
};

bool matches_any(const std::string& name, std::initializer_list<std::string_view> patterns) {
  return find_where(patterns, [&](std::string_view one) { return matches_pattern(name, one); });
}

// A suffix alone does not tell: a .so may be a linker script, and a .co anything.
bool starts_with_any(const Path& file, std::initializer_list<std::string_view> marks) {
  const std::string start = read_file(file, 32).value_or("");
  return find_where(marks, [&](std::string_view mark) { return start.starts_with(mark); });
}

// Downloaded sources, a virtual environment or a scratch folder.
bool holds_no_product(const Path& folder) {
  if (matches_any(folder.filename().string(),
                  {".*", "CMakeFiles", "_CPack_Packages", "*_tmp", "tmp"}))
    return true;
  if (path_exists(folder / "CMakeCache.txt")) return false;
  return folder.filename().string().ends_with("-src") || path_exists(folder / "CMakeLists.txt") ||
         path_exists(folder / ".git") || path_exists(folder / "pyvenv.cfg");
}

void add_folder(const Path& folder, const Path& prefix, bool is_nested, Products& products) {
  for (const Path& entry : list_folder(folder)) {
    const std::string name = entry.filename().string();
    if (is_plain_folder(entry)) {
      if (entry != prefix && !holds_no_product(entry))
        add_folder(entry, prefix, is_nested || path_exists(entry / "CMakeCache.txt"), products);
    } else if (is_link(entry)) {
      continue;
    } else if (matches_any(name, {"*.hsaco", "*.cubin", "*.fatbin"}) ||
               (name.ends_with(".co") &&
                starts_with_any(entry, {"\177ELF", "__CLANG_OFFLOAD_BUNDLE__", "CCOB"}))) {
      products.kernels[folder].push_back(entry);
    } else if (is_nested && matches_any(name, {"*.a", "*.so", "*.so.*", "*.dll"})) {
      if (starts_with_any(entry, {"\177ELF", "!<", "MZ"})) products.libraries.push_back(entry);
    } else if (is_nested && !entry.has_extension() && starts_with_any(entry, {"\177ELF"})) {
      products.programs.push_back(entry);
    }
  }
}

Words sorted(Words words) {
  std::sort(words.begin(), words.end());
  return words;
}

void add_file(const Path& file, bool names_it, gpu::DeviceCode& all) {
  const std::string subject = names_it ? format("{}: ", file.filename()) : "";
  try {
    const gpu::DeviceCode code = gpu::read_device_code(os::MappedFile(file).bytes());
    for (const gpu::Target& target : code.targets) append_new(all.targets, target);
    for (const gpu::Target& target : code.link_time) append_new(all.link_time, target);
    for (const auto& [name, size] : code.bytes) all.bytes[name] += size;
    for (const std::string& part : code.unread)
      all.unread.push_back(format("{}not read: {}", subject, part));
  } catch (const Error& error) {
    all.unread.push_back(subject + error.what());
  }
}

std::string abridged(Words reasons) {
  constexpr size_t k_most_named = 3;
  if (reasons.size() <= k_most_named) return join(reasons, "; ");
  const size_t more = reasons.size() - k_most_named;
  reasons.resize(k_most_named);
  return format("{}; and {} more", join(reasons, "; "), more);
}

void add_verdict(const Path& name, const std::vector<Path>& files, const Configured& configured,
                 std::vector<Verdict>& verdicts) {
  gpu::DeviceCode code;
  for (const Path& file : files) {
    if (path_exists(file)) add_file(file, file != name, code);  // else not part of this build
  }
  if (code.targets.empty() && code.link_time.empty() && code.unread.empty()) return;
  Verdict verdict{.file = name,
                  .found = sorted(gpu::target_names(code.targets)),
                  .link_time = sorted(gpu::target_names(code.link_time)),
                  .unreadable = abridged(code.unread),
                  .bytes = code.bytes};
  const gpu::Targets requested = gpu::parse_target_names(configured.architectures);
  append(code.targets, code.link_time);
  if (!requested.empty() && !code.targets.empty()) {
    verdict.missing = gpu::target_names(gpu::lacking(requested, code.targets));
    const gpu::Targets others = gpu::for_other_gpus(requested, code.targets);
    for (const gpu::Target& target : code.targets) {
      // A generator chooses its own variants, and CMake did not show them.
      const bool is_variant =
          contains(configured.variants, target.name()) ||
          (configured.variants.empty() && is_folder(name) && !contains(others, target));
      if (!contains(requested, target) && !is_variant)
        append_new(verdict.unrequested, target.name());
    }
    verdict.unrequested = sorted(verdict.unrequested);
  }
  verdicts.push_back(verdict);
}

gpu::Targets lacking_in_all(const std::vector<Verdict>& verdicts, const Configured& configured) {
  Words held = found_in(verdicts);
  for (const Verdict& verdict : verdicts) append(held, verdict.link_time);
  return gpu::lacking(gpu::parse_target_names(configured.architectures),
                      gpu::parse_target_names(held));
}

}  // namespace

std::string Verdict::describe() const {
  Words parts;
  if (!missing.empty()) parts.push_back(format("lacks {}", join(missing, " ")));
  if (!unrequested.empty())
    parts.push_back(format("holds {}, which was not requested", join(unrequested, " ")));
  if (parts.empty() && !found.empty()) parts.push_back(format("holds {}", join(found, " ")));
  if (!link_time.empty()) {
    parts.push_back(
        format("has {} only as LTO IR, which a later link must compile", join(link_time, " ")));
  }
  if (!unreadable.empty()) parts.push_back("cannot be checked: " + unreadable);
  return join(parts, ", and ");
}

// The host's code must reach its data by 32-bit offsets, across the device code between them.
std::string Verdict::size_warning() const {
  constexpr uint64_t k_worrying_size = 5 * k_gibibyte / 4;
  uint64_t total = 0;
  for (const auto& [name, size] : bytes) total += std::min(size, 1024 * k_worrying_size);
  if (total < k_worrying_size || is_folder(file)) return {};
  const bool is_amd = find_where(found, [](const auto& name) { return name.starts_with("gfx"); });
  return format(
      "has {} of device code, and a link fails at about 2 GiB. Compress it ({}), give each package "
      "fewer GPUs (gpubuild matrix --split family), {}, or split the library",
      format_size(static_cast<int64_t>(total)),
      is_amd ? "--offload-compress" : "-Xfatbin=-compress-all",
      is_amd ? "use generic targets such as gfx11-generic" : "keep PTX only for the newest GPU");
}

std::vector<Verdict> verify(const Path& build_dir, const Configured& configured) {
  Products products;
  add_folder(build_dir, absolute_from(build_dir, cmake::install_destination(build_dir, "")), false,
             products);
  products.libraries.insert(products.libraries.begin(), configured.libraries.begin(),
                            configured.libraries.end());
  products.programs.insert(products.programs.begin(), configured.programs.begin(),
                           configured.programs.end());
  std::vector<Verdict> verdicts;
  for (const Path& file : products.libraries) add_verdict(file, {file}, configured, verdicts);
  for (const auto& [folder, files] : products.kernels)
    add_verdict(folder, files, configured, verdicts);
  if (verdicts.empty() || !lacking_in_all(verdicts, configured).empty()) {
    for (const Path& file : products.programs) add_verdict(file, {file}, configured, verdicts);
  }
  // Where nothing is linked, the objects are the product.
  if (products.libraries.empty() && products.programs.empty()) {
    for (const cmake::BuildTarget& target : cmake::read_reply(build_dir, "").targets)
      add_verdict(build_dir / target.name, target.objects, configured, verdicts);
  }
  return verdicts;
}

Words found_in(const std::vector<Verdict>& verdicts) {
  Words all;
  for (const Verdict& verdict : verdicts) {
    for (const std::string& name : verdict.found) append_new(all, name);
  }
  return sorted(all);
}

Words found_nowhere(const std::vector<Verdict>& verdicts, const Configured& configured) {
  const auto is_unread = [](const Verdict& verdict) { return !verdict.unreadable.empty(); };
  const auto is_outside_model = [&](const Verdict& verdict) {
    return !contains(configured.libraries, verdict.file) &&
           !contains(configured.programs, verdict.file);
  };
  // Without custom objects or nested products, any code that the target check has not seen comes
  // from libraries that were linked in.
  const bool has_unseen_code =
      configured.has_custom_objects || find_where(verdicts, is_outside_model);
  if (verdicts.empty() || !has_unseen_code || find_where(verdicts, is_unread)) return {};
  // Generators write machine code alone, so PTX counts only where nothing else was asked for.
  gpu::Targets missing = lacking_in_all(verdicts, configured);
  std::erase_if(missing, [&](gpu::Target target) {
    return std::exchange(target.ptx, false) && contains(configured.architectures, target.name());
  });
  return gpu::target_names(missing);
}

bool last_build_failed(const Path& build_dir, const Configured& configured) {
  const std::string failed_at = builddir::read_state(build_dir)->built.failed_at;
  const auto is_missing = [](const Path& file) { return !path_exists(file); };
  return !failed_at.empty() &&
         (failed_at == link_stamp(configured) || find_where(configured.libraries, is_missing));
}

}  // namespace gpubuild::driver
