#include "gpubuild/compiler/split.hpp"

#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/compiler/traits.hpp"
#include "job_lists.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

std::optional<compiler::SplitPlan> split_of(const std::string& text, bool can_halve = true) {
  const auto list = compiler::parse_job_list(text);
  return list ? plan_split({*list}, compiler::read_command({"cc", "-c", "k.cpp"}, {}), "/t",
                           can_halve)
              : std::nullopt;
}

Words passes_of(const std::string& text, const std::string& line) {
  Words commands;
  for (const auto& pass : plan_passes({compiler::parse_job_list(text).value()},
                                      compiler::read_command(shell_split(line), {}), "/t"))
    commands.push_back(join(pass.command, " "));
  return commands;
}

// As in "plain" or "located whole".
std::string described_traits(const std::string& job) {
  const compiler::Traits traits = compiler::traits_of({shell_split(job)});
  if (!traits.uncacheable_reason.empty()) return traits.uncacheable_reason;
  const std::string text = format(
      "{}{}{}{}{}", traits.can_halve ? "" : " one-pass", traits.records_locations ? " located" : "",
      traits.can_split ? "" : " whole", traits.writes_side_files ? " side-files" : "",
      traits.mapped_prefixes.empty() ? "" : " maps");
  return text.empty() ? "plain" : text.substr(1);
}

}  // namespace

TEST_CASE("a job list names its driver, its jobs and its configuration") {
  const auto gcc = compiler::parse_job_list(k_gcc_job_list).value();
  CHECK(gcc.program == "gcc");
  CHECK(gcc.configuration_files == Words{"/g/specs"});
  REQUIRE(gcc.jobs.size() == 2);
  CHECK(word_after(gcc.jobs[0], "-D") == "A=a b");
  const auto clang =
      compiler::parse_job_list("Configuration file: /c/a b.cfg\n" + k_hip_job_list).value();
  CHECK(clang.program == "/c/clang");
  CHECK(clang.configuration_files == Words{"/c/a b.cfg"});
  CHECK(clang.messages == Has{"argument unused"});
  const auto nvcc = compiler::parse_job_list(k_cuda_job_list).value();
  CHECK(nvcc.program == "/n/bin/nvcc");
  CHECK(nvcc.jobs[3][0] == "/n/nvvm/cicc");

  for (const std::string& text : Words{"", "compiled it\n", " \"/bin/true\"\n",
                                       replace_all(k_hip_job_list, "warning:", "error:"),
                                       replace_all(k_cuda_job_list, "-x c++", "-DA=$HOME"),
                                       replace_all(k_cuda_job_list, "gcc -c", "gcc * -c")}) {
    CHECK_MESSAGE(!compiler::parse_job_list(text), text);
  }
}

TEST_CASE("a script is the compiler only if it does nothing but start it") {
  const Path nvcc = real_path("/n/bin/nvcc");
  CHECK(compiler::only_forwards_to("#!/bin/sh\n# note\n\nexec /n/bin/nvcc \"$@\"\n", nvcc));
  for (const char* body : {"exec /n/bin/other \"$@\"", "/n/bin/nvcc \"$@\"",
                           "exec /n/bin/nvcc \"$@\" -O0", "export A=1\nexec /n/bin/nvcc \"$@\""})
    CHECK_FALSE(compiler::only_forwards_to(format("#!/bin/sh\n{}\n", body), nvcc));
}

