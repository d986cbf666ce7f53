cmake_minimum_required(VERSION 3.21)
project(tinyprim VERSION 1.0.0 DESCRIPTION "Loops and buffers for HIP, CUDA and the CPU" LANGUAGES CXX)

set(TINYPRIM_BACKEND cpu CACHE STRING "hip, cuda or cpu")
option(BUILD_TESTING "Build the test client" OFF)

add_library(tinyprim INTERFACE)
target_include_directories(tinyprim INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)

if(BUILD_TESTING)
  include(cmake/tinyprim-kernels.cmake)
  add_executable(tinyprim-test)
  tinyprim_add_kernels(tinyprim-test test.cpp)
  enable_testing()
  add_test(NAME tinyprim-test COMMAND tinyprim-test)
  # It exits with 77 on a machine without the GPU that it was built for.
  set_tests_properties(tinyprim-test PROPERTIES SKIP_RETURN_CODE 77)
endif()

configure_file(cmake/tinyprim-config.cmake.in tinyprim-config.cmake @ONLY)
install(TARGETS tinyprim EXPORT tinyprim-targets)
install(DIRECTORY include/ DESTINATION include)
install(EXPORT tinyprim-targets DESTINATION share/cmake/tinyprim)
install(FILES ${PROJECT_BINARY_DIR}/tinyprim-config.cmake cmake/tinyprim-kernels.cmake
  DESTINATION share/cmake/tinyprim)
