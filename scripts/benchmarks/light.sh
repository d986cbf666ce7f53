# A cold build of four GPU files with one trivial kernel each, on one core, against plain CMake and
# Ninja. Such files show the cache's fixed costs. Configuring is left out.
# shellcheck shell=bash disable=SC2154

plain() {
  ninja -C plain -t clean >/dev/null
  seconds taskset -c 0 ninja -C plain
}
ours() {
  rm -f build/release/CMakeFiles/light.dir/*.o
  CCACHE_DIR=$(mktemp -d -p "$scratch") taskset -c 0 gpubuild --ninja --json -a "$list" 2>/dev/null |
    awk '/"name": "build"/ { found = 1 } found && /"seconds"/ { printf "%.3f\n", $2; found = 0 }'
}

for list in gfx90a 'gfx906;gfx908;gfx90a;gfx1030' 80-real '80-real;86-real;89-real;90-real'; do
  rm -rf ./*
  extension=$(extension_for "$list")
  for number in 1 2 3 4; do
    printf '%s\n' '#ifdef __HIPCC__' '#include <hip/hip_runtime.h>' '#endif' \
      "__global__ void times_$number(float* x) { *x *= $number; }" >"$number.$extension"
  done
  gpu_project light "$list"
  side_by_side "$(rounds 5)" plain ours
  echo "light files for $list, cold: plain $first s, gpubuild $second s: $(calc "1 / $ratio" 2)x"
done
