#include "sandbox.hpp"

namespace gpubuild::test {

TEST_CASE("the example builds for the CPU, and its clients pass") {
  Sandbox box;
  box.copy_example();
  CHECK(box.build("-c --ninja").err == Has{"builds for the CPU"});
  CHECK(box.run({"build/release/clients/staging/tinyblas-test"}).out == "passed on cpu\n");
  CHECK(box.run({"build/release/clients/staging/tinyblas-bench", "32"}).out == Has{"gemm"});
  CHECK(box.build("verify").out == Has{"no built library or program holds device code"});
}

}  // namespace gpubuild::test
