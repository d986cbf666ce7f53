#include "sandbox.hpp"
#include "stand_ins.hpp"

namespace gpubuild::test {
namespace {

struct GpuMachine : Sandbox {
  GpuMachine() {
    project("both NONE", "if(FALSE)\nenable_language(HIP)\nenable_language(CUDA)\nendif()");
  }

  std::string detected() const { return join(plan("-a auto").architectures(), ";"); }
  std::string fault() const { return refusal("-a auto", k_exit_host); }
  void use_topology(const std::string& name) const {
    const Path topology = root / "sysroot/sys/class/kfd/kfd/topology";
    make_folder(topology);
    std::filesystem::copy(sample("kfd/" + name), topology,
                          std::filesystem::copy_options::recursive);
  }
};

}  // namespace

TEST_CASE_FIXTURE(GpuMachine,
                  "auto takes every distinct card, and not the processor's GPU beside them") {
  tool_printing("rocminfo", "rocminfo/two_dgpus.txt");
  CHECK(detected() == "gfx908:xnack-;gfx1100");
  tool_printing("rocminfo", "rocminfo/apu_then_dgpu.txt");
  CHECK(detected() == "gfx1100");
  CHECK(plan("-a native").err == Has{"leaving out the integrated GPU gfx1036"});
  CHECK(plan("-a auto,gfx1036").architectures() == Words{"gfx1036", "gfx1100"});
  env["HIP_VISIBLE_DEVICES"] = "0";
  CHECK(detected() == "gfx1036");
  CHECK(plan("-a auto").err == Has{"the only GPU found is the integrated gfx1036"});
  tool("nvidia-smi", "echo 8.9");
  CHECK(plan("-a auto").variable("CMAKE_CUDA_ARCHITECTURES") == "89-real");
}

TEST_CASE_FIXTURE(GpuMachine, "each fault has its own message") {
  CHECK(fault() == Has{"no tool that lists GPUs is installed\n  tried rocminfo: not found"});
  const std::tuple<const char*, const char*, int, const char*> rows[] = {
      {"rocminfo", "cpu_only.txt", 0, "this machine has no GPU"},
      {"rocminfo", "module_not_loaded.txt", 1, "modprobe amdgpu"},
      {"rocminfo", "permission_denied.txt", 1, "you lack permission"},
      {"rocminfo", "no_kfd_in_container.txt", 1, "--device=/dev/kfd"},
      {"rocminfo", "wsl_init_failed.txt", 1, "HSA_ENABLE_DXG_DETECTION=1"},
      {"amdgpu-arch", "no_device.stderr.txt", 1, "Failed to get device count"},
      {"nvidia-smi", "driver_not_running.txt", 9, "driver is not loaded or not working"},
      {"nvidia-smi", "driver_not_running.txt", 0, "driver is not loaded or not working"},
      {"nvidia-smi", "no_devices.txt", 6, "this machine has no GPU"},
      {"nvidia-smi", "old_driver.txt", 2, "update the NVIDIA driver"},
  };
  for (const auto& [name, file, status, message] : rows) {
    tool_printing(name, format("{}/{}", name, file), status);
    CHECK(fault() == Has{message});
    CHECK(Json::parse(build("detect --json").out)["gpus"].empty());
    remove_tree(root / "bin" / name);
  }
  CHECK_FALSE(exists("build"));
}

TEST_CASE_FIXTURE(GpuMachine, "a failed detection leaves the old build intact") {
  build("--backend cpu");
  const std::string before = stamp("build/release/CMakeCache.txt");
  refusal("-a auto --fresh", k_exit_host);
  CHECK(stamp("build/release/CMakeCache.txt") == before);
}

TEST_CASE_FIXTURE(GpuMachine, "the next probe answers when one fails") {
  tool_printing("rocminfo", "rocminfo/permission_denied.txt", 1);
  use_topology("mi250");
  CHECK(detected() == "gfx90a");
  CHECK(plan("-a auto").err == Has{"Permission denied"});
  tool_printing("amdgpu-arch", "amdgpu-arch/eight_same.txt");
  CHECK(detected() == "gfx942");
}

TEST_CASE_FIXTURE(GpuMachine, "an old NVIDIA driver is asked through the toolkit") {
  tool_printing("nvidia-smi", "nvidia-smi/old_driver.txt", 2);
  tool("__nvcc_device_query", "printf 75,80");
  CHECK(detected() == "sm_75;sm_80");
  tool_printing("nvidia-smi", "nvidia-smi/not_available.txt");
  CHECK(detected() == "sm_80");
  CHECK(plan("-a auto").err == Has{"without its architecture"});
}

TEST_CASE_FIXTURE(GpuMachine, "WSL is tried with its switch") {
  tool("rocminfo", format("[ \"$HSA_ENABLE_DXG_DETECTION\" = 1 ] && exec cat '{}'; exit 1",
                          sample("rocminfo/wsl.txt")));
  write("../sysroot/dev/dxg", "");
  CHECK(detected() == "gfx1100");
}

TEST_CASE_FIXTURE(GpuMachine, "the visibility variables count") {
  SUBCASE("AMD") {
    use_topology("apu_dgpu");
    env["ROCR_VISIBLE_DEVICES"] = "1,0";
    env["HIP_VISIBLE_DEVICES"] = "0";
    CHECK(detected() == "gfx1036");
    env["ROCR_VISIBLE_DEVICES"] = "";
    CHECK(fault() == Has{"unset ROCR_VISIBLE_DEVICES"});
  }
  SUBCASE("NVIDIA") {
    tool(
        "nvidia-smi",
        R"(case $1 in *uuid) printf '8.0, GPU-aa11\n9.0, GPU-bb22\n' ;; *) printf '8.0\n9.0\n' ;; esac)");
    const std::pair<const char*, const char*> rows[] = {
        {"1", "sm_90"}, {"1,0", "sm_90;sm_80"}, {"0,7,1", "sm_80"}, {"GPU-bb", "sm_90"}};
    for (const auto& [visible, expected] : rows) {
      env["CUDA_VISIBLE_DEVICES"] = visible;
      CHECK(detected() == expected);
    }
    env["CUDA_VISIBLE_DEVICES"] = "-1";
    CHECK(fault() == Has{"hides every GPU"});
  }
}

TEST_CASE_FIXTURE(GpuMachine, "a forgotten override is followed, and named") {
  use_topology("mi250");
  env["HSA_OVERRIDE_GFX_VERSION"] = "10.3.0";
  CHECK(detected() == "gfx1030");
  CHECK(plan("-a auto").err == Has{"HSA_OVERRIDE_GFX_VERSION=10.3.0 hides the real GPU (gfx90a)"});
  env["HSA_OVERRIDE_GFX_VERSION_2"] = "9.0.8";
  CHECK(detected() == "gfx1030;gfx908");
  env["HSA_OVERRIDE_GFX_VERSION"] = "gfx1100";
  CHECK(fault() == Has{"three decimal numbers"});
}

TEST_CASE_FIXTURE(GpuMachine, "a probe that hangs is given up") {
  tool("rocminfo", "sleep 600");
  env["GPUBUILD_PROBE_TIMEOUT"] = "1";
  CHECK(fault() == Has{"tried rocminfo: no answer in time"});
  for (const Path& answer : list_folder(root / "home/.cache/gpubuild/probes"))
    CHECK(read(answer.string()) != Has{" true\n"});
}

TEST_CASE_FIXTURE(GpuMachine, "a probe runs only when its answer is needed and not yet known") {
  env["ROCM_PATH"] = fake_rocm(*this, "rocm").string();
  tool("rocminfo", format("echo ran >>{}/calls; cat '{}'", root, sample("rocminfo/mi250.txt")));
  build("-a gfx906");
  CHECK_FALSE(exists("../calls"));
  build("-a auto");
  build("-a auto");
  CHECK(read("../calls") == "ran\n");
  write("../sysroot/proc/sys/kernel/random/boot_id", "after a reboot");
  build("-a auto");
  CHECK(read("../calls") == "ran\nran\n");
}

TEST_CASE_FIXTURE(GpuMachine, "a fault that has been mended is not remembered") {
  env["ROCM_PATH"] = fake_rocm(*this, "rocm").string();
  tool("rocminfo", format("cat {}/listing", root));
  fault();
  write("../listing", sample_text("rocminfo/mi250.txt"));
  CHECK(build("-a auto").out == Has{"gfx90a:xnack-"});
}

TEST_CASE_FIXTURE(GpuMachine, "a saved host plans like the host itself") {
  env["ROCM_PATH"] = fake_rocm(*this, "rocm").string();
  tool_printing("rocminfo", "rocminfo/apu_then_dgpu.txt");
  const std::string saved = build("detect --json").out;
  const Json host = Json::parse(saved);
  CHECK(host["os"]["id"] == "debian");
  CHECK(host["cores"] == 8);
  CHECK(host["gpus"][0] ==
        Json{{"vendor", "amd"}, {"architecture", "gfx1036"}, {"integrated", true}});
  const Json expected = plan("-a all").json["steps"];

  write("../host.json", saved);
  remove_tree(root / "rocm");
  set_host(1, 1);
  CHECK(plan("-a all --host-file ../host.json").json["steps"] == expected);
  write("../host.json", R"({"os": {"family": "linux"}, "cores": "8"})");
  CHECK(refusal("--dry-run --host-file ../host.json") == Has{"\"cores\" must be"});
}

}  // namespace gpubuild::test
