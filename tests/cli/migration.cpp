// Build directories of format 1. A current one is made to look like each release's.
#include "gpubuild/base/os/file.hpp"
#include "programs.hpp"

namespace gpubuild::test {
namespace {

struct Released : PrintsV {
  Released() {
    project("p C", R"(add_executable(p m.c)
target_compile_definitions(p PRIVATE V=1)
add_custom_command(OUTPUT kernels DEPENDS logic COMMAND mkdir -p kernels
  COMMAND sh -c "cp ${CMAKE_SOURCE_DIR}/logic/* kernels; echo >>../../../runs" VERBATIM)
add_custom_target(all_kernels ALL DEPENDS kernels)
install(TARGETS p)
if(EXTRA)
  install(FILES m.c DESTINATION share)
endif())");
    write("logic/a", "1");
  }

  void make_old(bool is_first_release) const {
    const Path folder = path("build/release/.gpubuild");
    const Json fingerprints = read_json(folder / "state.json")["fingerprints"];
    Json inputs = Json::array();
    Json compilers = Json::array();
    const TextMap words{{"layout:generator", "the generator"},
                        {"layout:source directory", "the source directory"},
                        {"layout:place", "the build directory's place"},
                        {"toolchain:backend", "the backend"},
                        {"toolchain:GPU toolchain", "the GPU toolchain"},
                        {"compilers-env:CPATH", "the environment variable CPATH"}};
    for (const Json& pair : fingerprints) {
      const std::string key = pair[0];
      if (words.contains(key)) inputs.push_back(Json::array({words.at(key), pair[1]}));
      if (key.starts_with("compiler:")) compilers.push_back(Json::array({key.substr(9), pair[1]}));
    }
    const auto record = [&](const std::string& name, Json json) {
      json["format"] = 1;
      write_file(folder / name, json_line(json));
    };
    for (const char* name : {"state.json", "outputs.json"}) remove_tree(folder / name);
    record("objects.json", {{"inputs", inputs}, {"files", compilers}});
    record("configure.json", {{"inputs", Json::array()},
                              {"files", Json::array()},
                              {"architectures", Json::array()},
                              {"libraries", Json::array()},
                              {"programs", Words{path("build/release/p").string()}}});
    const std::string installed = "installed-" + digest(path("../out").string());
    const Path extra = path("../out/share/m.c");
    if (is_first_release) return write_file(folder / (installed + ".txt"), extra.string() + "\n");
    record(installed + ".json",
           {{"stamps", Json::array({Json::array({extra.string(), os::file_stamp(extra)})})}});
    record(
        "findings.json",
        {{"backend", ""},
         {"moves", Json::array({{{"kind", "tests"}, {"name", "WITH_CHECKS"}, {"value", "ON"}}})}});
  }
};

}  // namespace

TEST_CASE("a released directory opens whole, and nothing that is up to date is made again") {
  for (const bool is_first_release : {true, false}) {
    Released box;
    box.env["CPATH"] = "/module/one";
    const std::string flags =
        format("{} --install --prefix ../out", k_generator_flags[is_first_release]);
    box.build(flags + " -DEXTRA=1");
    box.make_old(is_first_release);
    box.build("verify");
    CHECK(box.plan(flags + " -c").variable("WITH_CHECKS") == (is_first_release ? "(unset)" : "ON"));
    CHECK_FALSE(box.exists("build/release/.gpubuild/state.json"));

    const std::string out = box.build(flags).out;
    CHECK(out == Has{"an earlier release"});
    CHECK(out != Has{"Building C"});
    CHECK(box.read("../runs") == "\n");
    CHECK_FALSE(box.exists("../out/share/m.c"));
    CHECK_FALSE(box.exists("build/release/.gpubuild/objects.json"));
    CHECK(box.plan(flags).step("configure").contains("skip"));

    // What changed before the upgrade is still noticed.
    box.make_old(is_first_release);
    box.write("logic/a", "2");
    box.build(flags);
    CHECK(box.listing("build/release/kernels") == "a=2");
    box.make_old(is_first_release);
    box.env["CPATH"] = "/module/two";
    CHECK(box.build(flags).out == Has{"Building C"});
  }
}

}  // namespace gpubuild::test
