// Finds the CUDA toolkit, and asks nvcc what it can build.
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"
#include "gpubuild/model/host/limits.hpp"
#include "gpubuild/model/host/toolchain.hpp"
#include "install_roots.hpp"

namespace gpubuild::host {
namespace {

// The nvcc behind the script that distributions and images put on PATH. With -v, nvcc says where it
// is before it complains of its argument.
Path real_nvcc(Prober& prober, const Path& nvcc) {
  Path program = real_path(nvcc);
  if (is_file(program.parent_path() / "nvcc.profile")) return program;
  const std::string said = prober.ask({{nvcc.string(), "-v", "where-are-you"}}).output;
  const std::string_view folder =
      trim(split_once(split_once(said, "#$ _HERE_=").second, "\n").first);
  return folder.empty() ? Path() : prober.find(format("{}/nvcc", folder));
}

Toolchain cuda_with(Prober& prober, const Path& nvcc, const std::string& origin) {
  Toolchain toolchain{.backend = Backend::cuda, .compiler = nvcc, .origin = origin};
  if (nvcc.empty()) return toolchain;
  toolchain.device_compiler = real_nvcc(prober, nvcc);
  // nvcc looks for its profile beside the name that it is run by.
  if (toolchain.device_compiler == real_path(nvcc) && !is_file(nvcc.parent_path() / "nvcc.profile"))
    toolchain.compiler = toolchain.device_compiler;
  // Debian keeps the headers beside its script.
  const bool is_only_script =
      !toolchain.device_compiler.empty() && !is_file(root_of(nvcc) / "include/cuda_runtime.h");
  toolchain.root = root_of(is_only_script ? toolchain.device_compiler : nvcc);
  return toolchain;
}

std::optional<Toolchain> named_cuda(Prober& prober) {
  for (const std::string variable : {"CUDACXX", "CUDA_PATH", "CUDA_HOME", "CUDAToolkit_ROOT"}) {
    const std::string value = lookup(prober.environment(), variable);
    if (value.empty()) continue;
    const bool names_program = variable == "CUDACXX";
    Toolchain toolchain = cuda_with(
        prober, prober.find(names_program ? program_in(value) : value + "/bin/nvcc"), variable);
    toolchain.named_by_user = true;
    if (toolchain.compiler.empty()) {
      toolchain.problem =
          host_error(format("{} is {}, which {}", variable, value,
                            names_program ? "is not a program" : "holds no bin/nvcc"),
                     format("correct {}, or unset it", variable));
    }
    return toolchain;
  }
  return std::nullopt;
}

// --list-gpu-code leaves out the `a` and `f` variants, and --help mentions retired processors.
Words buildable_targets(const std::string& listing, const std::string& help) {
  Words targets = split(listing);
  std::erase_if(targets, [](const auto& word) { return !gpu::parse_target_name(word); });
  for (std::string_view rest = help; !(rest = split_once(rest, "'sm_").second).empty();) {
    const std::string word = format("sm_{}", split_once(rest, "'").first);
    if (is_letter(word.back()) && contains(targets, word.substr(0, word.size() - 1))) {
      append_new(targets, word);
    }
  }
  std::stable_sort(targets.begin(), targets.end(),
                   [](const auto& a, const auto& b) { return compare_versions(a, b) < 0; });
  return targets;
}

}  // namespace

std::vector<Toolchain> unnamed_cudas(Prober& prober, size_t most) {
  std::vector<Toolchain> found;
  const auto add = [&](const Path& nvcc, const char* origin) {
    if (!nvcc.empty() && found.size() < most) found.push_back(cuda_with(prober, nvcc, origin));
  };
  add(prober.find("nvcc"), "PATH");
  if (found.size() == most) return found;
  for (const Path& folder : os::search_path(lookup(prober.environment(), "PATH")))
    add(prober.find((folder / "nvcc").string()), "PATH");
  const Path root = sysroot(prober.environment());
  std::vector<Path> roots = versioned_roots(root / "usr/local", "cuda");
  roots.push_back(root / "opt/cuda");
  for (const Path& folder : roots)
    add(prober.find((folder / "bin/nvcc").string()), "NVIDIA's usual place");
  return found;
}

Toolchain find_cuda(Prober& prober) {
  if (auto named = named_cuda(prober)) return *named;
  if (const auto found = unnamed_cudas(prober, 1); !found.empty()) return found[0];
  return {.backend = Backend::cuda,
          .problem = host_error(format("no nvcc found on PATH{}",
                                       os::family() == "windows" ? "" : " or in /usr/local/cuda"),
                                "install the CUDA toolkit, or set CUDA_PATH")};
}

void inspect_cuda(Prober& prober, Toolchain& toolchain) {
  for (const std::string_view variable : {"CXX", "NVCC_CCBIN", "CUDAHOSTCXX"}) {
    const std::string value = lookup(prober.environment(), variable);
    if (value.empty()) continue;
    toolchain.host_compiler = is_folder(value) ? Path(value) : prober.find(program_in(value));
    toolchain.host_compiler_is_nvccs_own = variable == "NVCC_CCBIN";
  }
  const auto ask = [&](const char* option) {
    return prober
        .ask({.argv = {toolchain.compiler.string(), option},
              .circumstances = os::file_stamp(toolchain.device_compiler),
              .patience = Prober::Patience::waits})
        .output;
  };
  const std::string version = ask("--version");
  if (!has_text(version, ", release ")) return;  // clang can compile CUDA too
  toolchain.version = find_version(split_once(version, ", release ").second);
  const std::string help = ask("--help");
  toolchain.targets = buildable_targets(ask("--list-gpu-code"), help);
  if (has_text(help, "\n--threads ")) toolchain.parallel_flag = "--threads=";
}

std::optional<Error> host_compiler_problem(Prober& prober, const Toolchain& toolchain) {
  const Path host = host_compiler_of(toolchain, prober.environment());
  // conda's toolkit has the header only under targets/.
  std::vector<Path> headers = glob(toolchain.root / "include/crt/host_config.h");
  append(headers, glob(toolchain.root / "targets/*/include/crt/host_config.h"));
  if (toolchain.version.empty() || host.empty() || headers.empty()) return std::nullopt;
  const Path& header = headers[0];
  // Only host_config.h is compiled, since that is where the toolkit refuses a compiler.
  const os::Captured answer =
      prober.ask({{host.string(), "-fsyntax-only", "-x", "c++", "-D__CUDACC__",
                   "-D__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__", header.string()},
                  os::file_stamp(header)});
  const std::string_view refusal = split_once(answer.output, "-- unsupported ").second;
  if (refusal.empty()) return std::nullopt;
  const std::string_view reason =
      split_once(split_once(refusal, "\n").first, " The nvcc flag").first;
  const std::string version = find_version(prober.ask({{host.string(), "--version"}}).output);
  return host_error(format("{} does not take {} {} as its host compiler: unsupported {}",
                           toolchain.describe(), host, version, reason),
                    "install a version that it supports and name it, as in CXX=g++-12, or for nvcc "
                    "alone NVCC_CCBIN=g++-12");
}

}  // namespace gpubuild::host
