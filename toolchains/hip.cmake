# HIP, for both styles of project: find_package(hip) with hipcc as the C++ compiler, and
# enable_language(HIP) with the clang behind it.

# gpubuild reads unset variables, which a project may have made an error for its own code.
if(COMMAND cmake_diagnostic)
  cmake_diagnostic(PUSH)
  cmake_diagnostic(SET CMD_UNINITIALIZED IGNORE)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/common.cmake")

# A project may name one of AMD's compilers, or a bare clang, where this machine has none.
foreach(gpubuild_language C CXX HIP)
  set(gpubuild_compiler "${CMAKE_${gpubuild_language}_COMPILER}")
  if(GPUBUILD_ROCM_ROOT AND (gpubuild_compiler MATCHES "(^|/)(amdclang|hipcc|llvm/bin/clang)[^/;]*$"
     OR (gpubuild_compiler MATCHES "^clang[^/;]*$" AND NOT DEFINED CACHE{CMAKE_${gpubuild_language}_COMPILER})))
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

# FindHIP looks for ROCm only below /opt and the environment's ROCM_PATH.
if(NOT HIP_ROOT_DIR AND EXISTS "${GPUBUILD_ROCM_ROOT}/bin/hipcc" AND GPUBUILD_ROCM_ROOT)
  set(HIP_ROOT_DIR "${GPUBUILD_ROCM_ROOT}")
endif()

# HIP's own package files ask for the policies of CMake 3.3, which CMake 4 refuses.
if(CMAKE_VERSION VERSION_GREATER_EQUAL 4 AND NOT DEFINED CMAKE_POLICY_VERSION_MINIMUM)
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
endif()

if(GPUBUILD_HIP_COMPILER)
  # These flags are given as arguments of the compiler, so that the user's own flags do not replace
  # them.
  set(gpubuild_flags "")
  if(GPUBUILD_HIP_DEVICE_LIBRARIES AND NOT EXISTS "${GPUBUILD_ROCM_ROOT}/amdgcn/bitcode")
    set(gpubuild_flags "--rocm-path=${GPUBUILD_ROCM_ROOT}" "--hip-device-lib-path=${GPUBUILD_HIP_DEVICE_LIBRARIES}")
    # An older clang does not find HIP's version either. It then assumes HIP 3.5, and leaves out its
    # HIP headers.
    if(GPUBUILD_HIP_VERSION)
      list(APPEND gpubuild_flags "--hip-version=${GPUBUILD_HIP_VERSION}")
    endif()
  endif()
  get_filename_component(gpubuild_clang "${GPUBUILD_HIP_COMPILER}" REALPATH)

  # CMake's HIP language refuses hipcc, so a hipcc that is named is replaced by the clang behind it.
  gpubuild_named_compiler(HIP HIPCXX)
  if(NOT gpubuild_named OR gpubuild_named_file MATCHES "hipcc[^/]*$")
    set(CMAKE_HIP_COMPILER "${GPUBUILD_HIP_COMPILER}" ${gpubuild_flags})
  elseif(gpubuild_flags AND gpubuild_named_file STREQUAL gpubuild_clang AND NOT gpubuild_named MATCHES "-lib-path=")
    set(CMAKE_HIP_COMPILER ${gpubuild_named} ${gpubuild_flags})
  endif()

  gpubuild_keep_arguments(HIP)

  gpubuild_named_compiler(CXX CXX)
  if(gpubuild_flags AND gpubuild_named_file STREQUAL gpubuild_clang AND NOT gpubuild_named MATCHES "-lib-path=")
    set(CMAKE_CXX_COMPILER ${gpubuild_named} --start-no-unused-arguments ${gpubuild_flags} --end-no-unused-arguments)
  endif()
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
# CMake's test of the compiler would pass -isystem /usr/include, which breaks #include_next.
foreach(gpubuild_target hip-lang::device hip-lang::amdhip64)
  foreach(gpubuild_property INTERFACE_INCLUDE_DIRECTORIES INTERFACE_SYSTEM_INCLUDE_DIRECTORIES)
    if(TARGET ${gpubuild_target})
      get_property(gpubuild_folders TARGET ${gpubuild_target} PROPERTY ${gpubuild_property})
      string(REGEX REPLACE "(^|[:;])/usr/include($|[;>])" "\\1\\2" gpubuild_folders "${gpubuild_folders}")
      set_property(TARGET ${gpubuild_target} PROPERTY ${gpubuild_property} "${gpubuild_folders}")
    endif()
  endforeach()
endforeach()
]] @ONLY)
  endif()
endif()

if(COMMAND cmake_diagnostic)
  cmake_diagnostic(POP)
endif()
