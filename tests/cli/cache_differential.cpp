// Random changes in and around a project. After each, the launcher's object must be the compiler's.
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/compiler/context.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

// Each has few values, so that earlier states come back and hit. A repeated one is more likely.
const std::map<std::string, Words> k_choices{
    {"checkout", {"a", "b", "a much longer/path"}},
    {"compiler", {"gcc", "other"}},
    {"wrapper", {"none", "site-cc", "launcher", "env"}},
    {"paths", {"real", "portable"}},
    {"wrapper's flag", {"1", "2"}},
    {"wrapper's headers", {"one", "two"}},
    {"assembler", {"1", "2"}},
    {"optimisation", {"-O0", "-O2", "-O3"}},
    {"floating point", {"-ffp-contract=off", "-ffast-math", "-ffinite-math-only"}},
    {"locations", {"-g0", "-g", "-ffile-prefix-map=SANDBOX=/mapped"}},
    {"macro",
     {"-DNAME=0", "-DNAME=0", "-DNAME=__FILE__", "-DNAME=__DATE__", "-DNAME=\"CHECKOUT\""}},
    {"CPATH", {"one", "two"}},
    {"SOURCE_DATE_EPOCH", {"0", "100000"}},
    {"link", {"one", "two"}},
    {"system header", {"1", "2"}},
    {"header", {"1", "2"}},
    {"packing", {"1", "4"}},
    {"columns", {"", "/* moved */ "}},
    {"new header", {"none", "first/deep/own.h", "optional.h"}}};

// gcc names a system header by its real path where that is shorter.
constexpr std::string_view k_link = "current-release";

constexpr std::string_view k_source = R"(#include <deep/own.h>
#include <linked.h>
#include <from_environment.h>
#if __has_include("optional.h")
int optional = 1;
#endif
#ifndef SITE
#define SITE 0
#endif
#pragma pack(PACKING)
struct { char c; int i; } packed = {1, 2};
const char* name = NAME;
int sum(void) { return own() + LINKED + SYSTEM + FROM_ENVIRONMENT + SITE; }
double mix(double a, double b) { return a / 3 + b - b + (a != a); }
)";

struct World : Sandbox {
  TextMap state;
  std::string other_compiler = "gcc";

  World() {
    use_real_tools();
    if (!os::find_program("clang-19", env).empty()) other_compiler = "clang-19";
    for (const auto& [name, values] : k_choices) state[name] = values[0];
    for (const auto& [folder, number] : TextMap{{"one", "10"}, {"two", "20"}}) {
      put(root / "r" / folder / "linked.h",
          format("#include <system.h>\n#define LINKED {}\n", number));
      put(root / "paths" / folder / "from_environment.h",
          format("#define FROM_ENVIRONMENT {}0\n", number));
    }
    tool("site-cc", R"(CPATH=$SITE_HEADERS exec $SITE_COMPILER -DSITE=$SITE_FLAG "$@")");
  }

  // An edit keeps the file's size and time, as unpacking an archive may.
  static void put(const Path& file, std::string_view text) {
    if (read_file(file) == text) return;
    write_through(file, text);
    std::filesystem::last_write_time(file, std::filesystem::file_time_type());
  }

  void lay_out() {
    const Path checkout = root / state["checkout"];
    dir = checkout / "build";
    make_folder(dir);
    put(checkout / "m.c", k_source);
    const auto own_header = [&](const std::string& number) {
      return format("#define PACKING {}\nstatic int own(void) {{ {}return {}; }}\n",
                    state["packing"], state["columns"], number);
    };
    put(checkout / "second/deep/own.h", own_header(state["header"]));
    for (const char* name : {"first/deep/own.h", "optional.h"})
      state["new header"] == name ? put(checkout / name, own_header("7"))
                                  : remove_tree(checkout / name);
    put(root / "system/system.h", format("#define SYSTEM {}000\n", state["system header"]));
    if (const Path target = root / "r" / state["link"]; real_path(root / k_link) != target) {
      remove_tree(root / k_link);
      std::filesystem::create_directory_symlink(target, root / k_link);
    }
    const auto put_script = [&](const char* name, const std::string& line) {
      put(root / "bin" / name, "#!/bin/sh\n" + line + "\n");
      std::filesystem::permissions(root / "bin" / name, std::filesystem::perms(0755));
    };
    put_script("as",
               format(R"(exec {}/basics/as --defsym assembler={} "$@")", root, state["assembler"]));
    put_script("launcher", format(R"(exec "$@" -DSITE={})", state["wrapper's flag"]));

    env["CPATH"] = (root / "paths" / state["CPATH"]).string();
    env["SOURCE_DATE_EPOCH"] = state["SOURCE_DATE_EPOCH"];
    env["SITE_COMPILER"] = state["compiler"] == "gcc" ? "gcc" : other_compiler;
    env["SITE_FLAG"] = state["wrapper's flag"];
    env["SITE_HEADERS"] = (root / "paths" / state["wrapper's headers"]).string();
    for (const char* cache : {"ccache", ""}) {
      write_file(root / format("context{}", cache),
                 compiler::context_text({.source_dir = checkout,
                                         .build_dir = dir,
                                         .cache = cache,
                                         .has_portable_paths = state["paths"] == "portable"}));
    }
  }

