// gpubuild's packages beside plain CPack's.
#include "versions.hpp"

namespace gpubuild::test {
namespace {

constexpr std::string_view k_installs = R"cmake(add_library(k SHARED k.c)
set_target_properties(k PROPERTIES VERSION 1.2 SOVERSION 1)
add_executable(tool m.c)
target_link_libraries(tool k)
set_target_properties(tool PROPERTIES INSTALL_RPATH "$ORIGIN/../lib;${CMAKE_SOURCE_DIR}/data;${CMAKE_BINARY_DIR}")
install(TARGETS k COMPONENT Runtime)
install(TARGETS tool COMPONENT Tools)
install(FILES k.c DESTINATION share COMPONENT Tools PERMISSIONS OWNER_READ GROUP_WRITE SETUID)
install(DIRECTORY data DESTINATION share COMPONENT Tools DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
set(CPACK_PACKAGE_CONTACT nobody)
)cmake";

// Sets all that gpubuild would fill in, part of it only when CPack runs.
constexpr std::string_view k_own_settings = R"cmake(set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_RPM_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS base)
set(CPACK_RPM_PACKAGE_REQUIRES base)
set(CPACK_DEBIAN_PACKAGE_EPOCH 2)
set(CPACK_DEBIAN_PACKAGE_RELEASE 7)
set(CPACK_RPM_PACKAGE_EPOCH 2)
set(CPACK_RPM_Runtime_PACKAGE_NAME libk)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_THREADS 1)
set(CPACK_PACKAGE_CHECKSUM SHA512)
set(CPACK_PACKAGE_DIRECTORY ${CMAKE_BINARY_DIR}/dist)
file(WRITE ${CMAKE_BINARY_DIR}/late.cmake [[
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _binary_payload w1.gzdio")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/add.cmake)]])
file(WRITE ${CMAKE_BINARY_DIR}/add.cmake [[
file(GLOB folder ${CPACK_TEMPORARY_DIRECTORY}/share ${CPACK_TEMPORARY_DIRECTORY}/Tools/usr/share)
file(WRITE ${folder}/threads-${CPACK_THREADS} "")]])
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_BINARY_DIR}/late.cmake)
)cmake";

// A line for each file with its mode, for each control field, and for each RPATH.
constexpr std::string_view k_describe = R"sh(cd build/release
for file in $(find . -name '_CPack*' -prune -o -name '*-Linux*' -type f -print | sort); do
  rm -rf ../x; mkdir ../x
  case $file in
  *.deb) ar t $file; dpkg-deb -f $file; dpkg-deb -c $file | awk '{print $1, $2, $6, $8}'; dpkg-deb -x $file ../x ;;
  *.rpm) rpm -qp $file --qf '%{NAME} %{EPOCH}:%{VERSION}-%{RELEASE} %{ARCH}\nPayload: %{PAYLOADCOMPRESSOR}\n[%{FILEMODES:perms} %{FILENAMES} %{FILEDIGESTS}\n]'
    rpm -qp $file --requires --provides --conflicts | grep -v rpmlib ;;
  *.tar.gz) tar -tvf $file | awk '{print $1, $6, $8}' | sort; tar -xf $file -C ../x ;;
  *.sha512) (cd $(dirname $file) && sha512sum -c $(basename $file)) ;;
  esac 2>&1 | sed "s|^|$file: |"
  (cd ../x; find . -type f | sort | xargs -r md5sum; find . -name tool | xargs -r objdump -p | grep PATH)
done
find . -name '*-Linux*' -type f -delete)sh";

struct Packaged : Sandbox {
  Packaged() {
    use_real_tools();
    write("k.c", "int k(void) { return 0; }");
    write("m.c", "int k(void);\nint main(void) { return k(); }");
    write("data/table", "1");
  }

  Words packages_in_manifest() const {
    Words names;
    for (const Json manifest = Json::parse(read("build/release/manifest.json"));
         const Json& package : manifest["packages"])
      names.push_back(package["file"]);
    CHECK(shell("cd build/release && sha256sum -c SHA256SUMS | sed 's/: OK$//'").out ==
          join(names, "\n") + "\n");
    return names;
  }
};

// The lines that only the first has.
Words only_in(const std::string& text, const std::string& other) {
  Words own = split(text, "\n");
  const Words others = split(other, "\n");
  std::erase_if(own, [&](const std::string& line) { return contains(others, line); });
  return own;
}

}  // namespace

TEST_CASE("a package differs from plain CPack's only as the manual states") {
  NEEDS("dpkg rpmbuild " + k_other_cmakes);
  for (const std::string& cmake : split(k_other_cmakes)) {
    for (const bool sets_all : {false, true}) {
      CAPTURE(cmake);
      CAPTURE(sets_all);
      Packaged box;
      use_cmake(box, cmake);
      box.env["SOURCE_DATE_EPOCH"] = "1700000000";
      box.project("p VERSION 1.2 LANGUAGES C",
                  format("{}{}include(CPack)", k_installs, sets_all ? k_own_settings : ""));
      box.build("--ninja --package=deb,rpm,tgz");
      CHECK(box.packages_in_manifest().size() == (sets_all ? 5 : 3));
      const std::string ours = box.shell(std::string(k_describe)).out;
      REQUIRE(box.shell("cd build/release && cpack -G 'DEB;RPM;TGZ'").status == 0);
      const std::string plain = box.shell(std::string(k_describe)).out;
      REQUIRE(plain == Has{"$ORIGIN/../lib:"});
      REQUIRE(plain == Has{sets_all ? "share/threads-1" : "Payload: "});

      // Dependencies and compression, where the project states none.
      Words differences = with(only_in(ours, plain), only_in(plain, ours));
      std::erase_if(differences, [&](const std::string& line) {
        return !sets_all && (has_text(line, ": Depends: libc6") || has_text(line, ": Payload: ") ||
                             has_text(line, ": data.tar.") || has_text(line, ": control.tar."));
      });
      CHECK(differences == Words());
    }
  }
}

