cmake_minimum_required(VERSION 3.21)
project(tinysparse VERSION 1.0.0 DESCRIPTION "Sparse matrices on tinyprim" LANGUAGES CXX)

option(BUILD_TESTING "Build the test client" OFF)

find_package(tinyprim REQUIRED)

add_library(tinysparse SHARED)
tinyprim_add_kernels(tinysparse tinysparse.cpp)
target_include_directories(tinysparse PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:include>)
set_target_properties(tinysparse PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

if(BUILD_TESTING)
  add_executable(tinysparse-test test.cpp)
  target_link_libraries(tinysparse-test PRIVATE tinysparse)
  enable_testing()
  add_test(NAME tinysparse-test COMMAND tinysparse-test)
  set_tests_properties(tinysparse-test PROPERTIES SKIP_RETURN_CODE 77)
endif()

install(TARGETS tinysparse EXPORT tinysparse-targets)
install(FILES tinysparse.hpp DESTINATION include)
install(EXPORT tinysparse-targets FILE tinysparse-config.cmake DESTINATION lib/cmake/tinysparse)
