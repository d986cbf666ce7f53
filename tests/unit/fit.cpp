// The search for a project's switches, against a stand-in for CMake.
#include "gpubuild/configure/project/fit.hpp"

#include "gpubuild/model/gpu/target_spec.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

struct Pretended : Sandbox {
  project::Request request{
      .project = "p",
      .source_dir = dir,
      .requested = {"cuda", true, false, gpu::parse_target_spec("sm_86").targets},
      .toolchain = {.backend = host::Backend::cuda}};
  cmake::Cache defaults;
  // Fills in the answer from the cache's values.
  std::function<void(const TextMap&, project::ConfigureResult&)> body;
  Words runs;  // the adjustments that each configure had
  std::string said;

  void option(const std::string& name, const char* value = "OFF") {
    defaults.push_back({{name, "BOOL", value}});
  }

  void compile(project::ConfigureResult& answer, const char* file, const std::string& list,
               bool is_in_library = true) const {
    const gpu::Targets targets = gpu::parse_target_spec(list).targets;
    answer.compiles.push_back({targets[0].vendor, {targets}, {dir / file}, dir, is_in_library});
  }

  project::ConfigureResult configure(const project::Findings& findings) {
    project::ConfigureResult answer{.request = request, .cache = defaults};
    Words settings;
    for (const project::Adjustment& adjustment : findings.adjustments) {
      const auto value = value_for(adjustment, request.requested);
      if (!value) continue;
      settings.push_back(adjustment.name + "=" + *value);
      if (auto* entry = find_named(answer.cache, adjustment.name)) entry->value = *value;
    }
    runs.push_back(join(settings, " "));
    TextMap values;
    for (const cmake::CacheEntry& entry : answer.cache) values[entry.name] = entry.value;
    body(values, answer);
    return answer;
  }

  project::Fitted fit(const project::Findings& findings = {}) {
    runs.clear();
    return project::fit_project(findings,
                                {[&](const auto& tried) { return configure(tried); },
                                 [&](const Notice& notice) { said += notice.text + "\n"; }});
  }

  std::string objection() {
    const auto error = fit().objection;
    return error ? format("{} / {}", error->what(), error->hint()) : "";
  }

  void gpu_code_needs(const Words& names) {
    body = [this, names](const TextMap& values, project::ConfigureResult& answer) {
      if (!find_where(names, [&](const auto& name) { return lookup(values, name) != "ON"; }))
        compile(answer, "k.cu", "sm_86");
    };
  }
};

}  // namespace

TEST_CASE_FIXTURE(Pretended,
                  "a switch is confirmed, kept, and forgotten when the project drops it") {
  option("USE_CUDA");
  option("P_CUDA_FAST_MATH");
  gpu_code_needs({"USE_CUDA"});
  const project::Findings findings = fit().findings;
  CHECK(runs == Words{"", "USE_CUDA=ON"});
  CHECK(said == "setting USE_CUDA=ON, the project's switch for CUDA code\n");
  fit(findings);
  CHECK(runs == Words{"USE_CUDA=ON"});

  defaults.clear();
  option("WITH_CUDA");
  gpu_code_needs({"WITH_CUDA"});
  CHECK(names_of(fit(findings).findings.adjustments) == Words{"WITH_CUDA"});
}

TEST_CASE_FIXTURE(Pretended, "nothing is turned on unless a GPU is asked for") {
  option("USE_CUDA");
  gpu_code_needs({"USE_CUDA"});
  request.requested = {"cuda"};
  CHECK_FALSE(fit().objection);
  CHECK(runs == Words{""});
  CHECK(said == Has{"USE_CUDA is off; with -a"});
}

TEST_CASE_FIXTURE(Pretended, "a vendor's switch and a general one add up") {
  option("P_ENABLE_GPU");
  option("P_ENABLE_CUDA");
  gpu_code_needs({"P_ENABLE_GPU", "P_ENABLE_CUDA"});
  CHECK_FALSE(fit().objection);
  CHECK(runs.back() == "P_ENABLE_CUDA=ON P_ENABLE_GPU=ON");
}

TEST_CASE_FIXTURE(Pretended, "a switch that brings no GPU code is turned off again") {
  option("P_ENABLE_GPU");
  gpu_code_needs({"NEVER"});
  CHECK(fit().findings.adjustments.empty());
  CHECK(runs == Words{"", "P_ENABLE_GPU=ON", ""});
}

