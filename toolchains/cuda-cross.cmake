# nvcc in a cross build. CMake tells it nothing of the toolchain file, so it would compile the host's
# half of each file with this machine's gcc.

function(gpubuild_aim_nvcc)
  set(given "${CMAKE_CUDA_COMPILER} ${CMAKE_CUDA_COMPILER_ARG1} $ENV{CUDACXX} ${CMAKE_CUDA_FLAGS} \
${CMAKE_CUDA_FLAGS_INIT} $ENV{CUDAFLAGS} $ENV{NVCC_PREPEND_FLAGS} $ENV{NVCC_APPEND_FLAGS}")
  gpubuild_named_compiler(CUDA CUDACXX)
  if(NOT gpubuild_named_file MATCHES "nvcc[^/]*$")
    return()
  endif()
  set(arguments "")

  set(language CXX)
  if(NOT CMAKE_CXX_COMPILER AND CMAKE_C_COMPILER)
    set(language C)
  endif()
  if(CMAKE_${language}_COMPILER AND NOT CMAKE_CUDA_HOST_COMPILER AND "$ENV{CUDAHOSTCXX}$ENV{NVCC_CCBIN}" STREQUAL ""
     AND NOT given MATCHES "-ccbin|--compiler-bindir")
    list(GET CMAKE_${language}_COMPILER 0 program)
    get_filename_component(program "${program}" PROGRAM)
    set(CMAKE_CUDA_HOST_COMPILER "${program}" PARENT_SCOPE)
    if(CMAKE_${language}_COMPILER_TARGET AND program MATCHES "clang[^/]*$" AND NOT given MATCHES "--target=")
      set(target "--target=${CMAKE_${language}_COMPILER_TARGET}")
      list(APPEND arguments "-Xcompiler=${target}")
      foreach(kind EXE SHARED MODULE)
        set(CMAKE_${kind}_LINKER_FLAGS_INIT "${CMAKE_${kind}_LINKER_FLAGS_INIT} ${target}" PARENT_SCOPE)
      endforeach()
    endif()
    if(CMAKE_SYSROOT AND NOT given MATCHES "--sysroot")
      list(APPEND arguments "-Xcompiler=--sysroot=${CMAKE_SYSROOT}")
    endif()
  endif()

  # nvcc takes Jetson's runtime for any aarch64, and servers such as Grace have their own.
  get_filename_component(targets "${GPUBUILD_CUDA_COMPILER}" REALPATH)
  get_filename_component(targets "${targets}/../../targets" ABSOLUTE)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)" AND NOT given MATCHES "-target-dir")
    set(folder aarch64-linux)
    if(EXISTS "${targets}/sbsa-linux" AND
       NOT (EXISTS "${targets}/${folder}" AND CMAKE_CUDA_ARCHITECTURES MATCHES "(^|;)(53|62|72|87)"))
      set(folder sbsa-linux)
    endif()
    if(EXISTS "${targets}/${folder}")
      list(APPEND arguments "-target-dir=${folder}")
    endif()
  endif()
  if(arguments)
    set(CMAKE_CUDA_COMPILER ${gpubuild_named} ${arguments} PARENT_SCOPE)
  endif()
endfunction()
gpubuild_aim_nvcc()
gpubuild_keep_arguments(CUDA)

# The compilers have told CMake where their libraries are, and so for which processor they are.
function(gpubuild_check_cuda_host)
  string(REGEX MATCH "[^-]+" wanted "${CMAKE_CXX_LIBRARY_ARCHITECTURE}-${CMAKE_C_LIBRARY_ARCHITECTURE}")
  string(REGEX MATCH "[^-]+" found "${CMAKE_CUDA_LIBRARY_ARCHITECTURE}")
  if(wanted AND found AND NOT found STREQUAL wanted)
    message(FATAL_ERROR "nvcc would compile host code for ${found}, but this build is for ${wanted}. "
      "Name the cross compiler in CUDAHOSTCXX or CMAKE_CUDA_HOST_COMPILER.")
  endif()
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL gpubuild_check_cuda_host)
