// `gpubuild exec` with the host's compiler and stand-ins. tests/heavy/exec.cpp has the GPU
// compilers.
#include "simulated.hpp"
#include "stand_ins.hpp"

namespace gpubuild::test {
namespace {

struct Makefile : Sandbox {
  Makefile() {
    if (const Path ccache = os::find_program("ccache", os::environment()); !ccache.empty())
      std::filesystem::create_symlink(ccache, root / "bin/ccache");
    write("m.c", "#include <stdio.h>\nint main(void) { printf(\"%s\", __FILE__); }\n");
    write("Makefile", "p: m.o\n\t$(CC) m.o -o p\n");
  }

  // "hits misses", of a build from nothing.
  std::string cache_of(const std::string& arguments) const {
    for (const char* made : {"m.o", "p"}) remove_tree(path(made));
    const Json cache = Json::parse(build("exec --json " + arguments).out)["cache"];
    return format("{} {}", cache["hits"].get<int>(), cache["misses"].get<int>());
  }
};

}  // namespace

TEST_CASE_FIXTURE(Makefile, "exec caches a compile however the build finds its compiler") {
  NEEDS("ccache");
  const Path compiler = root / "basics/cc";
  SUBCASE("on PATH") {}
  SUBCASE("in a variable, with options") {
    env["CC"] = format("{} -O1", compiler);
  }
  SUBCASE("behind the user's ccache") {
    env["CC"] = "ccache cc";
  }
  SUBCASE("a wrapper with a name of its own") {
    tool("wrapcc", "exec cc \"$@\"");
    env["CC"] = "wrapcc";
  }
  SUBCASE("below a toolkit") {
    make_folder(root / "rocm/llvm/bin");
    std::filesystem::create_symlink(compiler, root / "rocm/llvm/bin/gcc");
    env["ROCM_PATH"] = (root / "rocm").string();
    write("Makefile", "CC = $(ROCM_PATH)/llvm/bin/gcc\n" + read("Makefile"));
  }
  CHECK(cache_of("-- make") == "0 1");
  CHECK(cache_of("--audit-cache -- make") == "1 0");
  CHECK(run({path("p").string()}).out == "m.c");
  CHECK(build("why m.c").out == Has{"taken from the cache"});
  CHECK(read(std::string(trim(build("report").out))) == Has{"m.o"});
  CHECK_FALSE(exists("build"));
}

TEST_CASE_FIXTURE(Makefile, "exec says so if it saw no compile, and counts no probe") {
  NEEDS("ccache");
  CHECK(cache_of(format("-- make CC={}/basics/cc", root)) == "0 1");
  write("Makefile", format("CC = {}/basics/cc\n{}", root, read("Makefile")));
  CHECK(build("exec -- make -B").err == Has{"no compile was seen"});
  write("conftest.c", "int main(void) {}");
  CHECK(cache_of("-- cc -c conftest.c") == "0 0");
  write("meson-private/tmp/testfile.c", "int main(void) {}");
  CHECK(cache_of("-- sh -c 'cd meson-private/tmp && cc -c testfile.c'") == "0 0");
}

TEST_CASE_FIXTURE(Sandbox, "exec checks the GPU code that the host's compiler puts into objects") {
  env["PATH"] += format(":{}/bin", fake_cuda(*this, "cuda"));
  // A fat binary with one image for sm_90, as nvcc hands it to the host's compiler.
  const std::string source = R"(asm(".section .nv_fatbin, \"a\"\n"
  ".long 0xba55ed50\n.short 1, 16\n.quad 72\n"
  ".short 2, 0x101\n.long 64\n.quad 8\n.long 0, 0, 0, 90\n.zero 40\n.text");)";
  for (const char* file : {"k.c", "crt/link.stub"}) write(file, source);
  CHECK(refusal("exec -a sm_80 -- cc -c k.c", k_exit_failed) == Has{"and not for sm_80"});
  CHECK(build("exec -a sm_90 -- cc -c k.c").err != Has{"warning"});
  for (const char* options : {"-a sm_80,sm_90", "-a sm_80 --no-target-check"})
    CHECK(build(format("exec {} -- cc -c k.c", options)).err ==
          Has{"warning: the command compiled for sm_90, and not for sm_80"});
  CHECK(build("exec -a sm_80 -- cc -c -x c ./crt/link.stub -o stub.o").err ==
        Has{"no GPU code was seen, so nothing shows that the command built for sm_80"});
}

TEST_CASE_FIXTURE(Makefile, "exec names the outputs that a mirror's path has got into") {
  make_folder(root / "kit");
  env["CUDA_HOME"] = (root / "kit").string();
  write("script", R"(echo "char kit[] = \"$CUDA_HOME\";" >k.c; cc -c k.c
cc -g -c m.c -DKIT=$CUDA_HOME; exit 5)");
  const std::string told = refusal("exec -- sh script", 5);
  CHECK(told == Has{format("has got into {}, and works only", path("k.o"))});
}