TEST_CASE_FIXTURE(Pretended,
                  "a switch with another prefix is tried, unless the project's own is on") {
  defaults.push_back({{"CMAKE_CUDA_FLAGS", "STRING"}});
  option("KERNELLIB_CUDA");
  gpu_code_needs({"KERNELLIB_CUDA"});
  fit();
  CHECK(runs.back() == "KERNELLIB_CUDA=ON");
  option("USE_CUDA", "ON");
  fit();
  CHECK(runs == Words{""});
}

TEST_CASE_FIXTURE(Pretended, "of two names for one vendor, the language's is tried first") {
  option("P_ENABLE_NVIDIA");
  option("P_ENABLE_CUDA");
  gpu_code_needs({"P_ENABLE_CUDA"});
  CHECK_FALSE(fit().objection);
  CHECK(runs == Words{"", "P_ENABLE_CUDA=ON"});
  gpu_code_needs({"P_ENABLE_NVIDIA"});
  CHECK_FALSE(fit().objection);
  CHECK(runs.back() == Has{"P_ENABLE_NVIDIA=ON"});
}

TEST_CASE_FIXTURE(Pretended, "a tie and a conflict are named, and nothing is turned on") {
  option("USE_CUDA");
  gpu_code_needs({"USE_CUDA"});
  SUBCASE("tie") {
    option("P_WITH_CUDA");
    CHECK(objection() == Has{"USE_CUDA and P_WITH_CUDA fit equally"});
  }
  SUBCASE("conflict") {
    option("OTHER_CUDA");
    request.fixed["USE_CUDA"] = "gpubuild.toml:3";
    CHECK(objection() == Has{"no CUDA code, because gpubuild.toml:3 sets USE_CUDA=OFF"});
    request.gpu_is_only_default = true;
    CHECK(objection() == "");
  }
  CHECK(runs == Words{""});
}

TEST_CASE_FIXTURE(Pretended, "a project that does not configure without a backend") {
  option("P_WITH_CUDA");
  std::string message = "choose at least one backend";
  body = [&](const TextMap& values, project::ConfigureResult& answer) {
    if (values.at("P_WITH_CUDA") == "ON") return compile(answer, "k.cu", "sm_86");
    answer.failure = failure(message);
  };
  CHECK_FALSE(fit().objection);
  CHECK(runs == Words{"", "P_WITH_CUDA=ON"});
  message = "at /home/cuda/gpu/CMakeLists.txt:3: no Boost";
  CHECK(error_of([&] { fit(); }) == Has{"no Boost"});
  CHECK(runs == Words{""});
}

TEST_CASE_FIXTURE(Pretended, "a project whose default vendor is not installed gets the other") {
  defaults.push_back({{"P_BACKEND", "STRING", "HIP"}, "HIP or CUDA"});
  body = [this](const TextMap& values, project::ConfigureResult& answer) {
    if (lookup(values, "P_BACKEND") == "CUDA") return compile(answer, "k.cu", "sm_86");
    answer.failure = failure("No CMAKE_HIP_COMPILER could be found.");
  };
  CHECK_FALSE(fit().objection);
  CHECK(runs == Words{"", "P_BACKEND=CUDA"});
}

TEST_CASE_FIXTURE(Pretended, "signs of GPU code that is not built stop all but a wrapper") {
  auto kind = cmake::BuildTarget::Kind::library;
  body = [&](const TextMap&, project::ConfigureResult& answer) {
    answer.reply.targets.push_back({.kind = kind});
    answer.reply.targets[0].groups.push_back({.sources = {dir / "h.cpp"}});
  };
  for (const char* file : {"tests/t.cu", "third_party/x/k.cu", "cmake/probe.cu", "src/k_test.cu"})
    write(file, "");
  write("stray.cu", "");
  project("p NONE", "add_library(t t.cu k.cu probe.cu k_test.cu)");
  CHECK(objection() == "");
  std::string sign;
  SUBCASE("a switch for the other vendor alone") {
    option("P_WITH_HIP");
    sign = "a switch for HIP code (P_WITH_HIP) and none for CUDA";
  }
  SUBCASE("a source") {
    write("src/fast/k.cu", "");
    write("src/CMakeLists.txt", "add_library(k fast/k.cu)");
    sign = "GPU code, such as src/fast/k.cu";
  }
  CHECK(objection() == Has{sign});

  // Only the binaries show what a custom command has made.
  kind = cmake::BuildTarget::Kind::utility;
  CHECK(objection() == "");
  CHECK(fit().doubt);
  defaults.push_back({{"CUDAToolkit_BIN_DIR", "PATH", "/cuda/bin"}});
  CHECK_FALSE(fit().doubt);
}

