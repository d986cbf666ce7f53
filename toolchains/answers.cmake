# gpubuild configures from an empty cache, so that nothing stale decides. This keeps that cheap: what
# the compilers answered is kept in the folder `answers`, under a key of all that was asked of them:
# CMake's variables and the whole environment. An answer holds while the compiler says that it will run
# the same jobs, with the same programs, as for a hit in the cache. One that does not say is always asked.
#
# Before CMake identifies a language's compiler, it reads CMAKE_<LANG>_COMPILER_LOADED, and looks for
# the file CMake<LANG>Compiler.cmake of an earlier run. So that variable is watched:
#
# 1. When it is read, the key is made. If there is an answer, a stub is put in the file's place. Only
#    if CMake does load that, it restores the real file and the cache entries.
# 2. Otherwise the variable is set twice: after the identification, whose cache entries are noted,
#    and after the compiler's test, when the file is complete and is stored.
#
# CMake 4.4 no longer reads the variable, so there nothing is offered or stored.
#
# The commands of try_compile get a launcher, which configure/checks.hpp explains.

get_filename_component(gpubuild_state "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
set_property(GLOBAL PROPERTY GPUBUILD_ANSWERS "${gpubuild_state}/answers")

# Removes the stubs that a failed configure has left.
file(GLOB gpubuild_files "${CMAKE_BINARY_DIR}/CMakeFiles/${CMAKE_VERSION}/CMake*Compiler.cmake")
foreach(gpubuild_file IN LISTS gpubuild_files)
  file(READ "${gpubuild_file}" gpubuild_text LIMIT 15)
  if(gpubuild_text MATCHES "^gpubuild_")
    file(REMOVE "${gpubuild_file}")
  endif()
endforeach()

if(CMAKE_HOST_WIN32 OR NOT CMAKE_GENERATOR MATCHES "^(Ninja|Unix Makefiles)$"
   OR NOT IS_DIRECTORY "${gpubuild_state}/answers" OR gpubuild_state MATCHES "[][\"$`\\;]")
  return()
endif()

set(CMAKE_PROJECT_CMAKE_TRY_COMPILE_INCLUDE "${CMAKE_CURRENT_LIST_DIR}/checks.cmake")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CMAKE_PROJECT_CMAKE_TRY_COMPILE_INCLUDE)

# Sets `result` to the digest of the jobs that the compiler would run; empty if it does not tell.
function(gpubuild_digest_of command result)
  get_property(answers GLOBAL PROPERTY GPUBUILD_ANSWERS)
  file(READ "${answers}/../launcher" program)
  execute_process(COMMAND "${program}" launch --identify ${command} OUTPUT_VARIABLE digest ERROR_QUIET)
  set(${result} "${digest}" PARENT_SCOPE)
endfunction()

# A source's extension, and the compiler with the arguments that CMake identified it under.
function(gpubuild_probe_command language result)
  set(extension_C c)
  set(extension_CXX cpp)
  set(extension_CUDA cu)
  set(extension_HIP hip)
  separate_arguments(arguments NATIVE_COMMAND "${CMAKE_${language}_COMPILER_ARG1} ${CMAKE_${language}_FLAGS}")
  if(CMAKE_${language}_HOST_COMPILER)
    list(APPEND arguments "-ccbin=${CMAKE_${language}_HOST_COMPILER}")
  endif()
  set(${result} ".${extension_${language}}" "${CMAKE_${language}_COMPILER}" ${arguments} PARENT_SCOPE)
endfunction()

function(gpubuild_key_for language result)
  get_cmake_property(names VARIABLES)
  list(REMOVE_DUPLICATES names)
  list(FILTER names INCLUDE REGEX "^(CUDAToolkit_ROOT|(AMD)?GPU_TARGETS|CMAKE_(${language}_.*|[A-Z]+_COMPILER|VERSION|\
GENERATOR|BUILD_TYPE|SYSROOT.*|SYSTEM_(NAME|VERSION|PROCESSOR)|OSX_.*|(EXE|STATIC)_LINKER_FLAGS.*|TRY_COMPILE_.*|\
AR|RANLIB|LINKER.*|(PREFIX|PROGRAM|MODULE|IGNORE)_PATH|FIND_ROOT.*|USER_MAKE_RULES.*|POLICY_.*|MAKE_PROGRAM))$")
  set(text "")
  foreach(name IN LISTS names)
    string(APPEND text "${name}=${${name}}|$CACHE{${name}}\n")
  endforeach()
  execute_process(COMMAND "${CMAKE_COMMAND}" -E env --unset=GPUBUILD_CHECKS "${CMAKE_COMMAND}" -E environment
    OUTPUT_VARIABLE environment)
  # CMake leaves the locale's variables empty when it has identified another compiler.
  string(REGEX REPLACE "(LANG|LC_ALL|LC_MESSAGES)=\n" "" environment "${environment}")
  string(APPEND text "${environment}")
  foreach(file IN ITEMS "${CMAKE_TOOLCHAIN_FILE}" "${CMAKE_USER_MAKE_RULES_OVERRIDE}")
    if(EXISTS "${file}")
      file(MD5 "${file}" digest)
      string(APPEND text "${digest}\n")
    endif()
  endforeach()
  gpubuild_named_compiler(${language} "${gpubuild_variable_${language}}")
  string(MD5 key "${text}${gpubuild_named_file}")
  set(${result} "${language}-${key}" PARENT_SCOPE)
endfunction()

