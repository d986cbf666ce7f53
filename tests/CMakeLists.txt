find_package(doctest REQUIRED)

# unit/ calls the code, cli/ runs the binary beside real CMake and stand-ins for hardware, and heavy/
# needs the large packages that `scripts/test --all` installs.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" unit/*.cpp cli/*.cpp heavy/*.cpp)
if(WIN32)
  list(FILTER suites INCLUDE REGEX "^unit/")
endif()

add_library(doctest_main OBJECT support/main.cpp)
target_link_libraries(doctest_main PRIVATE doctest::doctest)

add_executable(gpubuild_tests ${suites} support/sandbox.cpp)
target_link_libraries(gpubuild_tests PRIVATE gpubuild_core doctest_main doctest::doctest)
target_include_directories(gpubuild_tests PRIVATE support)
target_compile_options(gpubuild_tests PRIVATE -O0)  # compiles three times as fast
target_compile_definitions(gpubuild_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  GPUBUILD_BINARY="$<TARGET_FILE:gpubuild>" GPUBUILD_SOURCE="${PROJECT_SOURCE_DIR}")
target_precompile_headers(gpubuild_tests PRIVATE support/sandbox.hpp)
add_dependencies(gpubuild_tests gpubuild)

if(NOT WIN32)
  add_executable(stand_in_compiler support/stand_in_compiler.cpp)
  target_link_options(stand_in_compiler PRIVATE -Wl,--as-needed)  # starts faster without libstdc++
  target_compile_definitions(gpubuild_tests PRIVATE GPUBUILD_STAND_IN="$<TARGET_FILE:stand_in_compiler>")
  add_dependencies(gpubuild_tests stand_in_compiler)
endif()

foreach(suite IN LISTS suites)
  string(REGEX REPLACE "\\.cpp$" "" name "${suite}")
  add_test(NAME ${name} COMMAND gpubuild_tests "--source-file=*${suite}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 900
    FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endforeach()
