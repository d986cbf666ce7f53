file(GLOB embedded CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
  "${PROJECT_SOURCE_DIR}/presets/*.*" "${PROJECT_SOURCE_DIR}/toolchains/*.*")
list(TRANSFORM embedded PREPEND "${PROJECT_SOURCE_DIR}/" OUTPUT_VARIABLE embedded_paths)
add_custom_command(OUTPUT embedded_files.inc
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" "-DFILES=${embedded}"
          -DOUTPUT=embedded_files.inc -P "${PROJECT_SOURCE_DIR}/scripts/cmake/embed.cmake"
  DEPENDS ${embedded_paths} "${PROJECT_SOURCE_DIR}/scripts/cmake/embed.cmake"
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp */*/*.cpp)
if(WIN32)
  list(FILTER sources EXCLUDE REGEX "_posix\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "_windows\\.cpp$")
endif()

add_library(gpubuild_core STATIC ${sources} embedded_files.inc)
target_include_directories(gpubuild_core
  PUBLIC "${PROJECT_SOURCE_DIR}/include" PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(gpubuild_core PUBLIC gpubuild_dependencies)
target_compile_definitions(gpubuild_core PRIVATE GPUBUILD_VERSION="${PROJECT_VERSION}")
target_precompile_headers(gpubuild_core PRIVATE
  <algorithm> <chrono> <filesystem> <functional> <map> <optional> <set> <variant> <vector>)
# These choose how a library's header is read, so they stay apart.
list(FILTER sources EXCLUDE REGEX "/(format|toml|process_posix|process_windows)\\.cpp$")
gpubuild_unite(gpubuild_core ${sources})

add_executable(gpubuild main.cpp)
target_link_libraries(gpubuild PRIVATE gpubuild_core)
