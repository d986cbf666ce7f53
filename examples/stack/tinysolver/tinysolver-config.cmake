include(CMakeFindDependencyMacro)
find_dependency(tinysparse)
include("${CMAKE_CURRENT_LIST_DIR}/tinysolver-targets.cmake")
