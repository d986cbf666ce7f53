# An initial cache, for the runs that gpubuild traces. A trace turns on the policy warnings that CMake
# otherwise keeps quiet, and -Werror=dev makes errors of them. This turns off those that nobody has set.

function(gpubuild_quiet_policy number)
  if(POLICY CMP0${number} AND NOT DEFINED CMAKE_POLICY_WARNING_CMP0${number})
    set(CMAKE_POLICY_WARNING_CMP0${number} OFF CACHE INTERNAL "")
  endif()
endfunction()

foreach(number 025 047 056 060 065 066 067 082 089 102 112 116 126 128 129 156 159 179 181 199 200)
  gpubuild_quiet_policy(${number})
endforeach()

# Any later policy may be of that kind.
set(number 201)
while(POLICY CMP0${number})
  gpubuild_quiet_policy(${number})
  math(EXPR number "${number} + 1")
endwhile()
