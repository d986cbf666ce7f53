# CUDA, with the nvcc that gpubuild found and checked.

# gpubuild reads unset variables, which a project may have made an error for its own code.
if(COMMAND cmake_diagnostic)
  cmake_diagnostic(PUSH)
  cmake_diagnostic(SET CMD_UNINITIALIZED IGNORE)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/common.cmake")

gpubuild_default_compiler(CUDA CUDACXX ${GPUBUILD_CUDA_COMPILER})
# Run through a link, nvcc does not find its own files.
gpubuild_named_compiler(CUDA CUDACXX)
if(gpubuild_named AND gpubuild_named_file STREQUAL "${GPUBUILD_CUDA_COMPILER}")
  list(REMOVE_AT gpubuild_named 0)
  set(CMAKE_CUDA_COMPILER "${GPUBUILD_CUDA_COMPILER}" ${gpubuild_named})
endif()
if(CMAKE_CROSSCOMPILING AND GPUBUILD_CUDA_COMPILER)
  include("${CMAKE_CURRENT_LIST_DIR}/cuda-cross.cmake")
endif()
# Left alone, nvcc takes the system's gcc whatever CXX says, and the two halves may not link.
gpubuild_default_compiler(CUDA_HOST CUDAHOSTCXX ${GPUBUILD_CUDA_HOST_COMPILER})

# For projects that use the toolkit without enabling the language.
if(GPUBUILD_CUDA_COMPILER AND NOT CUDAToolkit_ROOT AND NOT DEFINED ENV{CUDAToolkit_ROOT})
  get_filename_component(CUDAToolkit_ROOT "${GPUBUILD_CUDA_COMPILER}" REALPATH)
  get_filename_component(CUDAToolkit_ROOT "${CUDAToolkit_ROOT}/../.." ABSOLUTE)
endif()

if(COMMAND cmake_diagnostic)
  cmake_diagnostic(POP)
endif()
