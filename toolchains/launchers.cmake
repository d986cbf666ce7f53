# Puts `gpubuild launch` before every compile, link and custom command. It runs when the project has
# been read, and goes before whatever launchers the project or the user have set.

function(gpubuild_front scope owner)
  foreach(kind COMPILE LINK CUSTOM)
    get_property(theirs ${scope} ${owner} PROPERTY RULE_LAUNCH_${kind})
    # A directory or target without a value of its own inherits one that has been seen to.
    string(FIND "${theirs}" "${gpubuild_${kind}}" position)
    if(position EQUAL -1)
      string(STRIP "${gpubuild_${kind}} ${theirs}" both)
      set_property(${scope} ${owner} PROPERTY RULE_LAUNCH_${kind} "${both}")
    endif()
  endforeach()
endfunction()

function(gpubuild_front_directory directory)
  gpubuild_front(DIRECTORY "${directory}")
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  get_directory_property(compiler DIRECTORY "${directory}" DEFINITION CMAKE_CXX_COMPILER)
  foreach(target IN LISTS targets)
    gpubuild_front(TARGET "${target}")
    # hipcc takes its default targets from the environment. The launcher sets them from this, so they
    # hold under plain ninja too, and a new list is a new command line.
    if(GPUBUILD_HIPCC_TARGETS AND compiler MATCHES "hipcc[^/]*$")
      set_property(TARGET "${target}" APPEND PROPERTY COMPILE_DEFINITIONS
        "$<$<COMPILE_LANGUAGE:CXX>:GPUBUILD_HIPCC_TARGETS=${GPUBUILD_HIPCC_TARGETS}>")
    endif()
  endforeach()
  get_property(subdirectories DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(subdirectory IN LISTS subdirectories)
    gpubuild_front_directory("${subdirectory}")
  endforeach()
endfunction()

function(gpubuild_add_launchers)
  if(CMAKE_HOST_WIN32)
    set(gpubuild_COMPILE "\"${GPUBUILD_LAUNCHER}\" launch")
    set(gpubuild_LINK "${gpubuild_COMPILE} --link")
    set(gpubuild_CUSTOM "${gpubuild_COMPILE} --turn <OUTPUT> &&")
  else()
    # CMake copies these as they are, so they are escaped here for the shell and the build tool.
    string(REGEX REPLACE [[(["$`\\])]] [[\\\1]] path "${GPUBUILD_LAUNCHER}")
    set(for_shell "\"${path}\" launch")
    string(REPLACE "$" "$$" gpubuild_COMPILE "${for_shell}")
    if(CMAKE_GENERATOR MATCHES "Makefiles")
      # Links are in scripts, which Make does not read.
      set(gpubuild_LINK "${for_shell} --link")
      set(outputs [["$@"]])
      set(turn [[--recipe $$$$ "$$gpubuild_job"]])
    else()
      set(gpubuild_LINK "${gpubuild_COMPILE} --link")
      # From CMake 4 on this is all outputs in one word, which may be too long for an argument.
      set(outputs <OUTPUT>)
      set(turn [[--shell $$$$ "$${gpubuild_job%%,*}"]])
    endif()
    # launch/custom_command.hpp explains this, and knows it by its start and its end.
    set(gpubuild_CUSTOM
      "gpubuild_job=${outputs} && eval \"$$(${gpubuild_COMPILE} ${turn} || echo exit 75)\" &&")
  endif()
  gpubuild_front(GLOBAL "")
  gpubuild_front_directory("${CMAKE_SOURCE_DIR}")
  file(TOUCH "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../has-launchers")
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL gpubuild_add_launchers)

# During a build these variables name the launcher, for nested projects. This one has it already,
# also when the build tool runs CMake again.
foreach(gpubuild_language C CXX CUDA HIP)
  if("$ENV{CMAKE_${gpubuild_language}_COMPILER_LAUNCHER}" STREQUAL "${GPUBUILD_LAUNCHER};launch")
    unset(ENV{CMAKE_${gpubuild_language}_COMPILER_LAUNCHER})
  endif()
endforeach()
