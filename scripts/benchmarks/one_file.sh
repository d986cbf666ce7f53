# One edited CUDA file of the example, with four architectures.
# shellcheck shell=bash disable=SC2154

copy_example .
options=(-a 'sm_80,sm_86,sm_89,sm_90' --ninja)
gpubuild "${options[@]}" >/dev/null
cmake -B plain -G Ninja -DCMAKE_BUILD_TYPE=Release -DTINYBLAS_BACKEND=cuda '-DCMAKE_CUDA_ARCHITECTURES=80-real;86-real;89-real;90-real' >/dev/null
ninja -C plain >/dev/null

plain() { echo "// $RANDOM" >>src/gemm.cpp && seconds ninja -C plain; }
ours() { seconds gpubuild "${options[@]}"; }
side_by_side 5 plain ours
echo "one file, four architectures: ninja $first s, gpubuild $second s: $(calc "1 / $ratio" 2)x faster"
