cmake_minimum_required(VERSION 3.21)
project(gpubuild VERSION 0.2.0 DESCRIPTION "Build driver for GPU libraries" LANGUAGES CXX)

option(GPUBUILD_WERROR "Treat warnings as errors" OFF)
set(GPUBUILD_STATIC ON CACHE STRING "Link statically: OFF, ON where the system can, or REQUIRED")
option(GPUBUILD_ZSTD "Read device code that is compressed with zstd or LZ4" ON)
option(GPUBUILD_UNITY "Compile the files of each folder as one, which is three times as fast" ON)
option(BUILD_TESTING "Build the tests" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

add_compile_options(-Wall -Wextra -Wconversion $<$<BOOL:${GPUBUILD_WERROR}>:-Werror>)
# GCC 12 reports overlapping copies inside std::string that cannot happen (GCC bug 105329).
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict -Wno-stringop-overflow)
endif()
# From 19 on, clang reports the deprecated calls inside libstdc++ 12's own std::stable_sort.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 19)
  add_compile_options(-Wno-deprecated-declarations)
endif()
# Designated initializers leave members at their defaults on purpose.
add_compile_options(-Wno-missing-field-initializers)

include(scripts/cmake/dependencies.cmake)
include(scripts/cmake/unity.cmake)
add_subdirectory(src)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

include(scripts/cmake/install.cmake)
