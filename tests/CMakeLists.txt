find_package(doctest REQUIRED)

# unit/ calls the code, cli/ runs the binary beside real CMake and stand-ins for hardware, heavy/
# needs the large packages that `scripts/test --all` installs, and windows/ is cli/ for Windows.
if(WIN32)
  set(GPUBUILD_TESTS unit windows CACHE STRING "The folders of tests/ to build")
else()
  set(GPUBUILD_TESTS unit cli heavy CACHE STRING "The folders of tests/ to build")
endif()
list(TRANSFORM GPUBUILD_TESTS APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
file(GLOB suites CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${patterns})

add_library(doctest_main OBJECT support/main.cpp)
target_link_libraries(doctest_main PRIVATE doctest::doctest)

add_library(parsers OBJECT fuzz/parsers.cpp)
target_link_libraries(parsers PUBLIC gpubuild_core)
target_compile_definitions(parsers PUBLIC GPUBUILD_SOURCE="${PROJECT_SOURCE_DIR}")

add_executable(gpubuild_tests ${suites} support/sandbox.cpp)
target_link_libraries(gpubuild_tests PRIVATE parsers doctest_main doctest::doctest)
target_include_directories(gpubuild_tests PRIVATE support)
target_compile_options(gpubuild_tests PRIVATE -O0)  # compiles three times as fast
target_compile_definitions(gpubuild_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  GPUBUILD_BINARY="$<TARGET_FILE:gpubuild>" GPUBUILD_STAND_IN="$<TARGET_FILE:stand_in>")
target_precompile_headers(gpubuild_tests PRIVATE support/sandbox.hpp)
gpubuild_unite(gpubuild_tests ${suites})
add_dependencies(gpubuild_tests gpubuild stand_in)

if(WIN32)
  add_executable(stand_in support/stand_in_windows.cpp)
  target_link_libraries(stand_in PRIVATE gpubuild_core)
else()
  add_executable(stand_in support/stand_in_compiler.cpp)
  set_target_properties(stand_in PROPERTIES OUTPUT_NAME stand_in_compiler)
  target_link_options(stand_in PRIVATE -Wl,--as-needed)  # starts faster without libstdc++
endif()

# Only clang links it, for scripts/fuzz.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/main.cpp)
target_link_libraries(fuzzer PRIVATE parsers)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

foreach(suite IN LISTS suites)
  string(REGEX REPLACE "\\.cpp$" "" name "${suite}")
  add_test(NAME ${name} COMMAND gpubuild_tests "--source-file=*${suite}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 1500
    FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endforeach()
# The longest start first, also where CTest has no times yet, so that no core is idle at the end.
set(cost 1000)
foreach(name projects per_gpu installation cache manual slurm release toolchains failures verify)
  if(TEST heavy/${name})
    set_tests_properties(heavy/${name} PROPERTIES COST ${cost})
  endif()
  math(EXPR cost "${cost} - 10")
endforeach()
