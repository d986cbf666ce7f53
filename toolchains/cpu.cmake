# No GPU: CMake's own choice of compilers stands, and CC and CXX change it.
#
# Where the user asked for no GPU, check_language() finds no GPU language, so that a project does
# not turn on whichever toolkit happens to be installed.
foreach(gpubuild_language CUDA HIP)
  if(GPUBUILD_NO_GPU AND NOT DEFINED CMAKE_${gpubuild_language}_COMPILER)
    set(CMAKE_${gpubuild_language}_COMPILER NOTFOUND)
  endif()
endforeach()
