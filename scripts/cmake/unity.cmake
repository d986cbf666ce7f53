# Most of a compile is the standard and JSON headers, so the files of a top folder are compiled as
# one. base/os stays apart, with the macros of the system's headers.
function(gpubuild_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${GPUBUILD_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    string(REPLACE "${CMAKE_CURRENT_SOURCE_DIR}/" "" name "${source}")
    string(REGEX MATCH "^base/os|^[^/]+" folder "${name}")
    string(REPLACE "/" "_" group "${folder}")
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
  endforeach()
endfunction()
