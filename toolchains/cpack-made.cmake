# CPack runs this last, and then copies the packages to CPACK_OUTPUT_FILE_PREFIX. They go to a folder
# of gpubuild's instead, and driver/package/publish.cpp moves them on once all kinds have been made.
set(gpubuild_folder "${GPUBUILD_CMAKE_BINARY_DIR}/.gpubuild/packaging/${CPACK_GENERATOR}")
string(REPLACE ";" "\n" gpubuild_packages "${CPACK_PACKAGE_FILES}")
file(WRITE "${gpubuild_folder}/packages" "${gpubuild_packages}")
file(WRITE "${gpubuild_folder}/destination" "${CPACK_OUTPUT_FILE_PREFIX}")
set(CPACK_OUTPUT_FILE_PREFIX "${gpubuild_folder}/files")
file(MAKE_DIRECTORY "${CPACK_OUTPUT_FILE_PREFIX}")