TEST_CASE("only known options are cached, split or halved") {
  const std::string device = "clang -cc1 -fcuda-is-device ";
  for (const auto& row :
       TextMap{{"cc1plus -quiet -D -x -O2 -Wall -std=c++17 -fPIC -ffast-math a.cpp -o -", "plain"},
               {device + "-O3 -target-feature -xnack -mllvm -amdgpu-function-calls=false", "plain"},
               {device + "-ffp-contract=fast", "one-pass"},
               {device + "-ffast-math", "one-pass"},
               {device + "-fno-signed-zeros", "one-pass"},
               {device + "-menable-no-nans", "one-pass"},
               {"clang -cc1 -ffp-contract=on", "plain"},
               {device + "-debug-info-kind=limited", "located"},
               {"cicc -generate-line-info", "located"},
               {"cc1 -ffile-prefix-map=/a=/b", "maps"},
               {"cc1 -fsanitize=address", "located whole"},
               {device + "-fgpu-rdc -emit-llvm-bc", "located"},
               {device + "--offload-new-driver -emit-llvm-bc -flto=full", "plain"},
               {"clang -cc1 -emit-llvm-bc -flto=full", "located whole"},
               {"ptxas --compile-only", "plain"},
               {"cicc -show-src", "located whole"},
               {"cc1 -ftest-coverage", "located whole side-files"},
               {"ptxas -v", "plain"},
               {"cc1 -v", "it has -v"},
               {"cc1 -fprofile-use=a.gcda", "it has -fprofile-use"},
               {"cc1 -fopt-info-all=report", "it has -fopt-info-all"},
               {"cc1 -fnew-in-the-next-release", "it has -fnew-in-the-next-release"},
               {"x86_64-linux-gnu-as -adhln=a.lst", "it has -adhln"},
               {"clang -cc1 -module-dependency-dir d", "it has -module-dependency-dir"},
               {"clang -cc1 -mllvm -print-after-all", "it has -print-after-all"},
               {"ld.lld -plugin-opt=save-temps", "it has save-temps"},
               {"f951 a.f", "it runs f951"}}) {
    CHECK_MESSAGE(described_traits(row.first) == row.second, row.first);
  }
}

TEST_CASE("clang's job list gives a part for each GPU, in two halves") {
  const auto plan = split_of(k_hip_job_list).value();
  REQUIRE(plan.parts.size() == 2);
  const compiler::Part& part = plan.parts[0];
  CHECK(part.gpu == "gfx90a:xnack-");
  CHECK(contains(part.steps[0].passes[0].command, "-E"));
  const compiler::Halves halves = part.halves.value();
  CHECK(contains(halves.to_bitcode, "-disable-llvm-passes"));
  CHECK(join(halves.to_code.commands[0], " ") ==
        Has{"-x ir " + halves.to_code.intermediates.at(0).string()});
  CHECK_FALSE(contains(halves.to_code.commands[0], "/c/hip.bc"));
  CHECK_FALSE(plan.parts[1].halves);  // it leaves the code to lld
  CHECK(plan.host.intermediates == std::vector<Path>{"/t/k-1.out", "/t/k-2.out"});
  CHECK(plan.host.commands.size() == 2);
  CHECK_FALSE(split_of(k_hip_job_list, false).value().parts[0].halves);
}

TEST_CASE("nvcc's job list gives a part for each PTX, with a step for each of its cubins") {
  const auto plan = split_of(k_cuda_job_list).value();
  REQUIRE(plan.parts.size() == 1);
  CHECK(plan.parts[0].gpu == "sm_80");
  REQUIRE(plan.parts[0].steps.size() == 3);
  CHECK(plan.parts[0].steps[0].intermediates == std::vector<Path>{"/t/k.module_id"});
  CHECK(plan.front.value().passes.at(0).text == "/t/k.cpp4.ii");
  CHECK(plan.host.intermediates == std::vector<Path>{"/t/k.ptx", "/t/k.stub.c", "/t/k.80.cubin",
                                                     "/t/k.86.cubin", "/t/k.cudafe1.cpp"});
}

TEST_CASE("relocatable HIP has a part for each GPU, and a host's pass that needs none of them") {
  const auto plan = split_of(k_relocatable_job_list).value();
  REQUIRE(plan.parts.size() == 1);
  CHECK(plan.parts[0].steps.at(0).outputs == std::vector<Path>{"/t/k-1.bc"});
  CHECK(plan.front.value().outputs == std::vector<Path>{"/t/k-2.o"});
  CHECK(plan.host.intermediates == std::vector<Path>{"/t/k-1.bc", "/t/k-2.o"});
  CHECK_FALSE(split_of(replace_all(k_relocatable_job_list, "-cuid=", "-other=")));
}

