#include "gpubuild/model/gpu/target.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"
#include "gpubuild/model/host/toolchain.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

gpu::Targets targets(const std::string& text) {
  gpu::Targets found = gpu::parse_target_spec(text).targets;
  gpu::check_combination(found);
  return found;
}

std::string for_cmake(const std::string& text) {
  return join(gpu::cmake_names(targets(text)), ";");
}

}  // namespace

TEST_CASE("every spelling gives the clean list") {
  const std::pair<const char*, const char*> rows[] = {
      {"gfx90a, gfx942", "gfx90a;gfx942"},
      {" GFX90A;gfx90a; ", "gfx90a"},
      {"gfx90a:xnack+:sramecc-", "gfx90a:sramecc-:xnack+"},
      {"gfx90a:xnack- gfx90a:xnack+", "gfx90a:xnack-;gfx90a:xnack+"},
      {"fiji", "gfx803"},
      {"gfx110X-all", "gfx1100;gfx1101;gfx1102;gfx1103"},
      {"gfx110x-dgpu", "gfx1100;gfx1101;gfx1102"},
      {"dcgpu-all", "gfx908;gfx90a;gfx942;gfx950;gfx1250"},
      {"gfx94X:xnack+", "gfx942:xnack+"},
      {"MI300X,mi250", "gfx942;gfx90a"},
      {"AMD Radeon RX 7900 XTX", "gfx1100"},
      {"rdna4", "gfx1200;gfx1201"},
      {"gfx11-generic;gfx1100;gfx9-4-generic:xnack-",
       "gfx11-generic;gfx1100;gfx9-4-generic:xnack-"},
      {"gfx1399;gfx1250-strict", "gfx1399;gfx1250-strict"},
      {"80", "80"},
      {"8.0+PTX", "80"},
      {"80-real sm_86 8.9 h100", "80-real;86-real;89-real;90-real"},
      {"80-virtual,compute_90", "80-virtual;90-virtual"},
      {"sm_80;compute_80", "80"},
      {"SM_90A;10.0f;12.0a+ptx", "90a-real;100f-real;120a"},
      {"ampere", "80-real;86-real"},
      {"Ampere+PTX", "80-real;86"},
      {"RTX 4090", "89-real"},
      {"sm_130", "130-real"},
      {"amdgcnspirv,gfx942", "amdgcnspirv;gfx942"},
      {"RX 7700 XT, W7900, Radeon RX 7600 XT", "gfx1101;gfx1100;gfx1102"},
      {"AMD Radeon AI PRO R9700 Radeon PRO W6800 Radeon Pro VII", "gfx1201;gfx1030;gfx906"},
      {"RTX 4070 Ti H800 GeForce RTX 2080 SUPER", "89-real;90-real;75-real"},
      {"NVIDIA RTX 6000 Ada Generation, Quadro RTX 6000, RTX A6000", "89-real;75-real;86-real"},
      {"NVIDIA A100-SXM4-80GB, NVIDIA H100 80GB HBM3", "80-real;90-real"},
      {"NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "120-real"},
      {"GeForce RTX 4090+PTX", "89"},
      {"sm_100a sm_100f compute_100 sm_103", "100a-real;100f-real;100-virtual;103-real"},
      {"sm_100 compute_100f", "100-real;100f-virtual"},
  };
  for (const auto& [typed, clean] : rows) CHECK(for_cmake(typed) == clean);
}

TEST_CASE("a wrong list is refused with its cause") {
  const std::pair<const char*, const char*> rows[] = {
      {"gfx9O8", "did you mean 'gfx908'"},
      {"gfx90", "unknown architecture"},
      {"gfx11000", "did you mean 'gfx1100'"},
      {"mi30x", "did you mean"},
      {" ; ", "empty"},
      {"gfx90a;gfx90a:xnack-", "conflicts"},
      {"gfx90a:xnack+;gfx90a:sramecc+:xnack-", "conflicts"},
      {"gfx1030:xnack-", "did you mean 'gfx1030'"},
      {"gfx900:sramecc+", "no 'sramecc' feature"},
      {"gfx90a:xnack", "with a sign"},
      {"gfx90a:xnack+:xnack-", "once"},
      {"gfx90a:xnak+", "did you mean 'xnack'"},
      {"sm_80a", "did you mean 'sm_80'"},
      {"sm_100,sm_100f", "'sm_100' conflicts with 'sm_100f'"},
      {"120f;120", "'sm_120' conflicts with 'sm_120f'"},
      {"amdgcnspirv:xnack+", "no 'xnack' feature"},
      {"RX 9990 XT", "'RX 9990 XT'"},
      {"gfx90a AMD Radeon RX 290 gfx942", "'AMD Radeon RX 290'"},
      {"mi300x RTX 7000 Ada h100", "'RTX 7000 Ada'"},
      {"GeForce RTX 4070 Ultra", "'GeForce RTX 4070 Ultra'"},
      {"mi250 mi30x mi100", "'mi30x'"},
      {"sm_9", "unknown architecture"},
      {"gfx90a;sm_80", "different vendors"},
      {"all;gfx90a", "cannot be combined"},
  };
  for (const auto& row : rows) CHECK(error_of([&] { targets(row.first); }) == Has{row.second});
}

TEST_CASE("a filter matches by processor and keeps the features") {
  const auto select = [](const char* list, const char* filter) {
    return join(gpu::target_names(
                    gpu::select_targets(targets(list), gpu::parse_target_spec(filter).targets)),
                ";");
  };
  CHECK(select("gfx90a:xnack-;gfx942", "gfx90a;gfx942") == "gfx90a:xnack-;gfx942");
  CHECK(select("gfx90a:xnack-;gfx90a:xnack+;gfx942", "gfx90a") == "gfx90a:xnack-;gfx90a:xnack+");
  CHECK(select("gfx90a:xnack-;gfx90a:xnack+", "gfx90a:xnack+") == "gfx90a:xnack+");
  CHECK(select("gfx90a", "gfx90a:xnack+") == "gfx90a");
  CHECK(select("gfx11-generic;gfx942", "gfx1101") == "gfx11-generic");
  CHECK(select("amdgcnspirv;gfx942", "gfx1101") == "amdgcnspirv");
  CHECK(select("80;90a-real", "sm_80") == "sm_80;compute_80");
  CHECK(select("gfx942", "gfx1030").empty());
}

TEST_CASE("SPIR-V is left for the compiler to judge") {
  host::Toolchain rocm;
  rocm.targets = {"gfx942"};
  CHECK(rocm.can_build(targets("amdgcnspirv").at(0)));
  CHECK_FALSE(rocm.can_build(targets("gfx950").at(0)));
}

TEST_CASE("the table refers only to processors that it has") {
  for (const auto* groups : {&gpu::table().families, &gpu::table().generations}) {
    for (const gpu::Group& group : *groups) {
      for (const std::string& name : group.processors) CHECK(gpu::find_processor(name) != nullptr);
      CHECK(targets(group.name).size() == group.processors.size());
    }
  }
  for (const gpu::Processor& processor : gpu::table().processors) {
    for (const std::string& name : processor.other_names)
      CHECK(targets(name).at(0).processor == processor.name);
  }
}

TEST_CASE("a GPU runs its own code, an older one of its generation, and older PTX") {
  const auto runs = [](const char* gpu, const char* code) {
    return can_run(gpu::parse_target_names({gpu})[0], gpu::parse_target_names({code}));
  };
  for (const char* code : {"sm_89", "sm_80", "compute_75"}) CHECK(runs("sm_89", code));
  for (const char* code : {"sm_75", "sm_90", "compute_90", "gfx90a"})
    CHECK_FALSE(runs("sm_89", code));
  CHECK_FALSE(runs("sm_100", "compute_90a"));
  CHECK(runs("gfx1101", "gfx11-generic"));
  CHECK_FALSE(runs("gfx1101", "gfx1100"));
}

}  // namespace gpubuild::test
