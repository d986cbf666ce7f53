# A first configure in which gpubuild has to find the project's switches, beside a plain one that is
# given them. The project has 20 checks.
# shellcheck shell=bash disable=SC2154

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
project(lib C CXX)
foreach(module CheckIncludeFile CheckFunctionExists CheckCompilerFlag)
  include(${module})
endforeach()
foreach(name stdio stdlib string stdint unistd fcntl dlfcn absent)
  check_include_file(${name}.h HAVE_${name}_H)
endforeach()
foreach(name posix_memalign getenv mmap strdup clock_gettime absent)
  check_function_exists(${name} HAVE_${name})
endforeach()
foreach(name all extra shadow conversion pedantic absent)
  check_compiler_flag(CXX -W${name} HAVE_W${name})
endforeach()
add_library(lib host.cpp)
option(LIB_ENABLE_CUDA "" OFF)
option(LIB_BUILD_TESTS "" OFF)
if(LIB_ENABLE_CUDA)
  enable_language(CUDA)
  add_library(kernels kernel.cu)
endif()
if(LIB_BUILD_TESTS)
  add_executable(check host.cpp)
endif()
END
echo 'int main() {}' >host.cpp
echo '__global__ void twice(float* x) { *x *= 2; }' >kernel.cu

plain() {
  rm -rf plain
  seconds cmake -B plain -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES=80-real -DLIB_ENABLE_CUDA=ON "${theirs[@]}"
}
ours() { rm -rf build "$CCACHE_DIR" && seconds gpubuild -a sm_80 --ninja --configure-only "${flags[@]}"; }

theirs=() flags=()
side_by_side 5 plain ours
echo "one switch: plain CMake $first s, gpubuild $second s: $(calc "$ratio" 2)x"
theirs=(-DLIB_BUILD_TESTS=ON) flags=(-c)
side_by_side 5 plain ours
echo "two switches: plain CMake $first s, gpubuild $second s: $(calc "$ratio" 2)x"
