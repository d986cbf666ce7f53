# Most of a compile is the standard and JSON headers, so the files of a folder are compiled as one.
function(gpubuild_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${GPUBUILD_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
  endforeach()
endfunction()
