#include "gpubuild/base/os/system.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

struct Installable : Sandbox {
  Installable() {
    project("my_lib VERSION 1.2 LANGUAGES C", R"(add_library(p p.c)
install(TARGETS p)
install(DIRECTORY data DESTINATION share)
if(EXTRA)
  install(FILES p.c DESTINATION extra/deep)
endif()
if(BUILD_TESTING)
  enable_testing()
  add_test(NAME one COMMAND sh -c "! test -e ${CMAKE_SOURCE_DIR}/broken")
endif())");
    write("p.c", "int p;");
    write("data/a.txt", "a");
  }

  void distribution(const std::string& release) const {
    write("../sysroot/etc/os-release", release);
  }
  // Without the sudo that another user than root gets.
  std::string command_of(const std::string& step, const std::string& arguments) const {
    return replace_all(join(plan(arguments).argv(step), " "), "sudo -n ", "");
  }
};

}  // namespace

TEST_CASE_FIXTURE(Installable,
                  "dependencies: only what is missing, by this distribution's manager") {
  write("gpubuild.toml", R"([packages]
debian = ["have", "lack"]
fedora = ["lack-devel"]
suse = ["lack-suse"]
windows = ["lack"]
[options.clients]
packages = { debian = "for-clients" })");
  tool("dpkg-query", "case $3 in have) echo install ok installed ;; *) exit 1 ;; esac");
  CHECK(command_of("dependencies", "-d -c") ==
        "apt-get install -y --no-install-recommends lack for-clients");
  CHECK((plan("-d").argv("dependencies")[0] == "sudo") == os::needs_sudo());
  CHECK(plan("-d --install_invoked").steps() == Words{"configure", "build"});
  const std::pair<const char*, const char*> rows[] = {
      {"ID=rocky\nID_LIKE='rhel fedora'\nVERSION_ID=9.3", "dnf install -y lack-devel"},
      {"ID=centos\nVERSION_ID=7", "yum install -y lack-devel"},
      {"ID=sles", "zypper --non-interactive install lack-suse"}};
  for (const auto& [release, command] : rows) {
    distribution(release);
    CHECK(command_of("dependencies", "-d") == command);
  }
  write("../host.json",
        R"({"os": {"family": "windows"}, "cores": 4, "memory_bytes": 17179869184})");
  CHECK(command_of("dependencies", "-d --host-file ../host.json") ==
        "vcpkg install --triplet=x64-windows lack");
  distribution("ID=gentoo");
  CHECK(build("-d").err == Has{"on debian: have lack"});

  write("gpubuild.toml", "[packages]\ndebian = ['-oAPT::Foo=bar']");
  CHECK(refusal("-d") == Has{"not a package's name"});
}

TEST_CASE_FIXTURE(Installable,
                  "dependencies: the build goes on with the tool that was just installed") {
  std::filesystem::rename(root / "basics/ninja", root / "ninja");
  tool("sudo", "shift; exec \"$@\"");
  tool("apt-get", format("cat; mv {0}/ninja {0}/basics", root));
  CHECK(build("-d --ninja").out == Has{"install -y --no-install-recommends ninja-build"});
  CHECK(exists("build/release/libp.a"));
}

TEST_CASE_FIXTURE(Installable, "--cmake_install fetches a CMake only if this one is too old") {
  CHECK(plan("--cmake_install").steps() == Words{"configure", "build"});
  const Path real = os::find_program("cmake", os::environment());
  tool("cmake", "echo cmake version 3.10.2");
  CHECK(refusal("", k_exit_host) == Has{"--cmake_install"});
  CHECK(command_of("dependencies", "--cmake_install") == Has{"python3 -m pip install"});
  tool("micromamba", format("mkdir -p $5/bin; ln -s {} $5/bin", real));
  build("--cmake_install");
  CHECK(plan().argv("configure")[0] == path("build/deps/cmake/bin/cmake").string());
}

TEST_CASE_FIXTURE(Installable, "--test writes a JUnit file, and a failure stops the run") {
  build("--test");
  CHECK(read("build/release/test-results.xml") == Has{"name=\"one\""});
  write("broken", "");
  refusal("--test -i --prefix out", k_exit_failed);
  CHECK_FALSE(exists("out"));

  tool("build/release/staging/client", "test \"$1\" = 'a b'");
  write("gpubuild.toml", "[build]\ntests = [\"staging/client 'a b'\"]");
  build("--test");
  CHECK(read("build/release/test-results.xml") == Has{"name=\"client a b\""});
}

