# For a project that is configured during the build, as by ExternalProject, and has no toolchain file
# of its own. It gets the outer project's ROCm, and its targets as a default.
load_cache("${CMAKE_CURRENT_LIST_DIR}/../.." READ_WITH_PREFIX gpubuild_outer_
  GPUBUILD_ROCM_ROOT GPUBUILD_HIP_COMPILER GPUBUILD_HIP_DEVICE_LIBRARIES GPUBUILD_HIP_VERSION GPUBUILD_HIPCC_TARGETS)
foreach(gpubuild_name GPUBUILD_ROCM_ROOT GPUBUILD_HIP_COMPILER GPUBUILD_HIP_DEVICE_LIBRARIES GPUBUILD_HIP_VERSION)
  set(${gpubuild_name} "${gpubuild_outer_${gpubuild_name}}")
endforeach()

string(REPLACE "," ";" gpubuild_targets "${gpubuild_outer_GPUBUILD_HIPCC_TARGETS}")
if(NOT (GPU_TARGETS OR AMDGPU_TARGETS OR CMAKE_HIP_ARCHITECTURES))
  foreach(gpubuild_name GPU_TARGETS AMDGPU_TARGETS CMAKE_HIP_ARCHITECTURES)
    set(${gpubuild_name} "${gpubuild_targets}" CACHE STRING "The outer project's GPU targets")
  endforeach()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/hip.cmake")