TEST_CASE_FIXTURE(Makefile, "exec mirrors each variable that the manual names") {
  make_folder(root / "kit");
  const Words compilers = split("CC CXX NVCC CUDACXX HIPCC HIPCXX PYTORCH_NVCC");
  const Words toolkits =
      split("CUDA_HOME CUDA_PATH CUDA_ROOT CUDA_DIR ROCM_PATH ROCM_HOME ROCM_DIR HIP_PATH");
  for (const std::string& name : compilers) env[name] = (root / "basics/cc").string();
  for (const std::string& name : toolkits) env[name] = (root / "kit").string();
  const std::string seen = "\n" + build("exec -- env").out;
  for (const std::string& name : with(compilers, toolkits))
    CHECK(seen == Has{format("\n{}={}/home/.cache/gpubuild/mirrors/", name, root)});
}

TEST_CASE_FIXTURE(Makefile,
                  "exec shares a remote cache, and fails an audit that finds a difference") {
  NEEDS("ccache");
  // It adds an option that no key can know of.
  tool("wrapcc", R"(case " $* " in *" -### "* | *" -E "*) exec cc "$@" ;; esac
exec cc "$@" $(cat $HOME/more))");
  write("../home/more", "");
  env["CC"] = "wrapcc";
  const std::string arguments = format("--remote-cache {}/remote -- wrapcc -c m.c -o m.o", root);
  CHECK(cache_of(arguments) == "0 1");
  remove_tree(root / "home/.cache");
  CHECK(cache_of(arguments) == "1 0");
  write("../home/more", "-Dmain=other");
  remove_tree(path("m.o"));
  CHECK(refusal("exec --audit-cache " + arguments, k_exit_failed) == Has{"differ"});
}

TEST_CASE_FIXTURE(Sandbox, "exec takes its targets from --profile, --ci_gfx and --slice-of") {
  env["PATH"] += format(":{}/bin", fake_cuda(*this, "cuda"));
  write("gpubuild.toml", "[profiles.two.defaults]\narchitecture = 'sm_80,sm_90'");
  const auto seen = [&](const char* options) {
    return build(format("exec {} -- sh -c 'echo $CUDAARCHS; cat $GPUBUILD_CONTEXT'", options)).out;
  };
  CHECK(seen("--profile two").starts_with("80-real;90-real\n"));
  CHECK(seen("--profile two --ci_gfx sm_90").starts_with("90-real\n"));
  CHECK(seen("--ci_gfx sm_75").starts_with("75-real\n"));
  const std::string slice = seen("-a sm_80 --slice-of sm_80,sm_90");
  CHECK(slice.starts_with("80-real\n"));
  CHECK(slice == Has{R"("slice_of":["800","900"])"});
}

TEST_CASE_FIXTURE(Makefile, "under exec a compiler answers as it does without") {
  write("broken.c", "#error no");
  for (const char* command : {"cc --version", "cc -E m.c", "cc -c broken.c", "cc absent.o",
                              "echo 'int x;' | cc -xc -c - -o x.o"}) {
    CAPTURE(command);
    const Result plain = shell(command);
    write("script", format("({}) 2>errors", command));
    const Result ours = gpubuild("exec -- sh script");
    CHECK(ours.status == plain.status);
    CHECK(ours.out == plain.out);
    CHECK(read("errors") == plain.err);
  }
}

TEST_CASE_FIXTURE(Makefile, "no compiler sees a mirror, and a recorded one outlives gpubuild") {
  tool("../kit/bin/gcc", "echo \"$* $CUDA_HOME ${CCACHE_DISABLE-on}\"");
  env["CUDA_HOME"] = (root / "kit").string();
  REQUIRE(shell("cp " GPUBUILD_BINARY " ../gpubuild").status == 0);
  write("script", "$CUDA_HOME/bin/gcc -I$CUDA_HOME/include; command -v cc >recorded");
  CHECK(shell("../gpubuild exec -- sh script").out ==
        format("-I{0}/kit/include {0}/kit on\n", root));
  remove_tree(root / "gpubuild");
  CHECK(read("recorded") == Has{"/mirrors/"});
  CHECK(shell("$(cat recorded) m.c -o p && ./p").out == "m.c");

  write("script", "touch $CUDA_HOME/bin/installed");
  CHECK(refusal("exec -- sh script", k_exit_failed) == Has{"bin/installed was written into"});
}

