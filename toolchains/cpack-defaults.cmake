# CPack runs this for each kind of package, as its CPACK_PROJECT_CONFIG_FILE. The project's own comes
# first, so that only what nobody has set is filled in.
if(GPUBUILD_CPACK_PROJECT_CONFIG_FILE)
  include("${GPUBUILD_CPACK_PROJECT_CONFIG_FILE}" OPTIONAL NO_POLICY_SCOPE)
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

gpubuild_default(CPACK_PACKAGE_CONTACT "Unknown maintainer")  # a DEB cannot do without
gpubuild_default(CPACK_THREADS 0)

# Sets the names that DEB and RPM have for a processor, or for a compiler's target.
function(gpubuild_name_processor processor)
  string(TOLOWER "${processor}" processor)
  set(names "")
  if(processor MATCHES "^(aarch64|arm64)")
    set(names arm64 aarch64)
  elseif(processor MATCHES "^(x86_64|amd64)")
    set(names amd64 x86_64)
  elseif(processor MATCHES "^(ppc|powerpc)64(le|el)")
    set(names ppc64el ppc64le)
  elseif(processor MATCHES "^arm.*eabi$")
    set(names armel armv5tel)
  elseif(processor MATCHES "^arm")
    set(names armhf armv7hl)
  elseif(processor MATCHES "^(i.86|x86)")
    set(names i386 i686)
  elseif(processor MATCHES "^loongarch64")
    set(names loong64 loongarch64)
  elseif(processor MATCHES "^([^-]+)")
    set(names "${CMAKE_MATCH_1}" "${CMAKE_MATCH_1}")
  endif()
  list(POP_FRONT names deb rpm)
  set(gpubuild_DEB "${deb}" PARENT_SCOPE)
  set(gpubuild_RPM "${rpm}" PARENT_SCOPE)
endfunction()

# CPack takes this machine's processor, also for a cross build. So do projects that ask dpkg, and
# their package could be installed nowhere.
gpubuild_name_processor("${CMAKE_HOST_SYSTEM_PROCESSOR}")
set(gpubuild_host "${gpubuild_${CPACK_GENERATOR}}")
gpubuild_default(GPUBUILD_PROCESSOR "${GPUBUILD_CMAKE_SYSTEM_PROCESSOR}")
gpubuild_name_processor("${GPUBUILD_PROCESSOR}")
set(gpubuild_target "${gpubuild_${CPACK_GENERATOR}}")
set(gpubuild_rpm_macros "%define __elf_flags %{nil}")  # else an older rpm reads only executable libraries
if(gpubuild_target AND NOT gpubuild_target STREQUAL gpubuild_host)
  foreach(gpubuild_name CPACK_DEBIAN_PACKAGE_ARCHITECTURE CPACK_RPM_PACKAGE_ARCHITECTURE)
    if("${${gpubuild_name}}" STREQUAL gpubuild_host)
      message("gpubuild: ${gpubuild_name} is ${gpubuild_host}, but the package is made for ${gpubuild_target}, as its binaries are")
      unset(${gpubuild_name})
    endif()
    gpubuild_default(${gpubuild_name} "${gpubuild_target}")
  endforeach()
  foreach(gpubuild_name strip objdump objcopy)
    string(TOUPPER "GPUBUILD_CMAKE_${gpubuild_name}" gpubuild_tool)
    if(${gpubuild_tool})
      string(APPEND gpubuild_rpm_macros "\n%define __${gpubuild_name} ${${gpubuild_tool}}")
    endif()
  endforeach()
endif()

# zstd, if this system's own tools can read it. A DEB with a compression level keeps CPack's default
# type, which that level is meant for.
if(CPACK_GENERATOR STREQUAL "DEB" AND NOT DEFINED CPACK_COMPRESSION_LEVEL AND NOT DEFINED CPACK_DEBIAN_COMPRESSION_LEVEL)
  execute_process(COMMAND dpkg-deb --help OUTPUT_VARIABLE gpubuild_abilities ERROR_QUIET)
  if(gpubuild_abilities MATCHES zstd AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.22)
    gpubuild_default(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
  endif()
elseif(CPACK_GENERATOR STREQUAL "RPM" AND NOT CPACK_RPM_COMPRESSION_TYPE)
  execute_process(COMMAND rpm --showrc OUTPUT_VARIABLE gpubuild_abilities ERROR_QUIET)
  if(gpubuild_abilities MATCHES PayloadIsZstd)
    string(APPEND gpubuild_rpm_macros "\n%define _binary_payload w3.zstdio")
  endif()
endif()

if(DEFINED ENV{SOURCE_DATE_EPOCH})
  string(APPEND gpubuild_rpm_macros "\n%define use_source_date_epoch_as_buildtime 1"
    "\n%define clamp_mtime_to_source_date_epoch 1\n%define _buildhost reproducible")
  if(CMAKE_VERSION VERSION_LESS 4.4 AND CMAKE_HOST_SYSTEM_NAME STREQUAL "Linux")
    list(PREPEND CPACK_POST_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/cpack-sort.cmake")
  endif()
endif()
# The project's own macros come later, and win.
string(PREPEND CPACK_RPM_SPEC_MORE_DEFINE "${gpubuild_rpm_macros}\n")

list(APPEND CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/cpack-relations.cmake")
list(APPEND CPACK_POST_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/cpack-made.cmake")
cmake_policy(POP)
