# Runs in the project that try_compile writes. launch/check.hpp explains the launcher.
get_filename_component(gpubuild_state "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
file(READ "${gpubuild_state}/launcher" gpubuild_program)
if(EXISTS "${gpubuild_program}")
  foreach(gpubuild_kind COMPILE LINK)
    set_property(GLOBAL PROPERTY RULE_LAUNCH_${gpubuild_kind}
      "\"${gpubuild_program}\" launch --check \"${gpubuild_state}/answers\"")
  endforeach()
endif()
