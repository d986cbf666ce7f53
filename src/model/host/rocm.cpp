// Finds ROCm, and asks its compiler what it can build.
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"
#include "gpubuild/model/host/limits.hpp"
#include "gpubuild/model/host/toolchain.hpp"
#include "install_roots.hpp"

namespace gpubuild::host {
namespace {

// The ROCm in that folder. Its compiler is empty if the folder has none.
Toolchain rocm_at(const Prober& prober, const Path& root, const std::string& origin) {
  Toolchain toolchain{.backend = Backend::hip, .root = root, .origin = origin};
  for (const char* name : {"bin/hipcc", "bin/amdclang++", "llvm/bin/amdclang++", "llvm/bin/clang++",
                           "lib/llvm/bin/clang++"}) {
    if (toolchain.compiler.empty()) toolchain.compiler = prober.find((root / name).string());
  }
  // Only on Windows is bin/clang++ ROCm's; elsewhere it is the system's own clang.
  if (toolchain.compiler.empty() && os::family() == "windows")
    toolchain.compiler = prober.find((root / "bin/clang++").string());
  return toolchain;
}

std::vector<Path> usual_roots(const Environment& environment) {
  if (os::family() != "windows") return versioned_roots(sysroot(environment) / "opt", "rocm");
  std::vector<Path> roots =
      newest_first(list_folder(lookup(environment, "PROGRAMFILES") + "/AMD/ROCm"));
  roots.emplace_back("C:/hip");
  return roots;
}

Error no_rocm() {
  if (os::family() == "windows") {
    return host_error("no HIP compiler found on PATH or in Program Files",
                      "install AMD's HIP SDK, or set HIP_PATH");
  }
  return host_error("no HIP compiler found on PATH or in /opt/rocm",
                    "install ROCm (on Debian and Ubuntu: sudo apt install hipcc "
                    "libamdhip64-dev rocm-device-libs), or set ROCM_PATH");
}

std::vector<std::pair<Path, std::string>> candidate_roots(Prober& prober, Notices& notices) {
  const Environment& environment = prober.environment();
  std::vector<std::pair<Path, std::string>> roots;
  if (const Path sdk = prober.find("rocm-sdk"); !sdk.empty()) {
    const os::Captured answer = prober.ask({.argv = {sdk.string(), "path", "--root"},
                                            .patience = Prober::Patience::waits_and_retries});
    const Words said = split(answer.output, "\n");
    if (answer.exit.ok() && !said.empty()) {
      roots.emplace_back(said.back(), "rocm-sdk");
    } else {
      notices.warn(
          format("`rocm-sdk path --root` failed ({}), so its ROCm is passed over; ROCM_PATH "
                 "names one",
                 said.empty() ? answer.exit.describe() : said.back()));
    }
  }
  // A module or an active environment puts its hipcc on PATH on purpose. A distribution's is always
  // on PATH, so it yields to AMD's own packages.
  const Path hipcc = prober.find("hipcc");
  const bool from_distribution = !hipcc.empty() && root_of(hipcc) == "/usr";
  if (!hipcc.empty() && !from_distribution) roots.emplace_back(root_of(hipcc), "PATH");
  if (const std::string conda = lookup(environment, "CONDA_PREFIX"); !conda.empty()) {
    roots.emplace_back(conda, "CONDA_PREFIX");
  }
  for (const Path& root : usual_roots(environment)) roots.emplace_back(root, "AMD's usual place");
  if (from_distribution) roots.emplace_back("/usr", "the distribution");
  return roots;
}

Toolchain find_root(Prober& prober, const std::string& rocm_path) {
  std::pair<std::string, std::string> named[] = {
      {"-DROCM_PATH", rocm_path},
      {"ROCM_PATH", lookup(prober.environment(), "ROCM_PATH")},
      {"HIP_PATH", lookup(prober.environment(), "HIP_PATH")}};
  if (os::family() == "windows") std::swap(named[1], named[2]);
  for (const auto& [variable, root] : named) {
    if (root.empty()) continue;
    Toolchain toolchain = rocm_at(prober, absolute_here(root), variable);
    toolchain.named_by_user = true;
    if (toolchain.compiler.empty()) {
      toolchain.problem =
          host_error(format("{} is {}, which holds no hipcc or amdclang++", variable, root),
                     format("set {} to a ROCm installation, or unset it", variable));
    }
    return toolchain;
  }
  Notices notices;
  for (const auto& [root, origin] : candidate_roots(prober, notices)) {
    Toolchain toolchain = rocm_at(prober, root, origin);
    toolchain.notices = notices;
    if (!toolchain.compiler.empty()) return toolchain;
  }
  return {.backend = Backend::hip, .problem = no_rocm(), .notices = notices};
}

// HIPCXX, or a CXX that is able to compile HIP, is the compiler that has to be asked.
void prefer_named_compiler(const Prober& prober, Toolchain& toolchain) {
  for (const char* variable : {"HIPCXX", "CXX"}) {
    const std::string name = program_in(lookup(prober.environment(), variable));
    const std::string file = Path(name).filename().string();
    const Path compiler =
        has_text(file, "hipcc") || has_text(file, "clang") ? prober.find(name) : Path();
    if (compiler.empty()) continue;
    if (!toolchain.named_by_user && (toolchain.root.empty() || has_text(file, "hipcc"))) {
      const Path root = root_of(compiler);
      if (rocm_at(prober, root, variable).compiler.empty() && !is_folder(root / "include/hip"))
        continue;
      toolchain.root = root;
    }
    toolchain = {.backend = Backend::hip,
                 .root = toolchain.root,
                 .compiler = compiler,
                 .origin = variable,
                 .named_by_user = true};
    return;
  }
}

std::string hip_version(const Path& root) {
  for (const char* file : {"share/hip/version", "bin/.hipVersion"}) {
    const std::string text = read_file(root / file).value_or("");
    Words parts;
    for (const char* key :
         {"\nHIP_VERSION_MAJOR=", "\nHIP_VERSION_MINOR=", "\nHIP_VERSION_PATCH="}) {
      const std::string padded = "\n" + text;
      append(parts, split(split_once(split_once(padded, key).second, "\n").first));
    }
    if (!parts.empty()) return join(parts, ".");
  }
  return find_version(read_file(root / ".info/version").value_or(""));
}

// A script on PATH may stand in for a hipcc that is installed elsewhere.
Path root_with_headers(const Toolchain& toolchain) {
  const auto has_headers = [](const Path& root) { return is_folder(root / "include/hip"); };
  if (has_headers(toolchain.root)) return toolchain.root;
  for (Path root = toolchain.device_compiler; root.has_relative_path(); root = root.parent_path()) {
    if (has_headers(root)) return root;
  }
  return toolchain.root;
}

// The compiler can list a processor that has no device library.
Words buildable_processors(Prober& prober, const Toolchain& toolchain) {
  const os::Captured answer =
      prober.ask({{toolchain.device_compiler.string(), "--target=amdgcn-amd-amdhsa", "-nogpulib",
                   "--print-supported-cpus"}});
  Words libraries;
  for (const Path& file : list_folder(toolchain.device_libraries)) {
    const std::string stem = file.stem().string();
    const std::string_view version = split_once(stem, "oclc_isa_version_").second;
    if (!version.empty()) libraries.push_back("gfx" + replace_all(version, "_", "-"));
  }
  Words processors;
  for (const std::string& word : split(answer.output)) {
    const bool has_library =
        libraries.empty() || contains(libraries, replace_all(word, "-strict", ""));
    if (gpu::parse_amd_target(word) && has_library) processors.push_back(word);
  }
  std::stable_sort(processors.begin(), processors.end(),
                   [](const auto& a, const auto& b) { return a.size() < b.size(); });
  return processors;
}

// Has the driver print, not run, a device compile.
std::string dry_compile(Prober& prober, const Path& compiler, const Path& root) {
  return prober
      .ask({.argv = {compiler.string(), "-###", "--offload-arch=gfx906", "-x", "hip", "-c",
                     os::null_device()},
            .circumstances = os::file_stamp(root / "bin"),
            .patience = Prober::Patience::waits})
      .output;
}

// A dry compile names the real clang and its bitcode.
void find_device_tools(Prober& prober, Toolchain& toolchain) {
  const std::string output = dry_compile(prober, toolchain.compiler, toolchain.root);
  for (const std::string_view line : lines(output)) {
    const Words words = shell_split(line);
    if (words.size() < 2 || words[1] != "-cc1") continue;
    const Path clang = words[0];
    toolchain.device_compiler = prober.find((clang.parent_path() / "clang++").string());
    for (const Path word : words) {
      if (word.filename() == "ocml.bc") toolchain.device_libraries = word.parent_path();
    }
    break;
  }
  // A clang that the user named may get the libraries' place from flags.
  if (has_text(output, "cannot find ROCm device library") && !toolchain.origin.ends_with("CXX")) {
    toolchain.problem =
        host_error(format("{} cannot find its device libraries", toolchain.describe()),
                   toolchain.origin == "ROCM_PATH"
                       ? "unset ROCM_PATH, which hides those that come with clang, or set "
                         "HIP_DEVICE_LIB_PATH"
                       : "install rocm-device-libs, or set HIP_DEVICE_LIB_PATH");
  }
}

// hipcc tells its clang where a distribution has put ROCm. Whoever runs that clang directly, as
// CMake's HIP language and some users do, has to tell it the same.
void find_language_compiler(Prober& prober, Toolchain& toolchain) {
  Toolchain installed = toolchain;
  if (toolchain.device_libraries.empty()) {
    installed = rocm_at(prober, toolchain.root, toolchain.origin);
    if (installed.compiler.empty()) return;
    find_device_tools(prober, installed);
    if (real_path(installed.device_compiler) == real_path(toolchain.device_compiler)) {
      toolchain.device_libraries = installed.device_libraries;
    } else if (toolchain.origin == "CXX") {
      toolchain.language_compiler = installed.device_compiler;
    } else {
      return;
    }
  }
  if (!installed.device_compiler.empty() &&
      has_text(dry_compile(prober, installed.device_compiler, toolchain.root), "cannot find")) {
    toolchain.libraries_to_name = installed.device_libraries;
  }
}

}  // namespace

std::vector<Toolchain> unnamed_rocms(Prober& prober, size_t most) {
  Notices already_reported;
  auto roots = candidate_roots(prober, already_reported);
  for (const Path& folder : os::search_path(lookup(prober.environment(), "PATH"))) {
    if (const Path hipcc = prober.find((folder / "hipcc").string()); !hipcc.empty())
      roots.emplace_back(root_of(hipcc), "PATH");
  }
  std::vector<Toolchain> found;
  for (const auto& [root, origin] : roots) {
    Toolchain toolchain = rocm_at(prober, root, origin);
    if (!toolchain.compiler.empty() && found.size() < most) found.push_back(std::move(toolchain));
  }
  return found;
}

Toolchain find_rocm(Prober& prober, const std::string& rocm_path) {
  Toolchain toolchain = find_root(prober, rocm_path);
  prefer_named_compiler(prober, toolchain);
  return toolchain;
}

void inspect_rocm(Prober& prober, Toolchain& toolchain) {
  find_device_tools(prober, toolchain);
  if (toolchain.origin == "PATH") toolchain.root = root_with_headers(toolchain);
  toolchain.version = hip_version(toolchain.root);
  if (toolchain.device_compiler.empty()) return;
  find_language_compiler(prober, toolchain);
  toolchain.targets = buildable_processors(prober, toolchain);
  // Only AMD's build of clang has -parallel-jobs.
  if (has_text(prober.ask({{toolchain.device_compiler.string(), "--help"}}).output,
               " -parallel-jobs=")) {
    toolchain.parallel_flag = "-parallel-jobs=";
  }
}

}  // namespace gpubuild::host
