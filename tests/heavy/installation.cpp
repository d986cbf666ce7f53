#include "gpubuild/base/os/system.hpp"
#include "manual.hpp"

namespace gpubuild::test {
namespace {

// gpubuild's packages, made by the manual's commands in a clone that is then removed.
struct Installed : Sandbox {
  Installed() {
    use_real_tools();
    // Unoptimised, it builds in half the time.
    write("../home/.config/gpubuild/config.toml", "[cmake]\nCMAKE_CXX_FLAGS_RELEASE = '-O0'");
    output_of(format(R"(mkdir ../origin; cd ../origin; git init -q
tar -C '{0}' --exclude=build --exclude=.git -c . | tar -x --no-same-owner
git add .; git -c user.name=test -c user.email=test@localhost commit -qm all
git clone -q "file://$PWD" ../clone; cd ../clone
{1}
mkdir ../packages; mv build/release/*.deb build/release/*.rpm build/release/*.tar.gz ../packages
cd ..; rm -rf clone origin basics/gpubuild
mkdir -p system/var/lib/dpkg/updates; touch system/var/lib/dpkg/status
dpkg --root="$PWD/system" --log=/dev/null --force-not-root -i packages/*.deb)",
                     source_file(""), join(commands_in(source_file("docs/install.md")), "\n")));
    env["PATH"] = format("{}/system/usr/bin:{}", root, env["PATH"]);
  }

  std::string output_of(const std::string& script) const {
    const Result result = shell("set -e\n" + script);
    REQUIRE_MESSAGE(result.status == 0, script, "\n", result.all());
    return result.out;
  }

  void check_contents() const {
    for (const char* lister :
         {"dpkg -c *.deb", "rpm -qlp *.rpm", "tar tzf *.tar.gz", "find ~/.local"}) {
      const std::string files = output_of(format("cd ../packages; {}", lister));
      for (const char* file :
           {"bin/gpubuild\n", "man1/gpubuild.1", "completions/gpubuild\n", "/_gpubuild\n",
            "/gpubuild.fish\n", "doc/gpubuild/docs/presets.md\n"}) {
        CHECK(files == Has{file});
      }
    }
    CHECK(output_of("rpm -qlp ../packages/*.rpm") != Has{"/usr/share/zsh\n"});
  }

  // A root folder that holds nothing else is the most foreign of distributions.
  void check_that_it_needs_no_library() const {
    CHECK(output_of(R"(mkdir ../empty; tar -C ../empty --strip-components=1 -xf ../packages/*.tar.gz
unshare --map-root-user --root=../empty /bin/gpubuild presets)") == Has{"rocblas"});
  }

  void check_that_a_plain_user_can_build() const {
    copy_example();
    // The home folder is then not that user's to write to.
    const char* become =
        os::needs_sudo()
            ? ""
            : "chown -R 65534 . ../tmp; setpriv --reuid=65534 --regid=65534 --clear-groups";
    output_of(format("{} gpubuild -a gfx90a -c --ninja --install --prefix out", become));
    CHECK(output_of("gpubuild verify") == Has{"holds gfx90a"});
    CHECK(real_path(path("build/release/.gpubuild/cmake/gpubuild")).string() ==
          Has{"system/usr/bin/gpubuild"});
    CHECK(exists("out/include/tinyblas/tinyblas.hpp"));
  }

  void check_that_it_builds_a_stack() const {
    CHECK(
        output_of(format("mkdir ../stack; cd ../stack; tar -C '{}' --exclude=build -c . | tar -x\n"
                         "gpubuild -a gfx90a --ninja",
                         source_file("examples/stack"))) == Has{"built for: gfx90a"});
  }

  void check_the_shells_files() {
    env["SHARE"] = (root / "system/usr/share").string();
    const Result page = shell("MANWIDTH=200 man --warnings -M $SHARE/man gpubuild");
    CHECK(page.out == Has{"-a, --architecture LIST"});
    CHECK(page.err.empty());
    CHECK(output_of(R"(bash -c '. $SHARE/bash-completion/completions/gpubuild
COMP_WORDS=(gpubuild --no_d); COMP_CWORD=1; _gpubuild gpubuild; echo $COMPREPLY')") ==
          "--no_double\n");
    CHECK(
        output_of(
            R"(zsh -fc 'fpath=($SHARE/zsh/vendor-completions $fpath); autoload compinit; compinit -uD
compadd() { print -- $3 }; words=(gpubuild --no_d); CURRENT=2; $_comps[gpubuild]')") ==
        "--no_double\n");
    CHECK(output_of(R"(XDG_DATA_DIRS=$SHARE fish -c 'complete -C "gpubuild --no_d"')") ==
          "--no_double\n");
  }
};

}  // namespace

TEST_CASE("gpubuild packages itself, and works from each package") {
  NEEDS("git dpkg rpm rpmbuild hipcc unshare setpriv man bash zsh fish");
  Installed box;
  box.check_contents();
  box.check_that_it_needs_no_library();
  box.check_that_a_plain_user_can_build();
  box.check_that_it_builds_a_stack();
  box.check_the_shells_files();
}

}  // namespace gpubuild::test