# Sets `names` to CMake's own cache entries, and `code_NAME` to the commands that make each.
macro(gpubuild_read_cache)
  get_cmake_property(names CACHE_VARIABLES)
  list(FILTER names INCLUDE REGEX "^_?CMAKE_")
  foreach(name IN LISTS names)
    foreach(property VALUE TYPE HELPSTRING ADVANCED)
      get_property(${property} CACHE "${name}" PROPERTY ${property})
    endforeach()
    set(code_${name} "set(${name} [==[${VALUE}]==] CACHE ${TYPE} [==[${HELPSTRING}]==] FORCE)\n")
    if(TYPE STREQUAL "UNINITIALIZED" AND "${VALUE}" STREQUAL "")
      set(code_${name} "")  # only marked as advanced; with a value, it would be another compiler
    elseif(ADVANCED)
      string(APPEND code_${name} "set_property(CACHE ${name} PROPERTY ADVANCED 1)\n")
    endif()
  endforeach()
endmacro()

function(gpubuild_offer_answer language file)
  set(gpubuild_variable_C CC)
  set(gpubuild_variable_CXX CXX)
  set(gpubuild_variable_CUDA CUDACXX)
  set(gpubuild_variable_HIP HIPCXX)
  gpubuild_key_for(${language} key)
  get_property(answer GLOBAL PROPERTY GPUBUILD_ANSWERS)
  string(APPEND answer "/${key}")
  if(EXISTS "${answer}/compiler")
    file(READ "${answer}/compiler" command)
    list(POP_FRONT command known)
    gpubuild_digest_of("${command}" digest)
    if(digest STREQUAL known)
      file(WRITE "${file}" "gpubuild_restore_answer(${language} [==[${answer}]==])\n")
      return()
    endif()
  endif()
  file(REMOVE "${file}")
  gpubuild_read_cache()
  set(before "")
  foreach(name IN LISTS names)
    string(APPEND before "${code_${name}}")
  endforeach()
  set_property(GLOBAL PROPERTY GPUBUILD_${language}_CACHE "${before}")
  set_property(GLOBAL PROPERTY GPUBUILD_${language}_ANSWER "${answer}")
endfunction()

macro(gpubuild_restore_answer language answer)
  set_property(GLOBAL PROPERTY GPUBUILD_${language}_STAGE done)
  file(READ "${answer}/cache" gpubuild_text)
  cmake_language(EVAL CODE "${gpubuild_text}")
  file(READ "${answer}/file" gpubuild_text)
  file(WRITE "${CMAKE_PLATFORM_INFO_DIR}/CMake${language}Compiler.cmake" "${gpubuild_text}")
  include("${CMAKE_PLATFORM_INFO_DIR}/CMake${language}Compiler.cmake" NO_POLICY_SCOPE)
  # CMake sets this variable too when it has identified a compiler.
  set(ENV{${CMAKE_${language}_COMPILER_ENV_VAR}} "${CMAKE_${language}_COMPILER}")
endmacro()

function(gpubuild_note_identified language)
  get_property(before GLOBAL PROPERTY GPUBUILD_${language}_CACHE)
  gpubuild_read_cache()
  set(added "")
  foreach(name IN LISTS names)
    string(FIND "${before}" "${code_${name}}" position)
    if(position EQUAL -1)
      string(APPEND added "${code_${name}}")
    endif()
  endforeach()
  set_property(GLOBAL PROPERTY GPUBUILD_${language}_CACHE "${added}")
endfunction()

# The file `compiler` is written last, and an answer counts only if it has that file.
function(gpubuild_store_answer language file)
  get_property(answer GLOBAL PROPERTY GPUBUILD_${language}_ANSWER)
  get_property(added GLOBAL PROPERTY GPUBUILD_${language}_CACHE)
  if(NOT answer OR NOT CMAKE_${language}_COMPILER_WORKS OR NOT CMAKE_${language}_ABI_COMPILED)
    return()
  endif()
  file(READ "${file}" text)
  gpubuild_probe_command(${language} command)
  gpubuild_digest_of("${command}" digest)
  file(REMOVE "${answer}/compiler")
  if(digest STREQUAL "")
    return()
  endif()
  file(WRITE "${answer}/file" "${text}")
  file(WRITE "${answer}/cache" "${added}")
  file(WRITE "${answer}/compiler" "${digest};${command}")
endfunction()

function(gpubuild_on_compiler_loaded variable access value reader)
  string(REGEX REPLACE "^CMAKE_|_COMPILER_LOADED$" "" language "${variable}")
  get_property(stage GLOBAL PROPERTY GPUBUILD_${language}_STAGE)
  set(file "${CMAKE_BINARY_DIR}/CMakeFiles/${CMAKE_VERSION}/CMake${language}Compiler.cmake")
  string(FIND "${reader}" "${CMAKE_ROOT}/" position)
  if(access STREQUAL "UNKNOWN_READ_ACCESS" AND NOT stage AND NOT position EQUAL 0)
    gpubuild_offer_answer(${language} "${file}")
  elseif(access MATCHES "MODIFIED_ACCESS" AND NOT stage)
    set_property(GLOBAL PROPERTY GPUBUILD_${language}_STAGE identified)
    gpubuild_note_identified(${language})
  elseif(access MATCHES "MODIFIED_ACCESS" AND stage STREQUAL "identified")
    set_property(GLOBAL PROPERTY GPUBUILD_${language}_STAGE done)
    gpubuild_store_answer(${language} "${file}")
  endif()
endfunction()

# Where CMakeCache.txt has been kept, CMake reuses its own identification.
if(NOT DEFINED CACHE{CMAKE_PLATFORM_INFO_INITIALIZED})
  include("${CMAKE_CURRENT_LIST_DIR}/common.cmake")
  foreach(gpubuild_language C CXX CUDA HIP)
    variable_watch(CMAKE_${gpubuild_language}_COMPILER_LOADED gpubuild_on_compiler_loaded)
  endforeach()
endif()