TEST_CASE_FIXTURE(
    Installable,
    "install says where, and removes only its own files that are no longer installed") {
  for (const std::string prefix : {"build/release/out", "elsewhere"}) {
    CHECK(build("-i --cmake-darg EXTRA=1 --prefix " + prefix).out ==
          Has{"installed in: " + path(prefix).string()});
    write(prefix + "/mine.txt", "");
    build("-i --prefix " + prefix);
    CHECK_FALSE(exists(prefix + "/extra"));
    CHECK(exists(prefix + "/mine.txt"));
  }
  env["DESTDIR"] = "staged";
  CHECK(build("-i").out == Has{"installed in: " + path("staged/usr/local").string()});
  CHECK(exists("staged/usr/local/lib/libp.a"));
}

TEST_CASE_FIXTURE(
    Installable,
    "a prefix that cannot be written, or a missing packager, is reported before the build") {
  CHECK(refusal("-i --prefix p.c/out", k_exit_host) == Has{"cannot install into"});
  CHECK(refusal("--package=rpm", k_exit_host) == Has{"rpmbuild is not installed"});
  CHECK(refusal("--package=dbe") == Has{"did you mean 'deb'?"});
  CHECK_FALSE(exists("build"));
  CHECK(plan("--package").argv("package")[2] == "DEB");
  distribution("ID=fedora");
  CHECK(plan("--package").argv("package")[2] == "RPM");
  CHECK(command_of("system-install", "--system-install") == Has{"rpm dnf install -y"});
}

TEST_CASE_FIXTURE(Installable, "packages are made without a CPack set-up, and never half") {
  const std::string package = "build/release/my-lib-1.2-Linux.tar.gz";
  build("--package=tgz");
  const Json manifest = Json::parse(read("build/release/manifest.json"));
  CHECK(manifest["options"]["CMAKE_BUILD_TYPE"] == "Release");
  CHECK(manifest["compilers"].contains("C"));
  CHECK(shell("cd build/release && cmake -E sha256sum *.tar.gz").out ==
        read("build/release/SHA256SUMS"));

  CHECK(build("--package=tgz").out == Has{"package: " + path(package).string()});
  write("data/b.txt", "new");
  build("--package=tgz");
  CHECK(shell("cmake -E tar tf " + package).out == Has{"share/data/b.txt"});

  const std::string second = stamp(package);
  write("CMakeLists.txt", read("CMakeLists.txt") + "install(CODE \"message(FATAL_ERROR no)\")");
  refusal("--package=tgz", k_exit_failed);
  CHECK(stamp(package) == second);
}

TEST_CASE_FIXTURE(Installable, "two builds with one SOURCE_DATE_EPOCH give the same tarball") {
  env["SOURCE_DATE_EPOCH"] = "1700000000";
  make_folder(path("data/empty"));
  for (const char* name : {"z", "b", "k"}) write(format("data/{}", name), name);
  build("--package=tgz --build_dir one");
  write("data/a.txt", "a");
  build("--package=tgz --build_dir two");
  CHECK(digest(read("one/release/my-lib-1.2-Linux.tar.gz")) ==
        digest(read("two/release/my-lib-1.2-Linux.tar.gz")));
  CHECK(shell("cmake -E tar tf one/release/*.gz | sed -n 's|.*data/||p' | tr '\\n' ' '").out ==
        " a.txt b empty/ k z ");
}

TEST_CASE_FIXTURE(Installable,
                  "--system-install hands over this run's package, and names what it lacks") {
  tool("sudo", "shift; exec \"$@\"");
  tool("apt-get", format("echo \"$@\" >{}/call", root));
  write("CMakeLists.txt", read("CMakeLists.txt") + "file(TOUCH ${CMAKE_BINARY_DIR}/older.deb)");
  build("--system-install");
  CHECK(read("../call").ends_with(
      format("-downgrades {}\n", path("build/release/my-lib-1.2-Linux.deb"))));
  tool("apt-get", "echo ' my-lib : Depends: rocm-core but it is not installable'; exit 100");
  CHECK(refusal("--system-install", k_exit_failed) ==
        Has{"depend on rocm-core, which this host cannot supply"});
}

TEST_CASE_FIXTURE(Installable, "--cleanup keeps the products, and the next build is right") {
  CHECK(build("--ninja --cleanup --package=zip").out == Has{"freed "});
  CHECK_FALSE(exists("build/release/CMakeFiles/p.dir/p.c.o"));
  CHECK(exists("build/release/libp.a"));
  CHECK(exists("build/release/my-lib-1.2-Linux.zip"));
  write("p.c", "int after_cleanup;");
  build("--ninja");
  CHECK(has_text(read("build/release/libp.a"), "after_cleanup"));
}

}  // namespace gpubuild::test