TEST_CASE_FIXTURE(Pretended, "a backend that is chosen by a number gets this vendor's") {
  defaults.push_back({{"P_BACKEND", "STRING", "0"}, "0 - Vulkan, 1 - CUDA, 2 - HIP"});
  body = [this](const TextMap& values, project::ConfigureResult& answer) {
    if (values.at("P_BACKEND") == "1") return compile(answer, "k.cu", "sm_86");
    answer.failure = failure("Could NOT find Vulkan");
  };
  CHECK_FALSE(fit().objection);
  CHECK(runs == Words{"", "P_BACKEND=1"});
}

TEST_CASE_FIXTURE(Pretended, "a dependency that decides on the GPU is named") {
  defaults.push_back({{"Kokkos_DIR", "PATH", "/k"}, "containing a CMake configuration file"});
  gpu_code_needs({"NEVER"});
  CHECK(objection() == Has{"no CUDA code / the GPU is that of Kokkos in /k"});
  body = [&](const TextMap&, project::ConfigureResult& answer) {
    compile(answer, "k.cpp", "sm_90");
  };
  CHECK(objection() == Has{"not for sm_86 / the GPU is that of Kokkos in /k"});
}

TEST_CASE_FIXTURE(Pretended, "GPU code in the tests does not hide the library's switch") {
  option("P_USE_CUDA");
  body = [&](const TextMap& values, project::ConfigureResult& answer) {
    compile(answer, "test.cu", "sm_86", false);
    if (values.at("P_USE_CUDA") == "ON") compile(answer, "k.cu", "sm_86");
  };
  CHECK(names_of(fit().findings.adjustments) == Words{"P_USE_CUDA"});
}

TEST_CASE_FIXTURE(Pretended, "an option that only sounds like the GPU's is left as it is") {
  request.requested = {"hip", true, false, gpu::parse_target_spec("gfx90a").targets};
  request.toolchain.backend = host::Backend::hip;
  defaults.push_back({{"P_MODE", "STRING", "fast"}, "How the GPU or the CPU rounds"});
  option("P_USE_GPU");
  body = [&](const TextMap& values, project::ConfigureResult& answer) {
    if (values.at("P_USE_GPU") == "ON") compile(answer, "k.hip", "gfx90a");
  };
  for (const char* value : {"OFF", "ON"}) {
    defaults.resize(2);
    option("P_USE_AMD", value);
    CHECK(names_of(fit().findings.adjustments) == Words{"P_USE_GPU"});
  }
}

TEST_CASE_FIXTURE(Pretended, "machine code for an earlier GPU of the generation goes on") {
  std::string list = "70;80";
  body = [&](const TextMap&, project::ConfigureResult& answer) { compile(answer, "k.cu", list); };
  CHECK(fit().has_other_list);
  CHECK(objection() == "");
  CHECK(said == Has{"that runs on the requested GPUs"});
  for (const char* other : {"75", "sm_89", "compute_80"}) {
    list = other;
    CHECK(objection() == Has{"not for sm_86"});
  }
}

TEST_CASE_FIXTURE(Pretended, "a project that takes a product's name gets one for the GPU") {
  defaults.push_back({{"WITH_GPU", "STRING", "V100"}, "", {"V100", "A100", "H100", "Mi250"}});
  body = [&](const TextMap& values, project::ConfigureResult& answer) {
    compile(answer, "k.cu", values.at("WITH_GPU"));
  };
  for (const auto& [target, product] : TextMap{{"sm_90", "H100"}, {"sm_86", "A100"}}) {
    request.requested.targets = gpu::parse_target_spec(target).targets;
    CHECK(objection() == "");
    CHECK(runs.back() == "WITH_GPU=" + product);
  }
  request.requested.targets = gpu::parse_target_spec("sm_75,sm_100").targets;
  CHECK(objection() == Has{"the GPU that WITH_GPU names, one of V100, A100, H100, Mi250"});
}

