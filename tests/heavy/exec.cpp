// `gpubuild exec` around real builds, with nvcc and with hipcc.
#include "kernels.hpp"

namespace gpubuild::test {
namespace {

struct Vendor {
  std::string compiler;
  std::string source;
  std::string gpu;
  std::string other_gpu;
  std::string flag;  // takes the GPU from the variable that -a sets, in a shell
};

const Vendor k_vendors[] = {{"nvcc", "k.cu", "sm_80", "sm_90", "-arch=sm_${CUDAARCHS%-real}"},
                            {"hipcc", "k.hip", "gfx90a", "gfx908", "--offload-arch=$GPU_TARGETS"}};

struct Executed : RealCompilers {
  Executed() {
    for (const char* name : {"CC", "CXX"}) env.erase(name);
    write("h.c", "int h(void) { return 1; }\n");
  }

  // Builds twice: each of the two compiles is a hit the second time, and equals a plain one.
  void check_hits(const Vendor& vendor, const std::string& options) const {
    const auto summary = [&](const char* more) {
      return Json::parse(
          build(format("exec --json -a {} {} {} -- sh -e script", vendor.gpu, options, more)).out);
    };
    CHECK(summary("")["cache"]["misses"] == 2);
    const Json second = summary("--audit-cache");
    CHECK(second["cache"]["hits"] == 2);
    CHECK(second["cache"]["audited"] == 2);
    CHECK(contains(second["built_architectures"].get<Words>(), vendor.gpu));
  }
};

}  // namespace

TEST_CASE("exec caches a Makefile's kernels, and fails if they are for another GPU") {
  NEEDS("nvcc hipcc ccache");
  for (const Vendor& vendor : k_vendors) {
    CAPTURE(vendor.compiler);
    const Executed box;
    box.write("Makefile", format("all: k.o h.o\nk.o: {0}\n\t{1} $(GPU) -c {0} -o k.o\n",
                                 vendor.source, vendor.compiler));
    box.write("script", format("make -B -j GPU={}", vendor.flag));
    box.check_hits(vendor, "");

    // Its PTX would run on the later GPU, but is not what was asked for.
    box.write("script", format("CUDAARCHS=80 GPU_TARGETS=gfx90a; make -B GPU={}", vendor.flag));
    const std::string other = format("exec -a {} ", vendor.other_gpu);
    CHECK(box.refusal(other + "-- sh script", k_exit_failed) ==
          Has{"and not for " + vendor.other_gpu});
    box.build(other + "--no-target-check -- sh script");
  }
}

TEST_CASE("exec caches an Autotools build, whose tree also builds without it afterwards") {
  NEEDS("nvcc hipcc ccache autoreconf automake");
  for (const Vendor& vendor : k_vendors) {
    CAPTURE(vendor.compiler);
    const Executed box;
    box.write("configure.ac", format(R"(AC_INIT([p], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
AC_PROG_RANLIB
AC_CHECK_HEADERS([stdio.h absent.h])
AC_PATH_PROG([GPUCC], [{}])
AC_SUBST([GPU], [{}])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
)",
                                     vendor.compiler, vendor.flag));
    box.write("Makefile.am",
              format("noinst_LIBRARIES = libp.a\nlibp_a_SOURCES = h.c\nlibp_a_LIBADD = k.o\n"
                     "k.o: {0}\n\t$(GPUCC) $(GPU) -c $(srcdir)/{0} -o $@\n",
                     vendor.source));
    REQUIRE(box.shell("autoreconf -i").status == 0);
    box.write("script", "rm -rf out; mkdir out; cd out; ../configure; make -j");
    box.check_hits(vendor, "");
    CHECK(box.read("out/config.log") == Has{"HAVE_STDIO_H 1"});
    CHECK(box.read("out/config.log") != Has{"HAVE_ABSENT_H 1"});
    CHECK(box.shell("cd out && rm k.o && make").status == 0);
    CHECK(box.exists("out/k.o"));
  }
}

TEST_CASE("exec caches a pip install, which unpacks its sources anew each time") {
  NEEDS("nvcc hipcc ccache /usr/bin/pip3");
  for (const Vendor& vendor : k_vendors) {
    CAPTURE(vendor.compiler);
    const Executed box;
    box.write("p/setup.py", format(R"(import os, subprocess
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

class Build(build_ext):
    def run(self):
        subprocess.check_call("{} {} -o k.o -c " + os.path.abspath("{}"), shell=True)
        super().run()

setup(name="p", version="1", ext_modules=[Extension("p", ["h.c"])], cmdclass=dict(build_ext=Build))
)",
                                   vendor.compiler, vendor.flag, vendor.source));
    REQUIRE(box.shell(format("cp h.c {} p && tar czf p-1.tar.gz p", vendor.source)).status == 0);
    box.write("script", "rm -rf site; /usr/bin/pip3 install --no-index --no-build-isolation "
                        "--no-cache-dir --target site p-1.tar.gz");
    box.check_hits(vendor, "--portable-paths");
    CHECK(glob(box.path("site/p.*.so")).size() == 1);
  }
}

}  // namespace gpubuild::test
