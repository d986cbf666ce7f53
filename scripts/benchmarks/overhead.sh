# What gpubuild costs beside plain CMake and Ninja, on the example with its clients.
# shellcheck shell=bash disable=SC2154

copy_example .
stand_in_gpu "$PWD/bin"

plain_build() {
  cmake -B plain -G Ninja -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=ON -DTINYBLAS_BACKEND=cuda -DCMAKE_CUDA_ARCHITECTURES=80-real
  ninja -C plain -j "$(nproc)"
}
plain() { rm -rf plain && seconds plain_build; }
ours() { rm -rf build "$CCACHE_DIR" "$XDG_CACHE_HOME" && seconds gpubuild -a sm_80 -c --ninja; }
side_by_side 9 plain ours
echo "cold build: plain $first s, gpubuild $second s with an empty ccache and no history: $(calc "$ratio")x"

gpubuild -a auto -c --ninja --fresh --cache off >/dev/null &
while peak=$(awk '/VmHWM/ { print $2; found = 1 } END { exit !found }' "/proc/$!/status" 2>/dev/null); do
  kibibytes=$peak
  sleep 0.02
done
wait
echo "memory: gpubuild itself peaks at $(calc "$kibibytes / 1024" 1) MiB during a cold build"
