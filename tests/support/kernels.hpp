// The smallest HIP and CUDA projects, for tests with the real compilers.
#pragma once

#include "sandbox.hpp"

namespace gpubuild::test {

inline const std::string k_kernel = R"(#ifdef __HIPCC__
#include <hip/hip_runtime_api.h>
#endif
__global__ void twice(float* x) { *x *= 2; }
void launch(float* x) { twice<<<1, 1>>>(x); }
)";

// HIP's headers for device code take most of a small compile's time, and few tests are about them.
inline const std::string k_without_device_headers = "add_compile_options(-nogpuinc)";

struct RealCompilers : Sandbox {
  RealCompilers() {
    use_real_tools();
    for (const char* name : {"k.cpp", "k.hip", "k.cu"}) write(name, k_kernel);
  }

  // `before` and `after` stand around the library.
  void hip_project(const std::string& before = "", const std::string& after = "") const {
    project("k CXX", before +
                         "\nfind_package(hip REQUIRED)\nadd_library(k "
                         "k.cpp)\ntarget_link_libraries(k hip::device)\n" +
                         after);
  }
  // The same for a test that is not about the configure: there CMake's own test compiles leave the
  // device headers out, which halves its time.
  void quick_hip_project(const std::string& before = "", const std::string& after = "") const {
    hip_project(before, after);
    const std::string text = replace_all(read("CMakeLists.txt"), "project(k CXX)",
                                         "set(CMAKE_CXX_FLAGS \"$CACHE{CMAKE_CXX_FLAGS} -nogpuinc "
                                         "-Qunused-arguments\")\nproject(k CXX)");
    write("CMakeLists.txt",
          replace_all(text, "add_library(k ", "unset(CMAKE_CXX_FLAGS)\nadd_library(k "));
  }
  void cuda_project(const std::string& before = "", const std::string& after = "") const {
    project("k CUDA", before + "\nadd_library(k k.cu)\n" + after);
  }
};

}  // namespace gpubuild::test
