# One heavy file for four GPUs, against plain CMake and Ninja's whole compile. All cases but the last
# have one core, so they measure work. Configuring is left out.
# shellcheck shell=bash disable=SC2154

install_from_conda_forge sccache

write_project() {
  echo 'cmake_minimum_required(VERSION 3.21)' >CMakeLists.txt
  if [ "$backend" = hip ]; then
    gpus=(gfx906 gfx908 gfx90a gfx1030)
    printf '%s\n' 'project(heavy CXX)' 'find_package(hip REQUIRED)' 'set(CMAKE_CXX_STANDARD 17)' \
      'add_library(heavy OBJECT heavy.cpp)' 'target_link_libraries(heavy hip::device)' >>CMakeLists.txt
    cat >heavy.cpp <<'END'
#include <hip/hip_runtime.h>
#include <rocprim/rocprim.hpp>
#include "blocks.hpp"
hipError_t order(void* room, int* from, int* to, size_t count) {
  size_t size = BLOCKS;
  return rocprim::radix_sort_keys(room, size, from, to, count);
}
END
  else
    gpus=(80-real 86-real 89-real 90-real)
    printf '%s\n' 'project(heavy CUDA)' 'add_library(heavy OBJECT heavy.cu)' >>CMakeLists.txt
    cat >heavy.cu <<'END'
#include "blocks.hpp"
template <int Terms> __global__ void series(float* data) {
  float term[Terms];
#pragma unroll
  for (int at = 0; at < Terms; ++at) term[at] = cosf(data[at * blockDim.x + threadIdx.x]);
#pragma unroll
  for (int at = 0; at < Terms; ++at) data[at * blockDim.x] = powf(term[at], term[Terms - 1 - at]);
}
void sum(float* data) {
  series<40><<<BLOCKS, 32>>>(data);
  series<64><<<1, 32>>>(data);
}
END
  fi
}

# Each of these takes CORES and GPUS..., builds with the cache that is in $store, and prints seconds.
by_cmake() {
  local list
  list=$(IFS=';' && echo "${*:2}")
  local options=("-DCMAKE_CUDA_ARCHITECTURES=$list" "-DCMAKE_CUDA_COMPILER_LAUNCHER=${launcher:-}")
  [ "$backend" = cuda ] || options=(-DCMAKE_CXX_COMPILER=hipcc "-DGPU_TARGETS=$list")
  HCC_AMDGPU_TARGET=${list//;/,} cmake -B plain -G Ninja -DCMAKE_BUILD_TYPE=Release "${options[@]}" >/dev/null
  ninja -C plain -t clean >/dev/null
  seconds taskset -c "$1" ninja -C plain
}
by_sccache() {
  export SCCACHE_DIR=$store SCCACHE_SERVER_UDS=$scratch/sccache.socket
  taskset -c "$1" sccache --start-server >/dev/null 2>&1
  launcher=sccache by_cmake "$@"
  sccache --stop-server >/dev/null
}
by_gpubuild() {
  rm -f build/release/CMakeFiles/heavy.dir/*.o
  CCACHE_DIR=$store taskset -c "$1" gpubuild --ninja --json -a "$(IFS=, && echo "${*:2}")" 2>/dev/null |
    awk '/"name": "build"/ { found = 1 } found && /"seconds"/ { printf "%.3f\n", $2; found = 0 }'
}

# WAY WHOLE: appends one ratio to the file of each case.
one_round() {
  local gpu
  note() { { calc "$2 / $(cat)" 2 && echo; } >>"$1"; }
  store=$(mktemp -d -p "$scratch")
  echo '#define BLOCKS 1' >blocks.hpp
  for gpu in "${gpus[@]::3}"; do "$1" 0 "$gpu" >/dev/null; done
  cp -r "$store" "$store-three"
  "$1" 0 "${gpus[3]}" >/dev/null
  "$1" 0 "${gpus[@]}" | note "$1.fat" "$2"
  store=$store-three
  "$1" 0,1 "${gpus[@]::3}" >/dev/null
  "$1" 0 "${gpus[@]}" | note "$1.added" "$2"
  store=$(mktemp -d -p "$scratch")
  "$1" 0,1 "${gpus[@]}" | note "$1.two" "$2"
  store=$(mktemp -d -p "$scratch")
  "$1" 0 "${gpus[@]}" | note "$1.cold" "$2"
  printf '// edited\n#define BLOCKS 2\n' >blocks.hpp
  "$1" 0 "${gpus[@]}" | note "$1.edited" "$2"
}

for backend in hip cuda; do
  mkdir "$backend" && cd "$backend" || exit
  write_project
  echo '#define BLOCKS 1' >blocks.hpp
  ways=(by_gpubuild)
  [ "$backend" = hip ] || ways+=(by_sccache)
  for ((round = 0; round < $(rounds 3); round++)); do
    whole=$(by_cmake 0 "${gpus[@]}" | tee -a whole)
    for way in "${ways[@]}"; do one_round "$way" "$whole"; done
  done
  for way in "${ways[@]}"; do
    echo "$backend, ${way#by_} against $(median <whole) s: cold $(median <"$way.cold")x, one GPU added $(median <"$way.added")x," \
      "fat after one job for each $(median <"$way.fat")x, host code edited $(median <"$way.edited")x, two cores $(median <"$way.two")x"
  done
  cd ..
done
