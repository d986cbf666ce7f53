# Runs before every project() call, as CMAKE_PROJECT_INCLUDE_BEFORE.

# When the build tool runs CMake again, the cache lacks the secrets; see configure/hidden_variables.hpp.
foreach(gpubuild_name IN LISTS GPUBUILD_HIDDEN)
  if(NOT DEFINED CACHE{CMAKE_CACHEFILE_DIR} OR NOT "$CACHE{${gpubuild_name}}" STREQUAL "***")
    continue()
  elseif(NOT DEFINED ENV{GPUBUILD_HIDDEN_${gpubuild_name}})
    message(FATAL_ERROR "${gpubuild_name} holds a secret, so its value is not kept in CMakeCache.txt. "
      "Configure with gpubuild, and give it again.")
  endif()
  set_property(CACHE "${gpubuild_name}" PROPERTY VALUE "$ENV{GPUBUILD_HIDDEN_${gpubuild_name}}")
endforeach()

if(GPUBUILD_CHAINED_INCLUDE)
  foreach(gpubuild_file IN LISTS GPUBUILD_CHAINED_INCLUDE)
    include("${gpubuild_file}")
  endforeach()
endif()

get_property(gpubuild_is_hooked GLOBAL PROPERTY GPUBUILD_IS_HOOKED)
if(gpubuild_is_hooked)
  return()
endif()
set_property(GLOBAL PROPERTY GPUBUILD_IS_HOOKED ON)

# gpubuild reads unset variables, which a project may have made an error for its own code.
if(COMMAND cmake_diagnostic)
  cmake_diagnostic(PUSH)
  cmake_diagnostic(SET CMD_UNINITIALIZED IGNORE)
endif()

# After a project's own toolchain file, ours fills in the gaps.
set(gpubuild_file "${CMAKE_CURRENT_LIST_DIR}/${GPUBUILD_BACKEND}.cmake")
if(NOT CMAKE_TOOLCHAIN_FILE STREQUAL gpubuild_file AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.24)
  list(PREPEND CMAKE_PROJECT_TOP_LEVEL_INCLUDES "${gpubuild_file}")
elseif(NOT CMAKE_TOOLCHAIN_FILE STREQUAL gpubuild_file)
  # An older CMake has no such list. It sets this variable just after it has read the toolchain file.
  set_property(GLOBAL PROPERTY GPUBUILD_TOOLCHAIN_FILE "${gpubuild_file}")
  macro(gpubuild_after_toolchain_file variable access)
    get_property(gpubuild_file GLOBAL PROPERTY GPUBUILD_TOOLCHAIN_FILE)
    if(gpubuild_file AND "${access}" MATCHES "MODIFIED_ACCESS")
      set_property(GLOBAL PROPERTY GPUBUILD_TOOLCHAIN_FILE "")
      include("${gpubuild_file}")
    endif()
  endmacro()
  variable_watch(CMAKE_SYSTEM_LOADED gpubuild_after_toolchain_file)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/launchers.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/answers.cmake")
if(GPUBUILD_WITH OR GPUBUILD_AWAITED)
  include("${CMAKE_CURRENT_LIST_DIR}/stack.cmake")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/describe.cmake")

foreach(gpubuild_folder IN LISTS GPUBUILD_FOLDERS)
  file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/${gpubuild_folder}")
endforeach()

# These are set for whichever of them the project reads; reading them here keeps CMake from
# reporting the others as unused.
set(gpubuild_unused "${AMDGPU_TARGETS}${CMAKE_HIP_ARCHITECTURES}${CMAKE_CUDA_ARCHITECTURES}${GPU_TARGETS}${GPUBUILD_HIPCC_TARGETS}")
set(gpubuild_unused "${TORCH_CUDA_ARCH_LIST}${PYTORCH_ROCM_ARCH}${GPUBUILD_LAUNCHER}${CMAKE_PREFIX_PATH}")

if(COMMAND cmake_diagnostic)
  cmake_diagnostic(POP)
endif()
