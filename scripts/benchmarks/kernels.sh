# What --resources costs: on a file that is built, after an edit, and with 5,000 kernels.
# shellcheck shell=bash disable=SC2154,SC2317

# COUNT SEED: a source with that many instances of a template, and other code for each seed.
kernels() {
  printf '%s\n' '#ifdef __HIPCC__' '#include <hip/hip_runtime.h>' '#endif' 'namespace bench {' \
    "template <class T, int N> __global__ void scale(T* x, int n) { x[n] = x[threadIdx.x] * N + $2; }"
  seq -f 'template __global__ void scale<float, %.0f>(float*, int);' "$1"
  echo '}'
}
plain() {
  kernels 500 "$RANDOM" >"few.$extension"
  seconds ninja -C plain "CMakeFiles/k.dir/few.$extension.o"
}
ours() { seconds gpubuild --again --file "few.$extension" --resources; }

for list in 'gfx90a;gfx1030' '80-real;90-real'; do
  rm -rf ./*
  extension=$(extension_for "$list")
  kernels 500 0 >"few.$extension"
  kernels 5000 0 >"many.$extension"
  gpu_project k "$list"
  gpubuild --ninja -a "$list" >/dev/null
  for file in {few,many}."$extension"; do
    run="gpubuild --again --file $file"
    echo "$list, $(grep -c '^template __' "$file") kernels, built: --file $(milliseconds "$run" 10) ms," \
      "with --resources $(milliseconds "$run --resources" 10) ms in $($run --resources 2>/dev/null | wc -l) lines," \
      "as JSON $(milliseconds "$run --resources --json" 10) ms"
  done
  side_by_side "$(rounds 3)" plain ours
  echo "$list, 500 kernels, edited: the plain compile $first s, --resources $second s: $(calc "$ratio" 2)x the time"
done
