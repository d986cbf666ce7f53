# HIP, for both styles of project: find_package(hip) with hipcc as the C++ compiler, and
# enable_language(HIP) with the clang behind it.
include("${CMAKE_CURRENT_LIST_DIR}/common.cmake")

# A project's toolchain file may name one of AMD's compilers where this ROCm has none.
foreach(gpubuild_language C CXX HIP)
  set(gpubuild_compiler "${CMAKE_${gpubuild_language}_COMPILER}")
  if(GPUBUILD_ROCM_ROOT AND gpubuild_compiler MATCHES "(^|/)(amdclang|hipcc|llvm/bin/clang)[^/;]*$")
    get_filename_component(gpubuild_compiler "${gpubuild_compiler}" PROGRAM)
    if(NOT EXISTS "${gpubuild_compiler}")
      message(STATUS "gpubuild: there is no ${CMAKE_${gpubuild_language}_COMPILER}; using the installed compiler")
      unset(CMAKE_${gpubuild_language}_COMPILER)
      unset(CMAKE_${gpubuild_language}_COMPILER CACHE)
    endif()
  endif()
endforeach()

gpubuild_default_compiler(CXX CXX ${GPUBUILD_CXX_COMPILER})
gpubuild_search_in("${GPUBUILD_ROCM_ROOT}")

# HIP's own package files ask for the policies of CMake 3.3, which CMake 4 refuses.
if(CMAKE_VERSION VERSION_GREATER_EQUAL 4 AND NOT DEFINED CMAKE_POLICY_VERSION_MINIMUM)
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
endif()

if(GPUBUILD_HIP_COMPILER)
  # As arguments of the compiler they survive the user's own CMAKE_HIP_FLAGS.
  set(gpubuild_compiler "${GPUBUILD_HIP_COMPILER}")
  if(NOT EXISTS "${GPUBUILD_ROCM_ROOT}/amdgcn/bitcode" AND GPUBUILD_HIP_DEVICE_LIBRARIES)
    list(APPEND gpubuild_compiler
      "--rocm-path=${GPUBUILD_ROCM_ROOT}" "--hip-device-lib-path=${GPUBUILD_HIP_DEVICE_LIBRARIES}")
  endif()
  gpubuild_default_compiler(HIP HIPCXX ${gpubuild_compiler})
endif()

# CMake wants the language's package under lib/cmake, and distributions put it in a multiarch folder.
if(GPUBUILD_ROCM_ROOT AND NOT CMAKE_HIP_COMPILER_ROCM_ROOT
   AND NOT EXISTS "${GPUBUILD_ROCM_ROOT}/lib/cmake/hip-lang")
  file(GLOB gpubuild_packages "${GPUBUILD_ROCM_ROOT}/lib/*/cmake/hip-lang" "${GPUBUILD_ROCM_ROOT}/lib64/cmake/hip-lang")
  if(gpubuild_packages)
    list(GET gpubuild_packages 0 gpubuild_package)
    get_filename_component(gpubuild_packages "${gpubuild_package}" DIRECTORY)
    set(CMAKE_HIP_COMPILER_ROCM_ROOT "${CMAKE_CURRENT_LIST_DIR}/rocm")
    file(CONFIGURE OUTPUT "${CMAKE_HIP_COMPILER_ROCM_ROOT}/lib/cmake/hip-lang/hip-lang-config.cmake"
      CONTENT [[
list(APPEND CMAKE_PREFIX_PATH "@gpubuild_packages@")
include("@gpubuild_package@/hip-lang-config.cmake")
]] @ONLY)
  endif()
endif()
