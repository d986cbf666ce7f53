# Six members on 16 simulated cores, as one workspace and in turn, with a stand-in compiler that
# sleeps and holds memory. Their shape is that of ROCm's: sparse needs prim, solver needs blas and
# sparse, and fft and rand need nothing.
# shellcheck shell=bash disable=SC2154

budget=(--ninja --cache off -j 16 --memory 400M)

# NAME FILES NEED...: one file in ten is heavy, and the first is the longest by far.
member() {
  local file need
  mkdir "$1"
  for ((file = 0; file < $2; file++)); do
    if ((file == 0)); then
      echo "// $((3000 + RANDOM % 2000)) 40"
    elif ((file % 10 == 0)); then
      echo "// $((1000 + RANDOM % 1500)) 30"
    else
      echo "// $((100 + RANDOM % 400)) 4"
    fi >"$1/$file.c"
  done
  cat >"$1/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.21)
set(CMAKE_C_COMPILER "$root/build/bin/stand_in_compiler")
project($1 C)
$(for need in "${@:3}"; do echo "find_package($need REQUIRED)"; done)
file(GLOB sources *.c)
add_library(objects OBJECT \${sources})
add_library($1 INTERFACE)
install(TARGETS $1 EXPORT $1-config)
install(EXPORT $1-config DESTINATION share/cmake/$1)
END
}

RANDOM=16
members=(prim blas sparse solver fft rand)
member prim 10
member blas 120
member sparse 60 prim
member solver 60 blas sparse
member fft 40
member rand 30
mkdir stack
cp -r "${members[@]}" stack
(cd stack && gpubuild init >/dev/null)

each_in_turn() {
  local name
  for name in "${members[@]}"; do
    CMAKE_PREFIX_PATH=$PWD/prefix gpubuild "${budget[@]}" --src_path "$name" --build_dir "$name/build" --install --prefix prefix
  done
}
as_one() { (cd stack && gpubuild "${budget[@]}" --install --prefix prefix); }
start_over() { rm -rf ./*/build prefix stack/prefix && { [ "$history" = with ] || rm -rf "$XDG_CACHE_HOME"; }; }
in_turn() { start_over && seconds each_in_turn; }
together() { start_over && seconds as_one; }

for history in without with; do
  side_by_side 3 in_turn together
  echo "six members (simulated), $history history: in turn $first s, as one $second s: $(calc "1 / $ratio" 2)x;" \
    "$(sed -n 's/^ *memory: //p' "$scratch/output")"
done
