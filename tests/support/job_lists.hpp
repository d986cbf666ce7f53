// Made-up job lists, in the forms that clang's -### and nvcc's --dryrun print.
#pragma once

#include <string>

namespace gpubuild::test {

inline const std::string k_hip_job_list = R"(clang version 15
clang: warning: argument unused during compilation: '-x'
 "/c/clang" "-cc1" "-triple" "amdgcn-amd-amdhsa" "-emit-obj" "-fcuda-is-device" "-mlink-builtin-bitcode" "/c/hip.bc" "-target-cpu" "gfx90a" "-target-feature" "-xnack" "-o" "/t/k-1.o" "-x" "hip" "k.cpp"
 "/c/lld" "-shared" "-o" "/t/k-1.out" "/t/k-1.o"
 "/c/clang" "-cc1" "-triple" "amdgcn-amd-amdhsa" "-emit-llvm-bc" "-fcuda-is-device" "-target-cpu" "gfx906" "-o" "/t/k-2.bc" "-x" "hip" "k.cpp"
 "/c/lld" "-shared" "-o" "/t/k-2.out" "/t/k-2.bc"
 "/c/clang-offload-bundler" "-input=/t/k-1.out" "-input=/t/k-2.out" "-output=/t/k.hipfb"
 "/c/clang" "-cc1" "-triple" "x86_64" "-emit-obj" "-fcuda-include-gpubinary" "/t/k.hipfb" "-o" "k.o" "-x" "hip" "k.cpp"
)";

inline const std::string k_relocatable_job_list = R"(clang version 15
 "/c/clang" "-cc1" "-triple" "amdgcn-amd-amdhsa" "-emit-llvm-bc" "-fcuda-is-device" "-target-cpu" "gfx906" "-fgpu-rdc" "-cuid=1" "-o" "/t/k-1.bc" "-x" "hip" "k.cpp"
 "/c/clang" "-cc1" "-triple" "x86_64" "-emit-obj" "-fgpu-rdc" "-cuid=1" "-o" "/t/k-2.o" "-x" "hip" "k.cpp"
 "/c/clang-offload-bundler" "-output=k.o" "-input=/t/k-1.bc" "-input=/t/k-2.o"
)";

inline const std::string k_new_driver_job_list = R"(clang version 23
 "/c/clang" "-cc1" "-triple" "amdgpu9.0a-amd-amdhsa" "-emit-llvm-bc" "-flto=full" "-fcuda-is-device" "--offload-new-driver" "-o" "/t/k-1.o" "-x" "hip" "k.cpp"
 "/c/clang" "-cc1" "-triple" "amdgpu11.00-amd-amdhsa" "-emit-llvm-bc" "-flto=full" "-fcuda-is-device" "--offload-new-driver" "-o" "/t/k-2.o" "-x" "hip" "k.cpp"
 "/c/llvm-offload-binary" "-o" "/t/k.out" "--image=file=/t/k-1.o,triple=amdgpu9.0a-amd-amdhsa,arch=gfx90a:xnack-,kind=hip" "--image=file=/t/k-2.o,triple=amdgpu11.00-amd-amdhsa,arch=gfx1100,kind=hip"
 "/c/clang-linker-wrapper" "--should-extract=gfx90a:xnack-" "--should-extract=gfx1100" "--emit-fatbin-only" "-o" "/t/k.hipfb" "/t/k.out" "--compress"
 "/c/clang" "-cc1" "-triple" "x86_64" "-emit-obj" "--offload-new-driver" "-fcuda-include-gpubinary" "/t/k.hipfb" "-o" "k.o" "-x" "hip" "k.cpp"
)";

inline const std::string k_gcc_job_list = R"(Reading specs from /g/specs
COLLECT_GCC=gcc
COLLECT_GCC_OPTIONS='-c' '-o' 'k.o'
 /g/cc1plus -quiet -I /s/include -D "A=a b" k.cpp -O2 -o /t/ccA1.s
 as --64 -o k.o /t/ccA1.s
)";

inline const std::string k_cuda_job_list = R"(#$ _HERE_=/n/bin
#$ CICC_PATH=/n/nvvm
#$ gcc -E -x c++ "k.cu" -o "/t/k.cpp4.ii"
#$ cudafe++ --gen_c_file_name "/t/k.cudafe1.cpp" --gen_module_id_file --module_id_file_name "/t/k.module_id" "/t/k.cpp4.ii"
#$ gcc -D__CUDA_ARCH__=800 -E -x c++ "k.cu" -o "/t/k.cpp1.ii"
#$ "$CICC_PATH/cicc" -arch compute_80 --module_id_file_name "/t/k.module_id" --stub_file_name "/t/k.stub.c" "/t/k.cpp1.ii" -o "/t/k.ptx"
#$ ptxas -arch=sm_80 "/t/k.ptx" -o "/t/k.80.cubin"
#$ ptxas -arch=sm_86 "/t/k.ptx" -o "/t/k.86.cubin"
#$ fatbinary --embedded-fatbin="/t/k.fatbin.c"
#$ gcc -c -x c++ "/t/k.cudafe1.cpp" -o "k.o"
)";

}  // namespace gpubuild::test
