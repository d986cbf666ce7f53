#include "gpubuild/compile/division.hpp"

#include "gpubuild/cache/roots.hpp"
#include "gpubuild/cache/store.hpp"
#include "gpubuild/compile/traits.hpp"
#include "gpubuild/util/shell_words.hpp"
#include "job_lists.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {

TEST_CASE("clang's job list gives a part for each GPU, in two halves") {
  const auto division = compile::divide(k_hip_job_list, "/t");
  REQUIRE(division);
  REQUIRE(division->parts.size() == 2);
  const compile::Part& part = division->parts[0];
  CHECK(part.gpu == "gfx90a:xnack-");
  CHECK(join(part.front, " ") == Has{"-disable-llvm-passes"});
  CHECK_FALSE(contains(part.front, "k.d"));
  CHECK(join(part.stages[0].commands[0], " ") == Has{"-x ir " + part.stages[0].input.string()});
  CHECK_FALSE(contains(part.stages[0].commands[0], "/c/hip.bc"));
  CHECK(division->parts[1].stages[0].commands.size() == 1);
  CHECK(division->after.size() == 2);
  CHECK(division->messages == Has{"argument unused"});
}

TEST_CASE("nvcc's job list gives a part for each PTX, with a stage for each of its cubins") {
  const auto division = compile::divide(k_cuda_job_list, "/t");
  REQUIRE(division);
  REQUIRE(division->parts.size() == 1);
  CHECK(division->parts[0].gpu == "sm_80");
  REQUIRE(division->parts[0].stages.size() == 3);
  CHECK(division->parts[0].stages[0].commands[0][0] == "/n/nvvm/cicc");
  CHECK(division->before.size() == 2);
  CHECK(division->after.size() == 2);
}

TEST_CASE("a job list of another shape is not divided") {
  for (const auto& [from, to] : TextMap{{"/c/lld", "/c/llvm-link"},
                                        {"offload-bundler", "offload-packager"},
                                        {"warning:", "error:"},
                                        {"amdgcn-amd", "spirv64-amd"}}) {
    CHECK(!compile::divide(replace_all(k_hip_job_list, from, to), "/t"));
  }
  for (const auto& [from, to] : TextMap{{"-x c++", "-DA=$HOME"},
                                        {"-arch=sm_86", "--compile-only"},
                                        {"gcc -c", "gcc * -c"},
                                        {"fatbinary", "nvlink"}}) {
    CHECK(!compile::divide(replace_all(k_cuda_job_list, from, to), "/t"));
  }
}

TEST_CASE("what several parts say is said once, with its explanation") {
  const std::string shared = "In file included from k.cpp:1:\na.h:1:2: warning: shared\n  int x;\n";
  const std::string own = "k.cpp:9:1: warning: own\n";
  const auto count = [](const char* gpu) {
    return format("1 warning generated when compiling for {}.\n", gpu);
  };
  CHECK(compile::merge_messages({shared + count("a"), shared + count("b"), shared + own}) ==
        shared + count("a") + own);
}

TEST_CASE("a command's options say whether it can be cached and divided") {
  const auto traits = [](const std::string& line) {
    return traits_of(compile::read_command(shell_split(line), {}), {});
  };
  CHECK(traits("nvcc -Xptxas -v -c a.cu -o a.o").obstacle.empty());
  CHECK(traits("nvcc -Xcompiler=-O2,-save-temps -c a.cu -o a.o").obstacle == "it has -save-temps");
  CHECK(traits("nvcc -arch=native -c a.cu -o a.o").obstacle == Has{"own GPU"});
  CHECK(traits("hipcc -c a.cpp -o a.o").obstacle == Has{"own GPU"});
  CHECK(traits("gcc -march=native -c a.c -o a.o").is_for_this_cpu);
  CHECK(traits("hipcc --offload-arch=gfx90a -fgpu-rdc -c a.cpp -o a.o").must_stay_whole);
  for (const char* option : {"-parallel-jobs=3", "--offload-jobs=3"})
    CHECK(compile::read_command({"hipcc", option, "-c", "a.cpp"}, {}).flags.inner_jobs == 3);
}

TEST_CASE("the cache knows a checkout's folders only by marks") {
  const cache::Roots here("/a/src", "/a/src/build");
  const cache::Roots there("/b", "/elsewhere");
  CHECK(there.unmarked(here.marked("-I/a/src/x -I/a/src/build/y /a/src2/z")) ==
        "-I/b/x -I/elsewhere/y /a/src2/z");
  CHECK(there.are_named_in(".b8 name[3] = {47, 98, 0};"));
  const Words record{"", std::string("1\n\0", 3)};
  CHECK(cache::unpack(cache::pack(record)) == record);
  CHECK_FALSE(cache::unpack(cache::pack(record) + "5\nab"));
}

}  // namespace gpubuild::test
