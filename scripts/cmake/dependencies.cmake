# The libraries, as one target. The C++ ones are used header-only, so that the binary can be copied
# to a machine that lacks them.
find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(cxxopts REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)

add_library(gpubuild_dependencies INTERFACE)
foreach(library fmt::fmt tomlplusplus::tomlplusplus cxxopts::cxxopts)
  target_include_directories(gpubuild_dependencies SYSTEM INTERFACE
    $<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>)
endforeach()

# zstd and zlib unpack compressed HIP bundles. Neither ships a CMake package on every distribution.
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_path(ZLIB_INCLUDE_DIR zlib.h REQUIRED)
if(GPUBUILD_STATIC)
  set(zstd_archive libzstd.a)
  set(zlib_archive libz.a)
endif()
find_library(ZSTD_LIBRARY NAMES ${zstd_archive} zstd REQUIRED)
find_library(ZLIB_LIBRARY NAMES ${zlib_archive} z REQUIRED)
target_include_directories(gpubuild_dependencies SYSTEM INTERFACE
  "${ZSTD_INCLUDE_DIR}" "${ZLIB_INCLUDE_DIR}")
target_link_libraries(gpubuild_dependencies INTERFACE
  Boost::headers nlohmann_json::nlohmann_json Threads::Threads "${ZSTD_LIBRARY}" "${ZLIB_LIBRARY}")

# gpubuild starts once per compile, and a static binary starts three times as fast.
if(GPUBUILD_STATIC AND ZSTD_LIBRARY MATCHES "\\.a$" AND ZLIB_LIBRARY MATCHES "\\.a$")
  include(CheckLinkerFlag)
  check_linker_flag(CXX -static GPUBUILD_LINKS_STATICALLY)
endif()
