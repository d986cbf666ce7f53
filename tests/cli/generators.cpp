#include "programs.hpp"
#include "stand_ins.hpp"

namespace gpubuild::test {
namespace {

// A folder in, a folder out, and that is installed whole.
struct KernelGenerator : PrintsV {
  explicit KernelGenerator(const std::string& depends = "DEPENDS ${CMAKE_SOURCE_DIR}/logic") {
    write("logic/deep/a.yaml", "1");
    write("../tool/suffix", "");
    tool("generate", format(R"sh(echo "$3" >>{0}/runs; mkdir -p kernels
for file in "$1"/deep/*; do
  cat "$file" {0}/tool/suffix >"kernels/$(basename "$file" .yaml)-$2"
  [ ! -e {0}/fails ] || exit 1
done)sh",
                            root));
    project("p NONE", format(R"(add_custom_command(OUTPUT kernels {}
  COMMAND generate ${{CMAKE_SOURCE_DIR}}/logic ${{GPU}} ${{THREADS}})
add_custom_target(all_kernels ALL DEPENDS kernels)
install(DIRECTORY ${{CMAKE_BINARY_DIR}}/kernels DESTINATION lib))",
                             depends));
    write("gpubuild.toml", "format = 1\n[cmake]\nTHREADS = '{jobs}'\nGPU = 'old'\n");
  }

  std::string installed_after(const std::string& arguments) const {
    build("-j3 --install --prefix build/out " + arguments);
    return listing("build/out/lib/kernels");
  }
  // The job count of each run of the generator.
  std::string runs() const { return join(split(read("../runs")), " "); }
};

}  // namespace

TEST_CASE("a change inside a generator's input folder reaches the install and the package") {
  for (const std::string& generator : k_generator_flags) {
    for (const std::string depends : {"DEPENDS ${CMAKE_SOURCE_DIR}/logic", ""}) {
      CAPTURE(generator);
      CAPTURE(depends);
      const KernelGenerator box(depends);
      CHECK(box.installed_after(generator) == "a-old=1");
      box.write("logic/deep/a.yaml", "2");
      box.write("logic/deep/b.yaml", "3");
      CHECK(box.installed_after(generator) == "a-old=2 b-old=3");
      box.write("logic/deep/b.yaml", "3");
      box.write("logic/deep/.a.yaml.swp", "an editor's");
      CHECK(box.installed_after(generator) == "a-old=2 b-old=3");
      CHECK(box.runs() == "3 3");

      remove_tree(box.path("logic/deep/a.yaml"));
      CHECK(box.installed_after(generator) == "b-old=3");
      CHECK(box.installed_after(generator + " -DGPU=new --package=tgz") == "b-new=3");
      const std::string packaged = box.shell("cmake -E tar tf build/release/*.tar.gz").out;
      CHECK(packaged == Has{"b-new"});
      CHECK(packaged != Has{"-old"});
    }
  }
}

TEST_CASE("a generator that failed halfway runs again") {
  for (const std::string& generator : k_generator_flags) {
    const KernelGenerator box;
    box.write("logic/deep/b.yaml", "2");
    box.write("../fails", "");
    box.refusal(generator + " -j3", k_exit_failed);
    remove_tree(box.path("../fails"));
    CHECK(box.installed_after(generator) == "a-old=1 b-old=2");
  }
}

TEST_CASE_FIXTURE(KernelGenerator, "someone's file in a generator's output folder stays") {
  installed_after("--ninja");
  write("build/release/kernels/notes", "mine");
  CHECK(build("--ninja -j3 -DGPU=new").all() == Has{"kernels/notes"});
  CHECK(listing("build/release/kernels") == "a-new=1 notes=mine");
}

TEST_CASE_FIXTURE(KernelGenerator, "a new -j runs no generator again, and reaches one that runs") {
  build("--ninja -j3");
  CHECK(build("--ninja -j2").err == Has{"keeping THREADS=3"});
  CHECK(plan("--ninja -j2").step("configure").contains("skip"));
  CHECK(runs() == "3");
  build("--ninja -j2 -DGPU=new");
  write("logic/deep/a.yaml", "2");
  write("../fails", "");
  refusal("--ninja -j4 -DGPU=new", k_exit_failed);
  remove_tree(path("../fails"));
  build("--ninja -j1 -DGPU=new");
  build("--ninja -j5 -DGPU=new --reconfigure");
  CHECK(runs() == "3 2 4 1 5");
}

TEST_CASE_FIXTURE(KernelGenerator,
                  "a preset names further inputs, such as a generator's checkout") {
  append_to("gpubuild.toml", "[build]\ninputs = ['../tool']");
  CHECK(installed_after("--ninja") == "a-old=1");
  CHECK(installed_after("--ninja") == "a-old=1");
  write("../tool/suffix", "x");
  CHECK(installed_after("--ninja") == "a-old=1x");
  CHECK(runs() == "3 3");
}

TEST_CASE("the rocBLAS preset takes the checkout that -t names for an input") {
  Sandbox box;
  box.env["ROCM_PATH"] = fake_rocm(box, "rocm").string();
  box.project("rocblas NONE", R"(add_custom_command(OUTPUT kernels
  COMMAND cp ${Tensile_TEST_LOCAL_PATH}/writer.py kernels)
add_custom_target(all_kernels ALL DEPENDS kernels))");
  for (const std::string text : {"one", "two"}) {
    box.write("../generator/writer.py", text);
    box.build("--ninja -a gfx90a -t ../generator");
    CHECK(box.read("build/release/kernels") == text);
  }
}

TEST_CASE_FIXTURE(KernelGenerator, "after a pasted dry run the generator's work stands") {
  for (const std::string& generator : k_generator_flags) {
    write("../runs", "");
    const std::string flags = generator + " -j3 --install --prefix build/out";
    REQUIRE(shell(format("gpubuild {} --dry-run | sh -e", flags)).status == 0);
    build(flags);
    write("logic/deep/a.yaml", generator);
    REQUIRE(shell(format("gpubuild {} --dry-run | sh -e", flags)).status == 0);
    CHECK(listing("build/out/lib/kernels") == "a-old=" + generator);
    build(flags);
    CHECK(runs() == "3 3");
  }
}

}  // namespace gpubuild::test
