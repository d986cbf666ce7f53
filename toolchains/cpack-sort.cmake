# Before 4.4, CPack adds files in the order in which the file system lists them. This packs each
# tarball again in the order of the names, with the same modes and times.
foreach(gpubuild_archive IN LISTS CPACK_PACKAGE_FILES)
  if(NOT gpubuild_archive MATCHES "\\.tar\\.gz$")
    continue()
  endif()
  set(gpubuild_folder "${gpubuild_archive}.unpacked")
  file(MAKE_DIRECTORY "${gpubuild_folder}")
  execute_process(COMMAND tar -xpf "${gpubuild_archive}" -C "${gpubuild_folder}" COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND "${CMAKE_COMMAND}" -E env LC_ALL=C tar -tf "${gpubuild_archive}"
    COMMAND "${CMAKE_COMMAND}" -E env LC_ALL=C sort -u
    COMMAND tar -czf "${gpubuild_archive}.sorted" -C "${gpubuild_folder}" --owner=0 --group=0 --numeric-owner
            --no-recursion --verbatim-files-from --unquote -T -
    COMMAND_ERROR_IS_FATAL ANY)
  file(RENAME "${gpubuild_archive}.sorted" "${gpubuild_archive}")
endforeach()
