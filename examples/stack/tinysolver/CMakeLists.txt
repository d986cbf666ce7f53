cmake_minimum_required(VERSION 3.21)
project(tinysolver VERSION 1.0.0 DESCRIPTION "A linear solver on tinysparse" LANGUAGES CXX)

option(BUILD_TESTING "Build the test client" OFF)

find_package(tinyprim REQUIRED)
find_package(tinysparse REQUIRED)

add_library(tinysolver SHARED)
tinyprim_add_kernels(tinysolver tinysolver.cpp)
target_link_libraries(tinysolver PUBLIC tinysparse)
target_include_directories(tinysolver PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:include>)
set_target_properties(tinysolver PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

if(BUILD_TESTING)
  add_executable(tinysolver-test test.cpp)
  target_link_libraries(tinysolver-test PRIVATE tinysolver)
  enable_testing()
  add_test(NAME tinysolver-test COMMAND tinysolver-test)
  set_tests_properties(tinysolver-test PROPERTIES SKIP_RETURN_CODE 77)
endif()

install(TARGETS tinysolver EXPORT tinysolver-targets)
install(FILES tinysolver.hpp DESTINATION include)
install(EXPORT tinysolver-targets DESTINATION lib/cmake/tinysolver)
install(FILES tinysolver-config.cmake DESTINATION lib/cmake/tinysolver)
