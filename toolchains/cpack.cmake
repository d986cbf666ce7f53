# CPack's configuration: the project's own if it has one. gpubuild adds these scripts to it:
#
#   cpack-defaults.cmake    for each kind of package, fills in what is still unset
#   cpack-relations.cmake   when the files are laid out: the suffix, dependencies and RPATH
#   cpack-sort.cmake        makes tarballs reproducible
#   cpack-made.cmake        tells gpubuild which packages there are, and where they belong
include("${CMAKE_CURRENT_LIST_DIR}/project.cmake")

function(gpubuild_default name value)
  if("${${name}}" STREQUAL "")
    set(${name} "${value}" PARENT_SCOPE)
  endif()
endfunction()

if(EXISTS "${GPUBUILD_CPACK_CONFIG}")
  include("${GPUBUILD_CPACK_CONFIG}")
else()
  string(TOLOWER "${GPUBUILD_PROJECT_NAME}" gpubuild_name)
  string(REPLACE "_" "-" gpubuild_name "${gpubuild_name}")
  string(JOIN . gpubuild_version ${CPACK_PACKAGE_VERSION_MAJOR} ${CPACK_PACKAGE_VERSION_MINOR} ${CPACK_PACKAGE_VERSION_PATCH})
  gpubuild_default(CPACK_PACKAGE_NAME "${gpubuild_name}")
  foreach(gpubuild_value IN ITEMS "${gpubuild_version}" "${GPUBUILD_PROJECT_VERSION}" 0.0.0)
    gpubuild_default(CPACK_PACKAGE_VERSION "${gpubuild_value}")
  endforeach()
  gpubuild_default(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${GPUBUILD_PROJECT_DESCRIPTION}")
  gpubuild_default(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${GPUBUILD_PROJECT_NAME}")
  if(NOT CPACK_PACKAGE_DESCRIPTION_FILE)
    gpubuild_default(CPACK_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION_SUMMARY}")
  endif()
  gpubuild_default(CPACK_SYSTEM_NAME "${GPUBUILD_CMAKE_SYSTEM_NAME}")
  gpubuild_default(CPACK_PACKAGE_FILE_NAME "${CPACK_PACKAGE_NAME}-${CPACK_PACKAGE_VERSION}-${CPACK_SYSTEM_NAME}")
  gpubuild_default(CPACK_CMAKE_GENERATOR "${GPUBUILD_CMAKE_GENERATOR}")
  gpubuild_default(CPACK_INSTALL_PREFIX "${GPUBUILD_CMAKE_INSTALL_PREFIX}")
  gpubuild_default(CPACK_INSTALL_CMAKE_PROJECTS "${GPUBUILD_CMAKE_BINARY_DIR};${GPUBUILD_PROJECT_NAME};ALL;/")
  gpubuild_default(CPACK_COMPONENTS_ALL "${GPUBUILD_COMPONENTS}")
endif()
if(GPUBUILD_THREADS_ARE_DEFAULT)
  unset(CPACK_THREADS)
endif()

set(GPUBUILD_CPACK_PROJECT_CONFIG_FILE "${CPACK_PROJECT_CONFIG_FILE}")
set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_LIST_DIR}/cpack-defaults.cmake")
