# Runs in the project that try_compile writes. configure/checks.hpp explains the launcher.
get_filename_component(gpubuild_state "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
file(READ "${gpubuild_state}/launcher" gpubuild_program)
if(EXISTS "${gpubuild_program}")
  set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "\"${gpubuild_program}\" launch --check \"${gpubuild_state}/answers\"")
endif()
