foreach(client test bench)
  add_executable(tinyblas-${client} ${client}.cpp)
  target_link_libraries(tinyblas-${client} PRIVATE tinyblas::tinyblas)
  set_target_properties(tinyblas-${client} PROPERTIES RUNTIME_OUTPUT_DIRECTORY staging)
endforeach()

add_test(NAME tinyblas-test COMMAND tinyblas-test)
add_test(NAME tinyblas-bench COMMAND tinyblas-bench 64)
# The clients exit with 77 on a machine without the GPU that they were built for.
set_tests_properties(tinyblas-test tinyblas-bench PROPERTIES SKIP_RETURN_CODE 77)
