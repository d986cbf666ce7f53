# Edits of the CMake file of a CUDA project with 30 checks.
# shellcheck shell=bash disable=SC2154

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
project(checked C CXX CUDA)
foreach(module CheckIncludeFile CheckFunctionExists CheckCompilerFlag CheckSourceCompiles CheckTypeSize)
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
foreach(name vector map thread optional)
  check_source_compiles(CXX "#include <${name}>\nint main() {}" HAVE_CXX_${name})
endforeach()
foreach(name short int long double)
  check_type_size(${name} SIZE_OF_${name})
endforeach()
check_compiler_flag(CUDA --expt-relaxed-constexpr HAVE_RELAXED)
check_source_compiles(CUDA "#include <cuda_fp16.h>\nint main() {}" HAVE_HALF)
add_library(checked kernel.cu)
END
echo '__global__ void twice(float* x) { *x *= 2; }' >kernel.cu
options=(-a sm_80 --ninja)
gpubuild "${options[@]}" >/dev/null
cmake -B plain -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES=80-real >/dev/null
ninja -C plain >/dev/null

plain() { echo "# $RANDOM" >>CMakeLists.txt && seconds ninja -C plain; }
ours() { seconds gpubuild "${options[@]}"; }
side_by_side 9 plain ours
echo "a comment: ninja $first s, gpubuild $second s: +$(calc "$second - $first" 2) s"

from_nothing() { rm -rf first && seconds cmake -B first -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES=80-real; }
edited() { echo "set(EDIT $RANDOM)" >>CMakeLists.txt && ours; }
side_by_side 5 from_nothing edited
echo "a real edit: a first configure by plain CMake $first s, gpubuild $second s: $(calc "$ratio" 2)x"