  Words command() {
    const std::string checkout = dir.parent_path().string();
    Words words = state["wrapper"] == "launcher" ? Words{"launcher"} : Words();
    if (state["wrapper"] == "env") words = {"env", "CPATH=" + env["SITE_HEADERS"]};
    append(words, {state["wrapper"] == "site-cc" ? "site-cc" : env["SITE_COMPILER"], "-w",
                   state["optimisation"], state["floating point"],
                   replace_all(state["locations"], "SANDBOX", root.string()),
                   replace_all(state["macro"], "CHECKOUT", checkout), "-I" + checkout + "/first",
                   "-I" + checkout + "/second", "-isystem", (root / k_link).string(), "-isystem",
                   (root / "system").string(), "-c", checkout + "/m.c", "-o", "m.o"});
    return words;
  }

  std::string launched_object(const std::string& cache) {
    env[compiler::k_context_variable] = (root / ("context" + cache)).string();
    return object_of(with({GPUBUILD_BINARY, "launch"}, command()));
  }

  // Only the launcher maps paths, so then it runs without the cache.
  std::string plain_object() {
    return state["paths"] == "portable" ? launched_object("") : object_of(command());
  }

  std::string object_of(const Words& argv) const {
    remove_tree(path("m.o"));
    const Result result = run(argv);
    REQUIRE_MESSAGE(result.status == 0, result.all());
    return digest(read("m.o"));
  }
};

}  // namespace

TEST_CASE_FIXTURE(
    World, "whatever changes in or around a project, the object is that of a plain compile") {
  NEEDS("ccache gcc");
  const auto seed =
      static_cast<unsigned>(parse_integer(lookup(os::environment(), "GPUBUILD_SEED")).value_or(1));
  std::mt19937 random(seed);
  Words names;
  for (const auto& [name, values] : k_choices) names.push_back(name);
  for (size_t round = 0; round < 18; ++round) {
    // These decide which parts a key has, so a round comes back to them after each change.
    const TextMap mode{
        {"compiler", k_choices.at("compiler")[round % 2]},
        {"locations", k_choices.at("locations")[round / 2 % 3]},
        {"wrapper", round < 6 || round >= 14 ? "none" : k_choices.at("wrapper")[round / 3 - 1]},
        {"paths", round >= 14 ? "portable" : "real"}};
    const auto check_after = [&](const std::string& change) {
      lay_out();
      INFO("seed ", seed, ", round ", round, ", after a change of the ", change, ": ",
           Json(state).dump());
      REQUIRE(launched_object("ccache") == plain_object());
    };
    std::shuffle(names.begin(), names.end(), random);
    for (const std::string& name : names) {
      if (const TextMap in_mode = overlaid(state, mode); std::exchange(state, in_mode) != in_mode)
        check_after("mode");
      const Words& values = k_choices.at(name);
      for (const std::string before = state[name]; state[name] == before;)
        state[name] = values[random() % values.size()];
      check_after(name);
    }
    // A cache that is never used would pass as well.
    const std::string statistics = shell("ccache --print-stats && ccache --zero-stats").out;
    CHECK_MESSAGE(
        parse_integer(split(split_once(statistics, "preprocessed_cache_hit").second)[0]).value() >
            2,
        "round ", round);
  }
}

}  // namespace gpubuild::test