TEST_CASE_FIXTURE(Makefile, "exec hits in a copy that has a new temporary name each time") {
  NEEDS("ccache");
  write("script", R"(for old in $TMPDIR/pip-*; do rm -rf $old; done
copy=$TMPDIR/pip-install-$$/p_$(printf %032x $$); mkdir -p $copy; cp m.c $copy; cd $copy
cc -g -c $copy/m.c && cc m.o -o $OLDPWD/p)");
  CHECK(cache_of("--portable-paths -- sh script") == "0 1");
  CHECK(cache_of("--portable-paths -- sh script") == "1 0");
  CHECK(run({path("p").string()}).out == "./m.c");
  const std::string from_above = format("--src_path {} --portable-paths -- sh script", root);
  cache_of(from_above);
  CHECK(cache_of(from_above) == "1 0");
  CHECK(cache_of("-- sh script") == "0 1");
  CHECK(cache_of("-- sh script") == "0 1");
  CHECK(run({path("p").string()}).out == Has{"/pip-install-"});
}

TEST_CASE_FIXTURE(Simulated, "one budget holds for make -j, and for a gpubuild inside exec") {
  files({{"a.c", "150 0"}, {"b.c", "150 0"}, {"c.c", "150 0"}, {"d.c", "150 0"}});
  env["CC"] = GPUBUILD_STAND_IN;
  write("Makefile", "all: a.o b.o c.o d.o\n%.o: %.c\n\t$(CC) -c $< -o $@\n");
  for (const char* command :
       {"make -B -j", "gpubuild exec -j4 -- make -B -j", "gpubuild --ninja -j4"}) {
    CAPTURE(command);
    CHECK(build(format("exec -j2 -- {}", command)).err != Has{"no compile was seen"});
    Words log = events();
    std::erase_if(log, [](const std::string& event) { return event.size() != 4; });
    CHECK(log.size() == 8);
    CHECK(most_at_once(log) <= 2);
  }
  CHECK(read("build/release/CMakeCache.txt") != Has{"/mirrors/"});
  CHECK(read("../home/.cache/gpubuild/history/project-cpu-exec.tsv") == Has{"a.o"});
}

TEST_CASE_FIXTURE(Sandbox, "exec gives -a to the command, with the toolkit that can build it") {
  const Path old = fake_cuda(*this, "old", "11.5", "sm_70 sm_80");
  const Path current = fake_cuda(*this, "current");
  env["PATH"] += format(":{}/bin:{}/bin", old, current);
  write("script",
        "echo \"$CUDAARCHS|$TORCH_CUDA_ARCH_LIST\"; nvcc --version; $CUDA_HOME/bin/nvcc --version");
  const std::string told = build("exec -a sm_80,sm_90 -- sh script").out;
  CHECK(told.starts_with("80-real;90-real|8.0 9.0\n"));
  CHECK(told != Has{"11.5"});
  CHECK(build("exec -- sh -c 'echo ${CUDAARCHS-unset}'").out == "unset\n");
  CHECK(refusal("exec -a all-major -- true") == Has{"cannot make a list of GPUs"});
  CHECK(refusal("exec -a auto -- true", k_exit_host) == Has{"no "});
}

TEST_CASE_FIXTURE(Sandbox, "input, output, status and signals are the command's under exec") {
  CHECK(shell("echo in | gpubuild exec -- cat").out == "in\n");
  CHECK(gpubuild("exec -- sh -c 'exit 42'").status == 42);
  CHECK(gpubuild("exec -- sh -c 'kill -USR1 $$'").status == shell("kill -USR1 $$").status);
  CHECK(refusal("exec -- absent", 127) == Has{"no program absent"});
  CHECK(refusal("exec --ninja -- true") ==
        Has{"--ninja is for builds that gpubuild runs with CMake"});
  CHECK(refusal("exec") == Has{"takes a command after --"});

  // A shell's background job would ignore Ctrl-C, so the command sends it to its own parent.
  write("script", "trap 'echo caught; exit 7' INT; kill -INT $PPID; while :; do sleep 0.01; done");
  const Result interrupted = gpubuild("exec -- sh -c 'sleep 0.2; . ./script'");
  CHECK(interrupted.status == 7);
  CHECK(interrupted.out == "caught\n");
}

TEST_CASE_FIXTURE(Sandbox, "no compile outlives Ctrl-C or a kill -9 of exec") {
  NEEDS("setsid");
  tool("gcc", "touch $HOME/started; sleep 20; touch $HOME/survived");
  for (const char* name : {"a.c", "b.c"}) write(name, "");
  write("Makefile", "CC = gcc\nall: a.o b.o\n");
  // The terminal signals the whole group.
  for (const char* signal : {"-INT -", "-KILL "}) {
    CAPTURE(signal);
    remove_tree(root / "home/started");
    write("script", format("(until [ -e $HOME/started ]; do sleep 0.01; done; kill {}$$) &\n"
                           "exec gpubuild exec -j1 --cache off -- make -j 3>&1 >/dev/null",
                           signal));
    // The pipe closes when the last process that could write to it has ended.
    shell(format("{} sh script | cat", os::find_program("setsid", os::environment())));
    CHECK_FALSE(exists("../home/survived"));
    CHECK(exists("../home/started"));
  }
}

}  // namespace gpubuild::test
