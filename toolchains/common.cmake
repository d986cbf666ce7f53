# Shared by the toolchain files. Those only fill in what nobody else has set, so they can also run
# after a project's own toolchain file. In try_compile the GPUBUILD_ variables are not defined, and
# CMake passes the compilers on by itself.

# Chooses a language's compiler, unless the project or the user has.
macro(gpubuild_default_compiler language environment_variable)
  if(NOT CMAKE_${language}_COMPILER AND "$ENV{${environment_variable}}" STREQUAL ""
     AND NOT "${ARGN}" STREQUAL "")
    set(CMAKE_${language}_COMPILER "${ARGN}")
  endif()
endmacro()

# Lets find_package see a toolkit outside the usual places.
macro(gpubuild_search_in root)
  if(NOT "${root}" STREQUAL "" AND NOT "${root}" STREQUAL "/usr")
    list(APPEND CMAKE_PREFIX_PATH "${root}")
    list(REMOVE_DUPLICATES CMAKE_PREFIX_PATH)
  endif()
endmacro()