TEST_CASE("clang 23's job list gives each GPU a linker wrapper of its own") {
  CHECK(
      compiler::traits_of(compiler::parse_job_list(k_new_driver_job_list).value().jobs).can_split);
  const auto plan = split_of(k_new_driver_job_list).value();
  REQUIRE(plan.parts.size() == 2);
  CHECK(plan.parts[0].gpu == "gfx90a:xnack-");
  CHECK(plan.parts[1].gpu == "gfx1100");
  const compiler::Jobs& code = plan.parts[1].steps.at(1).commands;
  CHECK(join(code.at(0), " ") != Has{"gfx90a"});
  CHECK(join(code.at(1), " ") == "/c/clang-linker-wrapper --should-extract=gfx1100 "
                                 "--emit-fatbin-only -o /t/k-2.o.hipfb /t/k-2.o.out");
  CHECK(split_of(replace_all(k_new_driver_job_list, "--emit-fatbin-only", "-r"))
            .value()
            .parts[0]
            .gpu == "gfx90a");

  const std::string listing = " \"/c/clang\" -o /t/a.img\n \"/c/clang-offload-bundler\" -compress "
                              "-targets=host-x,hip-amdgcn--gfx1100,hip-amdgcn--gfx90a:xnack- "
                              "-input=/dev/null -input=/t/a.img -input=/t/b.img -output=/t/c\n";
  const compiler::Jobs jobs = compiler::bundling_jobs(listing, plan.bundles, "/t/k.hipfb");
  REQUIRE(jobs.size() == 3);
  CHECK(contains(jobs[0], "-input=/t/k-2.o.hipfb"));
  CHECK(join(jobs[2], " ")
            .ends_with("-input=/dev/null -input=/t/k-2.o.hipfb.co -input=/t/k-1.o.hipfb.co "
                       "-output=/t/k.hipfb"));
  for (const auto& [from, to] :
       TextMap{{"gfx1100", "gfx908"}, {"/t/a.img", "/t t/a.img"}, {"bundler", "other"}})
    CHECK(compiler::bundling_jobs(replace_all(listing, from, to), plan.bundles, "/t/k.hipfb")
              .empty());
}

TEST_CASE("a job list of another shape is not split, nor is a wrapper's") {
  for (const auto& [from, to] : TextMap{{"/c/lld", "/c/llvm-link"},
                                        {"\"k.o\"", "\"other.o\""},
                                        {"amdgcn-amd-amdhsa", "nvptx64"}})
    CHECK_FALSE(split_of(replace_all(k_hip_job_list, from, to)));
  for (const auto& [from, to] : TextMap{{"k.ptx", "k.ltoir"}, {"fatbinary", "nvlink"}})
    CHECK_FALSE(split_of(replace_all(k_cuda_job_list, from, to)));
  CHECK_FALSE(split_of(k_gcc_job_list));
  CHECK_FALSE(compiler::plan_split(
      {.list = compiler::parse_job_list(k_hip_job_list).value(), .is_wrapped = true}, {}, "/t",
      true));
}

TEST_CASE("a compile that stays whole has every pass preprocessed") {
  const Words gcc = passes_of(k_gcc_job_list, "mine gcc -O2 -MD -MF k.d -c k.cpp -o k.o");
  REQUIRE(gcc.size() == 1);
  CHECK(gcc[0].starts_with("mine gcc -O2 k.cpp -E "));
  CHECK(passes_of(k_hip_job_list, "hipcc -c k.cpp").size() == 3);
  const Words nvcc = passes_of(k_cuda_job_list, "nvcc -c k.cu");
  REQUIRE(nvcc.size() == 3);
  CHECK(nvcc[2] == Has{"crt/host_runtime.h"});
}

TEST_CASE("what several parts say is said once, with its explanation") {
  const std::string shared = "In file included from k.cpp:1:\na.h:1:2: warning: shared\n  int x;\n";
  const std::string own = "k.cpp:9:1: warning: own\n";
  const auto count = [](const char* gpu) {
    return format("1 warning generated when compiling for {}.\n", gpu);
  };
  CHECK(compiler::merge_messages({shared + count("a"), shared + count("b"), shared + own}) ==
        shared + count("a") + own);
}

}  // namespace gpubuild::test
