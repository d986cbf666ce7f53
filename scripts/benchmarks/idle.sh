# What a run costs that has nothing to do: on the example, in a project of 10,000 sources, in one
# with a large graph, and for each member of a workspace.
# shellcheck shell=bash disable=SC2154

time_ninja() { milliseconds "$ninja" "$runs" && echo; }
time_ours() { milliseconds "$ours" "$runs" && echo; }
# NINJA GPUBUILD: sets `first`, `second` and `ratio`.
beside_ninja() { ninja=$1 ours=$2 side_by_side 5 time_ninja time_ours; }

(
  copy_example example && cd example || exit
  stand_in_gpu "$PWD/../bin"
  git init -q
  cmake -B ../plain -G Ninja -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=ON -DTINYBLAS_BACKEND=cuda -DCMAKE_CUDA_ARCHITECTURES=80-real >/dev/null
  ninja -C ../plain >/dev/null
  gpubuild -a auto -c --ninja >/dev/null
  runs=100 beside_ninja 'ninja -C ../plain' 'gpubuild -a auto -c --ninja'
  echo "the example: ninja $first ms, gpubuild -a auto $second ms: +$(calc "$second - $first" 1) ms"
)

# 100 folders of 100 sources. A stand-in compiler makes the objects.
(
  mkdir large && cd large || exit
  for ((folder = 0; folder < 100; folder++)); do
    mkdir "$folder"
    for ((file = 0; file < 100; file++)); do echo "// 0 0" >"$folder/$file.c"; done
  done
  stand_in_project large '*/*.c'
  git init -q
  cmake -B ../large-plain -G Ninja >/dev/null
  ninja -C ../large-plain >/dev/null
  gpubuild --ninja --cache off >/dev/null
  runs=10 beside_ninja 'ninja -C ../large-plain' 'gpubuild --ninja --cache off'
  echo "10,000 sources: ninja $first ms, gpubuild $second ms: $(calc "$ratio" 2)x"
  runs=10 beside_ninja 'ninja -C ../large-plain CMakeFiles/large.dir/7/7.c.o' 'gpubuild --ninja --cache off --file 7/7.c'
  echo "--file among them: ninja $first ms, gpubuild $second ms: $(calc "$ratio" 2)x"
)

# A library of kernel instances: each of 1,000 programs links the objects of 2,000 sources.
(
  mkdir graph && cd graph || exit
  for ((file = 0; file < 2000; file++)); do echo "// 0 0" >"device_gemm_instance_$file.c"; done
  stand_in_project instances '*.c'
  cat >>CMakeLists.txt <<END
foreach(program RANGE 1 1000)
  add_executable(program\${program})
  target_link_libraries(program\${program} instances)
endforeach()
END
  object=CMakeFiles/instances.dir/device_gemm_instance_7.c.o
  cmake -B ../graph-plain -G Ninja >/dev/null
  ninja -C ../graph-plain "$object" >/dev/null
  gpubuild --ninja --cache off --file device_gemm_instance_7.c >/dev/null
  runs=2 beside_ninja "ninja -C ../graph-plain $object" 'gpubuild --again --file device_gemm_instance_7.c'
  echo "--file with a build.ninja of $(du -m ../graph-plain/build.ninja | cut -f1) MB: ninja $first ms, gpubuild $second ms: $(calc "$ratio" 2)x"
)

# Each member needs the one before it.
for count in 10 100; do
  (
    mkdir "chain$count" && cd "chain$count" || exit
    printf 'format = 1\n[workspace]\nmembers = ["m*"]\n' >gpubuild.toml
    for ((member = 0; member < count; member++)); do
      mkdir "m$member"
      cat >"m$member/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.21)
project(m$member NONE)
$( ((member == 0)) || echo "find_package(m$((member - 1)) REQUIRED)")
add_library(m$member INTERFACE)
install(TARGETS m$member EXPORT m$member-config)
install(EXPORT m$member-config DESTINATION lib/cmake/m$member)
END
    done
    gpubuild --ninja >/dev/null 2>&1
    total=$(milliseconds 'gpubuild --ninja' 10)
    echo "a chain of $count members: $total ms, $(calc "$total / $count" 1) ms for each"
  )
done
