# `gpubuild exec` around Make: CUDA files beside the plain command and plain ccache, and a skewed
# build beside the widest -j that is safe.
# shellcheck shell=bash disable=SC2154,SC2317

(
  mkdir cuda && cd cuda || exit
  for ((file = 0; file < 4; file++)); do
    cat >"k$file.cu" <<END
#include <thrust/device_ptr.h>
#include <thrust/reduce.h>
float sum$file(float* x, int n) { return thrust::reduce(thrust::device_ptr<float>(x), thrust::device_ptr<float>(x + n)); }
END
  done
  # shellcheck disable=SC2016
  printf 'all: k0.o k1.o k2.o k3.o\n%%.o: %%.cu\n\t$(CACHE) nvcc -O2 -arch=sm_80 -c $< -o $@\n' >Makefile
  sleep 1
  plain() { seconds make -B -j"$(nproc)"; }
  with_ccache() { seconds make -B -j"$(nproc)" CACHE=ccache; }
  ours() { seconds gpubuild exec -a sm_80 -- make -B -j; }
  cold_ccache() { rm -rf "$CCACHE_DIR" && with_ccache; }
  cold() { rm -rf "$CCACHE_DIR" && ours; }

  side_by_side "$(rounds 3)" cold_ccache cold
  echo "cold: plain ccache $first s, exec $second s: $(calc "1 / $ratio" 2)x"
  side_by_side "$(rounds 3)" plain cold
  echo "cold: make $first s, exec $second s: $(calc "1 / $ratio" 2)x"
  from_nothing=$first
  with_ccache >/dev/null
  side_by_side 9 with_ccache ours
  echo "again: plain ccache $first s, exec $second s: $(calc "$from_nothing / $second" 0)x as fast as make"
)

# A stand-in compiler sleeps and holds memory, so the 16 cores are simulated. Four heavy files fit at once.
(
  mkdir skewed && cd skewed || exit
  for ((file = 0; file < 160; file++)); do
    if ((file % 20 == 19)); then echo "// 2000 90"; else echo "// 300 4"; fi >"s$file.c"
  done
  # shellcheck disable=SC2016
  printf 'all: $(patsubst %%.c,%%.o,$(wildcard *.c))\n%%.o: %%.c\n\t$(CC) -c $< -o $@\n' >Makefile
  export CC=$root/build/bin/stand_in_compiler
  safe() { seconds make -B -j4; }
  ours() { seconds gpubuild exec --json --cache off -j16 --memory 400M -- make -B -j; }
  for history in without with; do
    side_by_side 1 safe ours
    peak=$(sed -n 's/^  "peak_memory_bytes": \([0-9]*\),$/\1/p' "$scratch/output")
    echo "skewed, $history history: make -j4 $first s, exec $second s: $(calc "1 / $ratio" 2)x, $((peak >> 20)) of 400 MiB"
  done
)
