#include "sandbox.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(Sandbox, "completion knows the active preset") {
  project("rocblas NONE");
  const auto completed = [&](const std::string& words) {
    return join(split(build("completion --words " + words).out), " ");
  };
  CHECK(completed("do") == "doctor");
  CHECK(completed("-c --no_") == "--no_tensile --no_hipblaslt");
  CHECK(completed("--preset cmake --no_").empty());
  CHECK(completed("-a gfx120") == "gfx1200 gfx1201 gfx120X-all");
  CHECK(completed("--slice-of gfx120") == completed("-a gfx120"));
  CHECK(completed("presets --") == "--schema");
  CHECK(completed("init --") == "--workspace");
  CHECK(completed("manpage --").empty());
  CHECK(completed("--preset rocs") == "rocsolver rocsparse");
  CHECK(completed("doctor --backend ''") == "hip cuda cpu");
  CHECK(completed("--build_dir ''").empty());

  NEEDS("/bin/bash");
  CHECK(run({"/bin/bash", "-c",
             R"sh(eval "$(gpubuild completion bash)"; COMP_WORDS=(gpubuild --no_t); COMP_CWORD=1
_gpubuild gpubuild; echo "${COMPREPLY[@]}")sh"})
            .out == "--no_tensile\n");
}

}  // namespace gpubuild::test
