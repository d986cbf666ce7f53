// A developer's days, at random: edits, renames, new files, commits, other options, kills, and
// files of their own in the build directory. GPUBUILD_TEST_DAYS asks for more.
#include "gpubuild/base/os/system.hpp"
#include "programs.hpp"

namespace gpubuild::test {
namespace {

const Words k_decoys{"decoy.o",
                     "logic/decoy.txt",
                     "build/out/decoy",
                     "build/out/lib/decoy.a",
                     "build/release/decoy.h",
                     "build/release/results/decoy.csv"};

class Day : PrintsV {
public:
  explicit Day(unsigned seed) : m_random(seed) {
    env["PATH"] += ":" + lookup(os::environment(), "PATH");
    tool("reach", format(R"sh(grep -sqx "$1" {0}/place || exit 0
rm {0}/place; [ -z "$2" ] || echo half >"$2"
kill -9 "$(cat {0}/pid)"; sleep 30)sh",
                         root));
    tool("wrap", R"sh(place=$1; shift
for word; do [ "$last" = -o ] && reach $place "$word"; last=$word; done
exec "$@")sh");
    tool("generate", R"sh(mkdir -p kernels
for file in "$1"/*.yaml; do cp "$file" "kernels/$(basename "$file" .yaml)-$2"; reach generate; done)sh");
    source("#include <a.h>\n#include <gen.h>\n#include <module.h>\n#define V (A + 10 * GEN + 100 * "
           "(OPT + HOLDS + MODULE))");
    write("a.h", "#define A 0");
    write("parts/0.c", "int part0;");
    commit();
    write("gen.in", "#define GEN 1");
    write("later/gen.h", "#define GEN 2");
    write("logic/a.yaml", "0");
    for (const char* name : {"0", "1"})
      write(format("module{}/module.h", name), format("#define MODULE {}", name));
    env["CPATH"] = path("module0").string();
    write_project();
    build(flags("build"));
    for (const std::string& name : k_decoys) write(name, "decoy");
  }

  void take_a_turn() {
    for (size_t count = 1 + pick(3); count > 0; --count) change();
    if (pick(3) == 0) {
      static const Words k_places{"configure", "generate", "compile", "link", "install"};
      write("../place", m_story.emplace_back(k_places[pick(k_places.size())]));
      shell(format("echo $$ >../pid; exec gpubuild {}", flags("build")));
      remove_tree(path("../place"));
      if (pick(2) == 0) change();
    }
    INFO(join(m_story, ", "));
    build(flags("build"));
    remove_tree(path("../fresh"));
    build(flags("../fresh") + " --cache off");
    REQUIRE(result_in("build") == result_in("../fresh"));
    for (const std::string& name : k_decoys) REQUIRE(read(name) == "decoy");
    const std::string everything = listing("build/release/.gpubuild/aside") +
                                   listing("build/release/mine") + listing("build/release/kernels");
    for (const std::string& text : m_saved) REQUIRE(everything + " " == Has{text});
    m_story.emplace_back("built");
  }

private:
  size_t pick(size_t count) { return m_random() % count; }

  std::string flags(const std::string& folder) const {
    return format("{0} -j{1} -DGPU=g{2} {3} --build_dir {4} --install --prefix {4}/out",
                  m_generator, m_jobs, m_gpu, m_option, folder);
  }

  std::string result_in(const std::string& folder) const {
    // A project that installs a whole folder installs what someone has put there, too.
    Words kernels = split(listing(folder + "/out/lib/kernels"));
    std::erase_if(kernels, [](const std::string& file) { return file.starts_with("saved"); });
    return format("{} | {} | {} | {}", run({path(folder + "/out/bin/p").string()}).out,
                  listing(folder + "/out/include"), join(kernels, " "),
                  shell(format("ar t {}/out/lib/libparts.a", folder)).out);
  }

  void commit() {
    const std::string script =
        "git init -q; git add m.c; git -c user.name=a -c user.email=a@example.org "
        "commit --allow-empty -qm {}";
    REQUIRE(shell(replace_all(script, "{}", std::to_string(m_story.size()))).status == 0);
  }

  void toggle(const std::string& name, const std::string& text) const {
    exists(name) ? remove_tree(path(name)) : write(name, text);
  }

  void save_in(const std::string& folder) {
    const std::string name = format("saved{}", m_saved.size());
    write(format("build/release/{}/{}", folder, name), "mine");
    m_saved.push_back(name + "=mine");
  }

  void write_project() const {
    project("p C", format(R"x(execute_process(COMMAND reach configure)
set(OPT {} CACHE STRING "")
include(CheckCSourceCompiles)
check_c_source_compiles("int a[{}]; int main(void) {{}}" HOLDS)
{}
add_executable(p m.c)
file(GLOB parts parts/*.c)
add_library(parts ${{parts}})
execute_process(COMMAND git log -1 --format=%s WORKING_DIRECTORY ${{CMAKE_SOURCE_DIR}} OUTPUT_VARIABLE commit)
file(CONFIGURE OUTPUT commit.h CONTENT ${{commit}})
install(FILES ${{CMAKE_BINARY_DIR}}/commit.h DESTINATION include)
target_include_directories(p PRIVATE first . ${{CMAKE_BINARY_DIR}}/gen later)
target_compile_definitions(p PRIVATE OPT=${{OPT}} HOLDS=$<BOOL:${{HOLDS}}>)
set_target_properties(p PROPERTIES C_COMPILER_LAUNCHER "wrap;compile" C_LINKER_LAUNCHER "wrap;link")
add_custom_command(OUTPUT kernels DEPENDS ${{CMAKE_SOURCE_DIR}}/logic COMMAND generate ${{CMAKE_SOURCE_DIR}}/logic ${{GPU}})
add_custom_target(all_kernels ALL DEPENDS kernels)
install(TARGETS p parts)
install(CODE "execute_process(COMMAND reach install)")
install(FILES {} DESTINATION include)
install(DIRECTORY ${{CMAKE_BINARY_DIR}}/kernels DESTINATION lib))x",
                          m_default, m_check_holds ? 1 : -1,
                          m_generates_header ? "configure_file(gen.in gen/gen.h)" : "",
                          m_installs_more ? "a.h gen.in" : "a.h"));
  }

  void change() {
    const size_t number = pick(9);
    const auto editing = [&](auto& setting, auto value) {
      return [&, value] {
        setting = value;
        write_project();
      };
    };
    const std::vector<std::pair<const char*, std::function<void()>>> changes{
        {"header", [&] { write("a.h", format("#define A {}", number)); }},
        {"template", [&] { write("gen.in", format("#define GEN {}", number)); }},
        {"logic", [&] { write("logic/a.yaml", std::to_string(number)); }},
        {"more logic", [&] { toggle("logic/b.yaml", "b"); }},
        {"older header",
         [&] {
           shell(format("echo '#define A {}' >a~; touch -d yesterday a~; mv a~ a.h", number));
         }},
        {"hiding header", [&] { toggle("first/a.h", format("#define A {}", number)); }},
        {"source", [&] { toggle(format("parts/more{}.c", number % 2), "static int more;"); }},
        {"rename", [&] { shell(format("mv parts/[0-9].c parts/{}.c", number)); }},
        {"commit", [&] { commit(); }},
        {"own file", [&] { save_in("mine"); }},
        {"own kernel", [&] { save_in("kernels"); }},
        {"plain build", [&] { shell("cmake --build build/release"); }},
        {"comment", [&] { append_to("CMakeLists.txt", "# so"); }},
        {"default", editing(m_default, number)},
        {"check", editing(m_check_holds, !m_check_holds)},
        {"generated header", editing(m_generates_header, !m_generates_header)},
        {"install rule", editing(m_installs_more, !m_installs_more)},
        {"option", [&] { m_option = m_option.empty() ? "-DOPT=20" : ""; }},
        {"gpu", [&] { m_gpu = number; }},
        {"jobs", [&] { m_jobs = 1 + number; }},
        {"generator", [&] { m_generator = k_generator_flags[number % 2]; }},
        {"module", [&] { env["CPATH"] = path(format("module{}", number % 2)).string(); }},
        {"clean", [&] { build("clean"); }}};
    const auto& [name, apply] = changes[pick(changes.size())];
    m_story.push_back(format("{} {}", name, number));
    apply();
  }

  std::mt19937 m_random;
  Words m_story;
  Words m_saved;
  std::string m_generator = k_generator_flags[pick(2)];
  std::string m_option;
  size_t m_jobs = 2;
  size_t m_gpu = 0;
  size_t m_default = 0;
  bool m_check_holds = true;
  bool m_generates_header = true;
  bool m_installs_more = true;
};

}  // namespace

TEST_CASE(
    "after any edits, options and kills the result is a fresh build's, and every decoy is whole") {
  NEEDS("git");
  const int64_t days = parse_integer(lookup(os::environment(), "GPUBUILD_TEST_DAYS")).value_or(3);
  for (unsigned seed = 1; seed <= days; ++seed) {
    CAPTURE(seed);
    Day day(seed);
    for (int turn = 0; turn < 8; ++turn) day.take_a_turn();
  }
}

}  // namespace gpubuild::test
