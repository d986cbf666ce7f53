// Seeded secrets through a whole pipeline: the build job, the carried tree, and the test job.
#include "gpubuild/base/shell_words.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

// Names each file below the folders that holds one of the marks, as it is or as its reader sees it.
constexpr std::string_view k_finder =
    R"py(import html, json, os, subprocess, sys, tarfile, urllib.parse
import xml.etree.ElementTree as tree
def readings(file):
    raw = open(file, 'rb').read().decode('utf-8', 'replace')
    yield from (raw, html.unescape(raw), urllib.parse.unquote(raw))
    if file.endswith('.json') and raw:
        yield json.dumps(json.loads(raw), ensure_ascii=False)
    if file.endswith('.xml'):
        yield tree.tostring(tree.parse(file).getroot(), encoding='unicode')
    if file.endswith('.deb'):
        for part in ('--fsys-tarfile', '--ctrl-tarfile'):
            yield subprocess.check_output(['dpkg-deb', part, file]).decode('latin-1')
    if file.endswith('.tar.gz'):
        archive = tarfile.open(file)
        yield from (archive.extractfile(one).read().decode('latin-1') for one in archive if one.isfile())
marks = sys.argv[1].split()
for folder in sys.argv[2:]:
    for top, _, names in os.walk(folder):
        for file in (os.path.join(top, name) for name in names):
            if not os.path.islink(file) and any(mark in text for text in readings(file) for mark in marks):
                print(file))py";

// Prints its secrets in many ways, and puts one into a compile's flags and one into downloads.
constexpr std::string_view k_talkative =
    R"cmake(message(STATUS "${UPLOAD_TOKEN} ${MIRROR} ${FLAGS}")
set(HEADER "Bearer ${UPLOAD_TOKEN}" CACHE STRING "")
file(WRITE ${CMAKE_SOURCE_DIR}/../got "${UPLOAD_TOKEN}")
set(download URL file://${CMAKE_SOURCE_DIR}/../dependency.tar HTTP_HEADER "Authorization: $ENV{DOWNLOAD_TOKEN}")
include(FetchContent)
FetchContent_Declare(fetched ${download})
FetchContent_MakeAvailable(fetched)
include(ExternalProject)
ExternalProject_Add(external ${download} CONFIGURE_COMMAND "" BUILD_COMMAND "" INSTALL_COMMAND "")
add_custom_target(upload ALL COMMAND true $ENV{DOWNLOAD_TOKEN} key=$ENV{DOWNLOAD_TOKEN})
add_executable(t m.c)
target_compile_options(t PRIVATE "-DUNUSED=$ENV{COMPILE_SECRET}")
add_custom_target(settings ALL COMMAND ccache --show-config COMMAND env)
enable_testing()
add_test(NAME t COMMAND t)
add_test(NAME prints COMMAND /usr/bin/python3 ${CMAKE_SOURCE_DIR}/prints.py)
install(TARGETS t))cmake";

// The second form is long enough for CTest to cut it.
constexpr std::string_view k_prints = R"py(import html, json, os, shlex, urllib.parse
text = os.environ['DEPLOY_PASSWORD']
print(text, json.dumps(text), html.escape(text), shlex.quote(text), urllib.parse.quote_plus(text), repr(text))
print(os.environ['GPUBUILD_REMOTE_CACHE'], text * 60, sep='\n'))py";

// The command with which the example pipelines pack the tree.
std::string packing_command() {
  const std::string workflow = read_file(source_file("examples/ci/github.yml")).value();
  std::string command = format(
      "tar --exclude{}", split_once(split_once(workflow, "tar --exclude").second, "\n").first);
  for (const char* other : {"examples/ci/gitlab-job.yml", "examples/ci/Jenkinsfile"})
    CHECK(read_file(source_file(other)).value() == Has{command});
  return command;
}

}  // namespace

TEST_CASE("no secret is in anything that a pipeline shows or uploads") {
  NEEDS("ccache dpkg /usr/bin/python3");
  std::mt19937 random(2025);
  for (int round = 0; round < 6; ++round) {
    // No escaping changes a run of letters, so each stands for the whole secret.
    Words marks;
    const auto secret = [&](std::string_view odd) {
      std::string text;
      for (int part = 0; part < 3; ++part) {
        std::string& mark = marks.emplace_back("Z");
        while (mark.size() < 6) mark += static_cast<char>('g' + random() % 20);
        text += part == 0 ? mark : odd[random() % odd.size()] + mark;
      }
      return text;
    };
    const std::string_view any = R"(!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~ )";
    Sandbox box;
    box.use_real_tools();
    box.tool("nvidia-smi", "echo 8.0");
    box.write("m.c", "int main(void) { return 0; }");
    box.write("prints.py", k_prints);
    box.project("p C", std::string(k_talkative));
    REQUIRE(box.shell("tar -cf ../dependency.tar m.c").status == 0);
    make_folder(box.root / "remote");
    make_folder(box.root / "uploads");
    const std::string token = secret(any);
    box.env = overlaid(box.env, {{"DEPLOY_PASSWORD", secret(any)},
                                 {"DOWNLOAD_TOKEN", secret("-_.")},
                                 {"COMPILE_SECRET", secret(R"("$%&'*+,-./:<=>?@^_~)")},
                                 {"GPUBUILD_REMOTE_CACHE", format("file:{}/remote|bearer-token={}",
                                                                  box.root, secret("\"&'+/<=_~"))},
                                 {"CFLAGS", "-DBUILD_TOKEN=" + secret("-_.")},
                                 {"GITHUB_ACTIONS", "true"},
                                 {"GITHUB_STEP_SUMMARY", (box.root / "uploads/summary").string()}});
    const std::string options =
        shell_join({round % 2 == 0 ? "--ninja" : "--no-ninja", "--verbose", "--test",
                    "--package=deb,tgz", "-D", "UPLOAD_TOKEN=" + token, "-D",
                    format("MIRROR=https://me:{}@localhost/x", secret(R"(!"#$%&'*+/:<=>?@\~)")),
                    "-D", format("FLAGS=-O2 -DAPI_TOKEN=\\\"{}\\\"", secret("!#$%&'*+/<=>?@| "))});
    CAPTURE(options);
    std::string shown;
    for (const char* command :
         {"--dry-run", "--dry-run --json", "explain --json", "matrix --format gitlab", "--json",
          "--json -D CMAKE_C_FLAGS_RELEASE=-O1"})
      shown += box.build(format("{} {}", command, options)).all();
    shown +=
        box.build("why --json").all() + box.build("report --output ../uploads/report.html").all();
    CHECK(box.read("../got") == token);

    REQUIRE(
        box.shell(
               format("cp build/release/*.deb ../uploads && {} && rm -r build && tar -xf tree.tar",
                      packing_command()))
            .status == 0);
    const auto holders = [&] {
      box.write("../uploads/log", shown);
      const Result found =
          box.run({"/usr/bin/python3", "-c", std::string(k_finder), join(marks, " "), "build",
                   "../uploads", "../home/.cache/gpubuild", "../remote"});
      return found.all();
    };
    CHECK(holders() == "");
    shown += box.build("test --tests-per-gpu 1").all();
    CHECK(box.read("build/release/test-results.xml") == Has{"bearer-token=***"});
    CHECK(holders() == "");
  }
}

}  // namespace gpubuild::test