TEST_CASE_FIXTURE(Packaged, "relations name a component as the project does, with its epoch") {
  NEEDS("dpkg rpmbuild");
  project("p VERSION 1.2 LANGUAGES C", std::string(k_installs) + R"(
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_RPM_COMPONENT_INSTALL ON)
set(CPACK_RPM_Runtime_PACKAGE_NAME libk)
set(CPACK_RPM_MAIN_COMPONENT tools)
set(CPACK_RPM_PACKAGE_EPOCH 3)
set(CPACK_DEBIAN_PACKAGE_EPOCH 2)
set(CPACK_DEBIAN_PACKAGE_RELEASE 7)
set(CPACK_PACKAGE_CHECKSUM MD5)
include(CPack))");
  build("--ninja --package=deb,rpm --package-suffix a");
  CHECK(packages_in_manifest().size() == 4);
  CHECK(shell("cd build/release && md5sum -c *.md5 | grep -c -- '-a\\..*OK'").out == "4\n");
  const std::string control = shell("dpkg-deb -f build/release/*Tools*.deb").out;
  CHECK(control == Has{"Depends: p-runtime-a (>= 2:1.2), libc6"});
  CHECK(control == Has{"Provides: p-tools (= 2:1.2-7)"});
  CHECK(shell("rpm -qp --qf '%{NAME}\\n' build/release/*.rpm | sort").out == "libk-a\np-a\n");
  CHECK(shell("rpm -qpR build/release/*.rpm").out == Has{"libk-a >= 3:1.2"});
  CHECK(shell("rpm -qp --provides build/release/*Runtime*.rpm").out == Has{"libk.so.1()"});
}

TEST_CASE_FIXTURE(Packaged, "a user's CPack settings hold in a project without CPack") {
  NEEDS("dpkg");
  project("p DESCRIPTION [[a \"b\" ]=] $ENV{HOME} \\ @c@]] LANGUAGES C", std::string(k_installs));
  build("--ninja --package=deb -D CPACK_PACKAGE_NAME=other -D CPACK_PACKAGE_VERSION_MAJOR=7 "
        "-D CPACK_DEBIAN_COMPRESSION_TYPE=xz -D CPACK_DEB_COMPONENT_INSTALL=ON "
        "-D CPACK_DEBIAN_PACKAGE_HOMEPAGE=https://me:madeup-4711@localhost");
  CHECK(packages_in_manifest() == Words{"other-7-Linux-Runtime.deb", "other-7-Linux-Tools.deb"});
  const std::string control =
      shell("cd build/release; ar t *Tools.deb; dpkg-deb -f *Tools.deb").out;
  for (const char* part : {"data.tar.xz", "Maintainer: nobody", "me:madeup-4711@",
                           "Description: a \"b\" ]=] $ENV{HOME} \\ @c@"})
    CHECK(control == Has{part});
  CHECK(shell("grep -rl --exclude='*.deb' madeup build").out.empty());
}

TEST_CASE_FIXTURE(Packaged, "this run's packages are current, and stand apart from earlier ones") {
  NEEDS("dpkg");
  write("late.cmake", "set(CPACK_PACKAGE_FILE_NAME p-$ENV{RELEASE})\n"
                      "set(CPACK_OUTPUT_FILE_PREFIX $ENV{WHERE})");
  project("p NONE", R"(set(CPACK_INSTALLED_DIRECTORIES ${CMAKE_SOURCE_DIR}/../added share)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_SOURCE_DIR}/late.cmake)
include(CPack))");
  const auto package = [&](const char* release, const char* kinds) {
    env["RELEASE"] = release;
    return build(format("--package={}", kinds)).out;
  };
  for (const char* text : {"old", "new"}) {
    write("../added/table", text);
    package("1", "deb,tgz");
    CHECK(shell("tar -xOf build/release/p-1.tar.gz").out == text);
  }
  CHECK(package("2", "deb") == Has{"not in the manifest: p-1.tar.gz"});
  CHECK(packages_in_manifest() == Words{"p-2.deb"});
  CHECK(shell("cd build/release; echo *.deb .gpubuild/aside/*").out ==
        "p-2.deb .gpubuild/aside/p-1.deb\n");

  env["WHERE"] = (root / "dist").string();
  CHECK(package("3", "tgz") == Has{format("package: {}/dist/p-3.tar.gz", root)});
  CHECK_FALSE(exists("build/release/p-1.tar.gz"));
  CHECK(package("4", "tgz") == Has{"p-2.deb, ../../../dist/p-3.tar.gz"});
  CHECK(packages_in_manifest() == Words{"../../../dist/p-4.tar.gz"});
  CHECK(exists("../dist/p-3.tar.gz"));
}

}  // namespace gpubuild::test
