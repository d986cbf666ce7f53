# Puts `gpubuild launch` before every compile, link and custom command. It runs when the project has
# been read, and goes before whatever launchers the project or the user have set.

function(gpubuild_front scope owner)
  foreach(kind COMPILE LINK CUSTOM)
    get_property(theirs ${scope} ${owner} PROPERTY RULE_LAUNCH_${kind})
    # A directory or target without a value of its own inherits one that has our launcher already.
    string(FIND "${theirs}" "${gpubuild_COMPILE}" position)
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
    set_property(TARGET "${target}" PROPERTY EXPORT_COMPILE_COMMANDS ON)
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
  file(READ "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../launcher" program)
  set(gpubuild_COMPILE "\"${program}\" launch")
  set(gpubuild_LINK "${gpubuild_COMPILE} --link")
  # driver/custom_command.hpp explains these, and knows them by their words.
  if(CMAKE_HOST_WIN32)
    set(gpubuild_CUSTOM "${gpubuild_COMPILE} --turn <OUTPUT> &&")
  elseif(CMAKE_GENERATOR MATCHES "Makefiles")
    set(gpubuild_CUSTOM "eval \"$$(${gpubuild_COMPILE} --recipe $$$$ \"$@\" || echo exit 75)\" &&")
  else()
    set(gpubuild_CUSTOM
      "printf %s <OUTPUT> | ${gpubuild_COMPILE} --turn - && eval `${gpubuild_COMPILE} --exports` &&")
  endif()
  gpubuild_front(GLOBAL "")
  gpubuild_front_directory("${CMAKE_SOURCE_DIR}")
  file(TOUCH "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../has-launchers")
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL gpubuild_add_launchers)

# During a build these variables name the launcher, for nested projects. This one has it already,
# also when the build tool runs CMake again.
foreach(gpubuild_language C CXX CUDA HIP)
  if("$ENV{CMAKE_${gpubuild_language}_COMPILER_LAUNCHER}" MATCHES "gpubuild[^/;]*;launch$")
    unset(ENV{CMAKE_${gpubuild_language}_COMPILER_LAUNCHER})
  endif()
endforeach()
