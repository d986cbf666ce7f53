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

# The compiler that the project or the user has chosen, as a list with its arguments, and the file
# behind it. Both are empty if there is none.
function(gpubuild_named_compiler language environment_variable)
  set(words "${CMAKE_${language}_COMPILER}")
  if(NOT words)
    get_filename_component(words "$ENV{${environment_variable}}" PROGRAM PROGRAM_ARGS arguments)
    separate_arguments(arguments NATIVE_COMMAND "${arguments}")
    list(APPEND words ${arguments})
  endif()
  set(file "")
  if(words)
    list(GET words 0 program)
    get_filename_component(file "${program}" PROGRAM)
    get_filename_component(file "${file}" REALPATH)
  endif()
  set(gpubuild_named "${words}" PARENT_SCOPE)
  set(gpubuild_named_file "${file}" PARENT_SCOPE)
endfunction()

# CMake forgets the arguments of a GPU language's compiler in try_compile, and when the build tool runs
# it again.
macro(gpubuild_keep_arguments language)
  set(gpubuild_arguments ${CMAKE_${language}_COMPILER})
  list(POP_FRONT gpubuild_arguments)
  if(gpubuild_arguments)
    list(JOIN gpubuild_arguments " " gpubuild_arguments)
    set(CMAKE_${language}_COMPILER_ARG1 "${gpubuild_arguments}" CACHE STRING "Arguments of the ${language} compiler" FORCE)
    list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CMAKE_${language}_COMPILER_ARG1)
  endif()
endmacro()

# Lets find_package see a toolkit outside the usual places, after all that the user has named.
function(gpubuild_search_in root)
  cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST prefixes)
  list(FIND prefixes "${root}" position)
  if(NOT root STREQUAL "" AND NOT root STREQUAL "/usr" AND position EQUAL -1)
    list(APPEND prefixes "${root}")
    cmake_path(CONVERT "${prefixes}" TO_NATIVE_PATH_LIST prefixes)
    set(ENV{CMAKE_PREFIX_PATH} "${prefixes}")
  endif()
endfunction()
