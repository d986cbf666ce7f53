#include "gpubuild/base/os/system.hpp"
#include "servers.hpp"

namespace gpubuild::test {
namespace {

// One node, with its munge, on the loopback address.
struct Cluster : Sandbox {
  std::optional<Server> munge;
  std::optional<Server> controller;
  std::optional<Server> node;

  void start() {
    use_real_tools();
    copy_example();
    make_folder(root / "store");
    const std::string user(trim(shell("id -un").out));
    env["SLURM_CONF"] = (root / "slurm.conf").string();
    write(env["SLURM_CONF"], format(R"(ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={1}
SlurmdPort={2}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={3}
SlurmdUser={3}
AuthInfo=socket={0}/munge.sock
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/ctld.pid
SlurmdPidFile={0}/d.pid
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=p Nodes=ALL Default=YES
)",
                                    root, free_port(), free_port(), user));
    munge.emplace(*this,
                  format("mungekey -c -k {0}/key; munged -F -f --key-file={0}/key "
                         "--socket={0}/munge.sock --pid-file={0}/munge.pid --seed-file={0}/seed",
                         root),
                  "test -e ../munge.sock");
    controller.emplace(*this, "slurmctld -D -c", "scontrol ping | grep -q UP");
    node.emplace(*this, "slurmd -D -N localhost", "sinfo -h | grep -q idle");
  }
};

const std::string k_needs = "ccache hipcc nvcc slurmctld slurmd sbatch munged";
const std::string k_distributed =
    "--ninja -a sm_80 --distribute slurm --tasks 2 --remote-cache ../store ";

}  // namespace

TEST_CASE_FIXTURE(Cluster, "array tasks do every GPU compile") {
  NEEDS(k_needs);
  start();
  CHECK(refusal(k_distributed + "--partition none", k_exit_host) ==
        Has{"Slurm did not take the job"});
  const std::string output = build(k_distributed + "--partition p --sbatch-arg '--time 10'").out;
  CHECK(output == Has{"the cluster delivered 5 of 5"});
  CHECK(output == Has{"cache: 5 hits, 0 misses"});
  build("verify");
  CHECK(read("../home/.cache/gpubuild/history/tinyblas-cuda-release.tsv") == Has{"gemm.cpp.o"});

  CHECK(build(k_distributed + "-a gfx90a --build_dir hip").out == Has{"cache: 5 hits, 0 misses"});
  CHECK(build("verify --build_dir hip").out == Has{"holds gfx90a"});
}

TEST_CASE_FIXTURE(Cluster, "a file's GPUs are shared out, and sbatch gets the user's options") {
  NEEDS(k_needs);
  start();
  project("k CUDA", "add_library(k k.cu)");
  remove_tree(path("gpubuild.toml"));
  write("k.cu", "__global__ void k(int* x) { *x = 1; }");
  const std::string output =
      build(k_distributed + "-a sm_80,sm_90 --sbatch-arg=--mem-per-cpu=1G --sbatch-arg "
                            "--profile=none -D CMAKE_CUDA_FLAGS=-DA_TOKEN=madeup-4711")
          .out;
  CHECK(shell("grep -rl madeup build/release/.gpubuild").out.empty());
  CHECK(output == Has{"submitting 2 compiles"});
  CHECK(output == Has{"cache: 1 hit, 0 misses"});
  CHECK(read("../home/.cache/gpubuild/history/k-cuda-release.tsv") == Has{"k.cu.o [sm_90]"});
}

TEST_CASE_FIXTURE(Cluster, "nodes that cannot see gpubuild are named as the cause") {
  NEEDS(k_needs);
  start();
  // It is there for the local launchers, and gone by the time that the tasks start.
  std::filesystem::copy_file(GPUBUILD_BINARY, root / "bin/gpubuild");
  tool("sbatch",
       format("rm {}/bin/gpubuild; exec {} \"$@\"", root, os::find_program("sbatch", env)));
  const Result result = shell("gpubuild " + k_distributed);
  CHECK(result.status == k_exit_host);
  CHECK(result.err == Has{"Slurm's nodes cannot see"});
}

TEST_CASE_FIXTURE(Cluster, "what a killed task did not deliver is compiled locally") {
  NEEDS(k_needs);
  start();
  const Result result = shell(format(
      R"sh(gpubuild {} & until [ -e build/release/.gpubuild/slurm/task-0.log ]; do sleep 0.02; done
scancel --signal=KILL --full "$(squeue -h -o %F | head -1)_0"; wait $!)sh",
      k_distributed));
  CHECK_MESSAGE(result.status == 0, result.all());
  CHECK(result.err == Has{"did not come back from the cluster"});
  build("verify");
}

TEST_CASE_FIXTURE(Cluster, "an interruption cancels the jobs") {
  NEEDS(k_needs);
  start();
  const Result result = shell(format("gpubuild {} --sbatch-arg --hold & until squeue -h | grep -q "
                                     "PD; do sleep 0.1; done; kill -INT $!; wait $!",
                                     k_distributed));
  CHECK(result.status == 130);
  CHECK(shell("squeue -h").out.empty());
}

}  // namespace gpubuild::test
