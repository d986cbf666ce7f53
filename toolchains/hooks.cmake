# Runs before every project() call, as CMAKE_PROJECT_INCLUDE_BEFORE.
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

# After a project's own toolchain file, ours fills in the gaps.
set(gpubuild_file "${CMAKE_CURRENT_LIST_DIR}/${GPUBUILD_BACKEND}.cmake")
if(NOT CMAKE_TOOLCHAIN_FILE STREQUAL gpubuild_file)
  list(PREPEND CMAKE_PROJECT_TOP_LEVEL_INCLUDES "${gpubuild_file}")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/launchers.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/answers.cmake")
if(GPUBUILD_WITH OR GPUBUILD_AWAITED)
  include("${CMAKE_CURRENT_LIST_DIR}/stack.cmake")
endif()

# What cpack.cmake needs to know of the project.
function(gpubuild_describe_project)
  file(CONFIGURE OUTPUT "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/project.cmake" @ONLY CONTENT [[
set(GPUBUILD_PROJECT_NAME [=[@PROJECT_NAME@]=])
set(GPUBUILD_PROJECT_VERSION [=[@PROJECT_VERSION@]=])
set(GPUBUILD_PROJECT_DESCRIPTION [=[@PROJECT_DESCRIPTION@]=])
set(GPUBUILD_BINARY_DIR [=[@CMAKE_BINARY_DIR@]=])
set(GPUBUILD_SOURCE_DIR [=[@CMAKE_SOURCE_DIR@]=])
set(GPUBUILD_WITH [=[@GPUBUILD_WITH@]=])
set(GPUBUILD_USED_PREFIXES [=[@GPUBUILD_USED_PREFIXES@]=])
set(GPUBUILD_OBJDUMP [=[@CMAKE_OBJDUMP@]=])
set(GPUBUILD_GENERATOR [=[@CMAKE_GENERATOR@]=])
set(GPUBUILD_SYSTEM [=[@CMAKE_SYSTEM_NAME@]=])
]])
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL gpubuild_describe_project)

foreach(gpubuild_folder IN LISTS GPUBUILD_FOLDERS)
  file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/${gpubuild_folder}")
endforeach()

# These are set for whichever of them the project reads; reading them here keeps CMake from
# reporting the others as unused.
set(gpubuild_unused "${AMDGPU_TARGETS}${CMAKE_HIP_ARCHITECTURES}${CMAKE_CUDA_ARCHITECTURES}${GPU_TARGETS}${GPUBUILD_HIPCC_TARGETS}")
set(gpubuild_unused "${TORCH_CUDA_ARCH_LIST}${PYTORCH_ROCM_ARCH}${GPUBUILD_LAUNCHER}${CMAKE_PREFIX_PATH}")
