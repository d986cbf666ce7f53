#include "known_fixes.hpp"

namespace gpubuild::report {
namespace {

struct KnownError {
  std::vector<Words> signs;  // any one of them, which is texts that must all be there
  const char* fix;
};

const std::vector<KnownError>& known_errors() {
  static const std::vector<KnownError> all{
      {{{"exception specification is incompatible", "math_functions."},
        {"exception specification", "mathcalls"},
        {"identifier \"_Float", "is undefined"},
        {"bits/math-vector.h", "is undefined"}},
       "the C library (glibc) is too new for this CUDA; install a newer CUDA, or build in a "
       "container of a distribution that this one supports"},
      {{{"unsupported GNU version"},
        {"unsupported clang version"},
        {"unsupported Microsoft Visual Studio version"},
        {"/include/c++/", "identifier \"__", "is undefined"}},
       "this CUDA does not support the host compiler's version; install an older compiler and "
       "name it in CXX and CUDAHOSTCXX, or install a newer CUDA"},
      // GPU code includes one of these headers before any other.
      {{{"'cmath' file not found"},
        {"'cstdlib' file not found"},
        {"'cstddef' file not found"},
        {"'cstdint' file not found"},
        {"'limits' file not found"},
        {"'type_traits' file not found"},
        {"'iostream' file not found"},
        {"Could not find standard C++ header"},
        {"cannot find -lstdc++"},
        {"unable to find library -lstdc++"}},
       "clang takes the C++ headers and library of the newest GCC that it finds, and that one has "
       "none; `clang++ -v` shows its version N, so install libstdc++-N-dev or libstdc++-devel"},
      {{{"relocation truncated to fit"},
        {"relocation overflow"},
        {"relocation R_", "out of range"},
        {"failed to convert GOTPCREL relocation"},
        {"PC-relative offset overflow"},
        {"LNK1248"}},
       "the file has grown past 2 GB; build for fewer architectures with -a, or compress the "
       "device code: --offload-compress for HIP, -Xfatbin=-compress-all for CUDA"},
      {{{"cannot find ROCm device library"}},
       "install the ROCm device libraries that go with this compiler; if they are there, unset "
       "ROCM_PATH or set it to their ROCm"},
      {{{"Could not find a package configuration file"},
        {"Could not find a configuration file for package"},
        {"Could NOT find"}},
       "install that package with its development files, or add the prefix that has it to "
       "CMAKE_PREFIX_PATH"},
      {{{"Each download failed"},
        {"Failed to clone repository"},
        {"file DOWNLOAD", "failed download"},
        {"file DOWNLOAD", "\"Couldn't"}},
       "the project downloads this; check the address, the network and https_proxy. What "
       "FetchContent gets can come from a folder: --cmake-darg FETCHCONTENT_SOURCE_DIR_<NAME>=DIR"},
      {{{"Could not find toolchain file"}},
       "check the path; if a package manager writes that file into the build directory, run it "
       "again, as --fresh empties the directory"},
      {{{"No matching distribution found"}},
       "pip found no such package for this Python; check the network and PIP_INDEX_URL, or name a "
       "folder of wheels in PIP_FIND_LINKS"},
      {{{"ensurepip is not available"}}, "install Python's venv module, as python3-venv"},
      {{{"No module named"}}, "install that module for the Python that the build runs"},
  };
  return all;
}

}  // namespace

std::string known_fix(const Words& error) {
  // CMake breaks its lines anywhere.
  const std::string text = join(split(join(error, " ")), " ");
  const auto is_there = [&](const Words& sign) {
    return std::all_of(sign.begin(), sign.end(),
                       [&](const std::string& part) { return has_text(text, part); });
  };
  const KnownError* known = find_where(known_errors(), [&](const KnownError& candidate) {
    return std::any_of(candidate.signs.begin(), candidate.signs.end(), is_there);
  });
  return known != nullptr ? known->fix : "";
}

}  // namespace gpubuild::report