TEST_CASE_FIXTURE(Pretended, "a switch for tests that appears with the GPU's is found too") {
  option("USE_CUDA");
  request.requested.tests = true;
  body = [&](const TextMap& values, project::ConfigureResult& answer) {
    if (values.at("USE_CUDA") == "OFF") return;
    compile(answer, "k.cu", "sm_86");
    answer.tests = has_text(runs.back(), "P_TESTS=ON") ? 1 : 0;
    answer.cache.push_back({{"P_TESTS", "BOOL", answer.tests == 1 ? "ON" : "OFF"}});
  };
  fit();
  CHECK(runs.back() == "USE_CUDA=ON P_TESTS=ON");
}

TEST_CASE_FIXTURE(Pretended, "the other vendor's code is not what was asked for") {
  body = [&](const TextMap&, project::ConfigureResult& answer) {
    compile(answer, "k.hip", "gfx90a");
  };
  CHECK(objection() == Has{"no CUDA code, only HIP code"});
}

TEST_CASE_FIXTURE(Pretended, "a project that does not configure without its GPU's switch") {
  option("P_ENABLE_CUDA");
  option("P_ARCH_AMPERE86");
  body = [&](const TextMap& values, project::ConfigureResult& answer) {
    if (values.at("P_ENABLE_CUDA") == "OFF") return;
    if (values.at("P_ARCH_AMPERE86") == "ON") return compile(answer, "k.cpp", "86");
    answer.failure = failure("no GPU architecture is enabled");
  };
  CHECK_FALSE(fit().objection);
  CHECK(runs.back() == "P_ENABLE_CUDA=ON P_ARCH_AMPERE86=ON");
  request.requested.targets = gpu::parse_target_spec("sm_90").targets;
  CHECK(error_of([&] { fit(); }) == Has{"is enabled\n  gpubuild had set P_ENABLE_CUDA=ON"});
}

TEST_CASE_FIXTURE(Pretended, "spellings are tried in turn where a variable does not show its own") {
  defaults.push_back({{"P_CUDA_ARCH", "STRING", "Auto"}});
  body = [&](const TextMap& values, project::ConfigureResult& answer) {
    const std::string& list = values.at("P_CUDA_ARCH");
    compile(answer, "k.cu", has_text(list, ".") ? list : "75;90");
  };
  CHECK_FALSE(fit().objection);
  CHECK(runs == Words{"", "P_CUDA_ARCH=86", "P_CUDA_ARCH=8.6"});
  request.fixed["P_CUDA_ARCH"] = "--cmake-darg";
  CHECK(objection() == Has{"not for sm_86 / --cmake-darg sets P_CUDA_ARCH"});
}

TEST_CASE_FIXTURE(Pretended,
                  "a few pinned files are a warning, and a wrong library or majority stops") {
  request.requested.targets = gpu::parse_target_spec("sm_80,sm_90").targets;
  const auto with = [&](const char* library, const char* first, const char* second) {
    said.clear();
    body = [&](const TextMap&, project::ConfigureResult& answer) {
      compile(answer, "library.cu", library);
      compile(answer, "first.cu", first, false);
      compile(answer, "second.cu", second, false);
    };
    return objection();
  };
  CHECK(with("80;90a", "sm_80,sm_90", "sm_80,sm_90") == "");
  CHECK(said == "");
  CHECK(with("sm_80", "sm_80,sm_90", "sm_80,sm_90") == "");
  CHECK(said == "the project compiles library.cu for sm_80, not for sm_90\n");
  CHECK(with("sm_75", "sm_80,sm_90", "sm_80,sm_90") ==
        Has{"library.cu would be compiled for sm_75"});
  CHECK(with("sm_80", "sm_80", "sm_80") == Has{"not for sm_90"});
  CHECK(with("sm_80,sm_86,sm_90", "sm_80,sm_86,sm_90", "sm_80,sm_90") == "");
  CHECK(said == Has{"not for sm_80 sm_90 alone; that runs"});
}

}  // namespace gpubuild::test
