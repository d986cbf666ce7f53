// The installed GPU compilers, what they can build, and what else their output depends on.
#pragma once

#include "gpubuild/base/error.hpp"
#include "gpubuild/model/gpu/target.hpp"
#include "gpubuild/model/host/prober.hpp"

namespace gpubuild::host {

enum class Backend { hip, cuda, cpu };

std::string backend_name(Backend backend);
// `name` must be one that backend_name gives.
Backend parse_backend(std::string_view name);
Backend backend_for(gpu::Vendor vendor);
// `backend` must not be the CPU.
gpu::Vendor vendor_of(Backend backend);

struct Toolchain {
  Backend backend = Backend::cpu;
  Path root;
  Path compiler;       // hipcc, a clang++ or nvcc; empty if there is none
  std::string origin;  // the variable that named it, or where it was found
  // Why it cannot be used. A toolchain that the user named is never replaced by another.
  std::optional<Error> problem;
  bool named_by_user = false;
  Notices notices;

  // The rest is filled in by inspection, and stays empty where the compiler does not tell.
  std::string version;
  Path device_compiler;    // the clang++ behind hipcc, or the nvcc behind a script
  Path device_libraries;   // its bitcode
  Path language_compiler;  // for CMake's HIP language, where that is not the device compiler
  Path libraries_to_name;  // the bitcode, where that compiler does not find it by itself
  Path host_compiler;      // nvcc's, unless that is its default
  bool host_compiler_is_nvccs_own = false;  // through its own variables, so CMake need not be told
  Words targets;                            // "gfx90a"; "sm_90", "sm_90a"

  // "--threads=" or "-parallel-jobs=", if the compiler can work on several targets at once.
  std::string parallel_flag;

  // Whether it can build the target; true also if the compiler did not list its targets.
  bool can_build(const gpu::Target& target) const;
  // "HIP 5.2.21153 (/usr/bin/hipcc)"
  std::string describe() const;
};

// The program of a variable such as CXX, which may hold a launcher before it and flags after it.
std::string program_in(const std::string& value);

// Finding only looks at files, except that it asks rocm-sdk, and a script that stands in for nvcc.
// `rocm_path` is the CMake variable ROCM_PATH, which wins over the environment; it may be empty.
Toolchain find_rocm(Prober& prober, const std::string& rocm_path);
Toolchain find_cuda(Prober& prober);
// The first few on PATH and in the usual places, in the order in which they are preferred.
std::vector<Toolchain> unnamed_rocms(Prober& prober, size_t most);
std::vector<Toolchain> unnamed_cudas(Prober& prober, size_t most);
void inspect_rocm(Prober& prober, Toolchain& toolchain);
void inspect_cuda(Prober& prober, Toolchain& toolchain);

// Why nvcc refuses its host compiler, if it does.
std::optional<Error> host_compiler_problem(Prober& prober, const Toolchain& toolchain);
// The host error for a target that the toolchain cannot build, with a hint at what would.
Error cannot_build_error(const Toolchain& toolchain, const gpu::Target& target);

// The environment variables that change what the backend's compilers and linkers produce.
Words compiler_variables(Backend backend);
// Whether one of those variables affects links alone.
bool is_only_for_links(std::string_view variable);

// The compiler itself where the path is one of ccache's links, which never change; else the path.
Path behind_masquerade(const Path& compiler, const Environment& environment);

// The host compiler that nvcc will use; empty if it is not installed.
Path host_compiler_of(const Toolchain& toolchain, const Environment& environment);

// The files that do the work behind hipcc or nvcc.
std::vector<Path> files_behind(const Toolchain& toolchain, const Environment& environment);

inline bool is_sccache(const Path& cache) {
  return cache.stem() == "sccache";
}

}  // namespace gpubuild::host
