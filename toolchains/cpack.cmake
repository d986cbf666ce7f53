# CPack's configuration: the project's own if it has one, made faster and reproducible.
include("${CMAKE_CURRENT_LIST_DIR}/project.cmake")

macro(gpubuild_default name)
  if(NOT ${name})
    set(${name} "${ARGN}")
  endif()
endmacro()

if(EXISTS "${GPUBUILD_BINARY_DIR}/CPackConfig.cmake")
  include("${GPUBUILD_BINARY_DIR}/CPackConfig.cmake")
else()
  string(TOLOWER "${GPUBUILD_PROJECT_NAME}" CPACK_PACKAGE_NAME)
  string(REPLACE "_" "-" CPACK_PACKAGE_NAME "${CPACK_PACKAGE_NAME}")
  set(CPACK_PACKAGE_VERSION "${GPUBUILD_PROJECT_VERSION}")
  gpubuild_default(CPACK_PACKAGE_VERSION 0.0.0)
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${GPUBUILD_PROJECT_DESCRIPTION}")
  gpubuild_default(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${GPUBUILD_PROJECT_NAME}")
  set(CPACK_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION_SUMMARY}")
  set(CPACK_PACKAGE_FILE_NAME "${CPACK_PACKAGE_NAME}-${CPACK_PACKAGE_VERSION}-${GPUBUILD_SYSTEM}")
  set(CPACK_CMAKE_GENERATOR "${GPUBUILD_GENERATOR}")
  set(CPACK_INSTALL_CMAKE_PROJECTS "${GPUBUILD_BINARY_DIR};${GPUBUILD_PROJECT_NAME};ALL;/")
endif()
gpubuild_default(CPACK_PACKAGE_CONTACT "Unknown maintainer")  # a DEB cannot do without
# Else the packages hold the build's own install prefix.
if(CPACK_SET_DESTDIR)
  cmake_path(IS_PREFIX GPUBUILD_BINARY_DIR "${CPACK_INSTALL_PREFIX}" gpubuild_prefix_is_temporary)
  if(gpubuild_prefix_is_temporary)
    set(CPACK_SET_DESTDIR OFF)
  endif()
endif()

list(APPEND CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/package-needs.cmake")

# zstd, if this system's own tools can read it.
set(CPACK_THREADS 0)
execute_process(COMMAND dpkg-deb --help OUTPUT_VARIABLE gpubuild_abilities ERROR_QUIET)
if(gpubuild_abilities MATCHES zstd AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.22)
  set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
endif()
execute_process(COMMAND rpm --showrc OUTPUT_VARIABLE gpubuild_abilities ERROR_QUIET)
if(gpubuild_abilities MATCHES PayloadIsZstd AND NOT CPACK_RPM_COMPRESSION_TYPE)
  string(APPEND CPACK_RPM_SPEC_MORE_DEFINE "\n%define _binary_payload w3.zstdio")
endif()

if(DEFINED ENV{SOURCE_DATE_EPOCH})
  string(APPEND CPACK_RPM_SPEC_MORE_DEFINE "\n%define use_source_date_epoch_as_buildtime 1"
    "\n%define clamp_mtime_to_source_date_epoch 1\n%define _buildhost reproducible")
  list(PREPEND CPACK_POST_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/sort-archives.cmake")
endif()
