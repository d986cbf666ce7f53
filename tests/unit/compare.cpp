// The decisions about a build directory, on snapshots that no disk is behind.
#include "gpubuild/builddir/compare.hpp"

#include "gpubuild/builddir/fingerprints.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

using builddir::Input;
using builddir::Reset;
using Change = builddir::FileChange::Kind;

os::FileTime at_second(int second) {
  return os::FileTime(std::chrono::seconds(second));
}

// Configured at 100, looked at at 150, and built by 200.
builddir::State built_state() {
  builddir::State state{.taken_at = at_second(150),
                        .configured_at = at_second(100),
                        .configured = builddir::Configured(),
                        .built_at = at_second(200)};
  state.fingerprints = {{key_for(Input::layout, "generator"), "Ninja"},
                        {key_for(Input::variable, "A"), "1"},
                        {key_for(Input::presets_inputs), "1"}};
  state.inputs = {.scripts = {{"/s/CMakeLists.txt", "commands"}, {"/s/config.h.in", ""}},
                  .files = {"/s/version.h"},
                  .are_files_known = true};
  return state;
}

builddir::FileChange changed(const std::string& path, Change kind = Change::edited,
                             int modified = 300, int change_time = 300) {
  return {path, kind, {at_second(modified), at_second(change_time)}};
}

std::vector<builddir::Command> some_commands() {
  using Kind = builddir::Command::Kind;
  return {{.outputs = {"kernels"}, .depends_on = {"/s/logic"}, .scripts = {"/s/tool/gen.py"}},
          {.kind = Kind::file_tools, .outputs = {"copy"}, .names = {"/s/data"}},
          {.outputs = {"commit.c"}, .runs_git = true},
          {.kind = Kind::nested_build, .outputs = {"e-configure"}, .names = {"/s/e"}},
          {.kind = Kind::download, .outputs = {"clone"}, .names = {"/s/logic"}, .runs_git = true},
          {.kind = Kind::download, .outputs = {"venv"}, .installs_packages = true}};
}

std::string told(const builddir::Actions& actions) {
  Words parts{name_in(names_for(actions.reset), actions.reset)};
  if (actions.only_comments) parts.emplace_back("comments");
  for (const auto& [file, since] : actions.backdated) parts.push_back("backdated " + file);
  for (const std::string& name : actions.names) parts.push_back("name " + name);
  for (const std::string& id : actions.rerun) parts.push_back("rerun " + id);
  for (const std::string& id : actions.restart) parts.push_back("restart " + id);
  return join(parts, ", ");
}

std::string told(const builddir::Differences& found) {
  static const Words k_kinds{"added", "removed", "edited", "touched"};
  Words parts = with(found.include_names, found.search_folders);
  for (const builddir::FileChange& change : found.files)
    parts.push_back(name_in(k_kinds, change.kind) + " " + change.path);
  if (found.commit) parts.emplace_back("commit");
  return join(parts, ", ");
}

}  // namespace

TEST_CASE("an earlier release's snapshot asks for a configure, and has no new hidden folder") {
  builddir::State last = built_state();
  last.snapshot.sources = {{"/s/tool", {}}};
  const builddir::Snapshot now{.sources = {{"/s/tool", {{{".github", 1}}}}}};
  const builddir::Present present{.fingerprints = last.fingerprints,
                                  .differences = differences(last.snapshot, now)};
  CHECK(told(compare(last, present, some_commands())) == "cache");
  last.snapshot.has_hidden_folders = true;
  CHECK(told(differences(last.snapshot, now)) == "added /s/tool/.github");
}

TEST_CASE("two snapshots differ in what a clean build would see") {
  using Edit = std::function<void(builddir::Snapshot&)>;
  builddir::Snapshot last{
      .sources = {{"/s", {{{"a.c", 4, 7}, {"data", 4}, {"sub", 1}}}}, {"/s/sub", {}}},
      .others = {{"/usr/include", {{{"z.h", 4, 7}}}}},
      .include_folders = {{"/usr/include", {4, "/y.h/z.h/"}}},
      .search_folders = {{"/usr/lib", {4, "digest"}}}};
  const std::vector<std::pair<Edit, std::string>> rows{
      {[](auto&) {}, ""},
      {[](auto& now) {
         now.sources["/s"].entries[0] = {"a.c", 12, 7};
       },
       "touched /s/a.c"},
      {[](auto& now) {
         now.sources["/s"].entries[0] = {"a.c", 12, 8};
       },
       "edited /s/a.c"},
      {[](auto& now) {
         now.sources["/s"].entries[1] = {"data", 12};
       },
       "edited /s/data"},
      {[](auto& now) {
         now.sources["/s"].entries[1] = {"data", 4, 9};
       },
       ""},
      {[](auto& now) { now.sources["/s"].entries[0].name = "b.c"; },
       "removed /s/a.c, added /s/b.c"},
      {[](auto& now) { now.sources["/s"].entries.pop_back(); }, "removed /s/sub"},
      {[](auto& now) {
         now.sources["/s"].entries.push_back({"zone", 1});
         now.sources["/s/zone"] = {{{"v.h", 4, 7}}};
       },
       "added /s/zone, added /s/zone/v.h"},
      {[](auto& now) {
         now.sources["/tool"] = {{{"gen.py", 4, 7}}};
       },
       ""},
      {[](auto& now) {
         now.sources["/s"].entries.pop_back();
         now.left_out = {"/s/sub"};
       },
       ""},
      {[](auto& now) { now.others["/usr/include"].entries[0] = {"z.h"}; },
       "edited /usr/include/z.h"},
      {[](auto& now) {
         now.others["/usr/include"].entries.push_back({"zz.h", 4});
       },
       ""},
      {[](auto& now) { now.include_folders["/usr/include"].text = "/x.h/z.h/"; }, "x.h, y.h"},
      {[](auto& now) { now.search_folders["/usr/lib"].stamp = 12; }, ""},
      {[](auto& now) { now.search_folders["/usr/lib"].text = "other"; }, "/usr/lib"},
      {[](auto& now) { now.commit = "other"; }, "commit"}};
  for (const auto& [edit, expected] : rows) {
    builddir::Snapshot now = last;
    edit(now);
    CHECK(told(differences(last, now)) == expected);
  }
}

TEST_CASE("each difference in the files has its actions") {
  const std::vector<std::pair<builddir::Differences, std::string>> rows{
      {{}, "none"},
      {{{changed("/s/a.c")}}, "none"},
      {{{changed("/s/README.md")}}, "none"},
      {{{changed("/s/a.h", Change::edited, 50)}}, "none, backdated /s/a.h"},
      {{{changed("/s/a.h", Change::edited, 250)}}, "none, backdated /s/a.h"},
      {{{changed("/s/a.h", Change::edited, 180, 180)}}, "none, backdated /s/a.h"},
      {{{changed("/s/a.h", Change::touched, 50)}}, "none"},
      {{{changed("/s/b.c", Change::added)}}, "cache, name b.c"},
      {{{changed("/s/first/v.h", Change::removed)}}, "cache, name v.h"},
      {{{changed("/s/version.h")}}, "cache"},
      {{{changed("/s/config.h.in")}}, "cache"},
      {{{changed("/s/CMakeLists.txt")}}, "cache, comments"},
      {{{changed("/s/CMakeLists.txt", Change::touched)}}, "cache, comments"},
      {{{changed("/s/CMakeLists.txt", Change::touched, 50)}}, "none"},
      {{{changed("/s/CMakeLists.txt"), changed("/s/version.h")}}, "cache"},
      {{{changed("/s/CMakeLists.txt")}, {"v.h"}}, "cache, name v.h"},
      {{{changed("/s/CMakeLists.txt")}, {}, {"/usr/lib"}}, "cache"},
      {{.include_names = {"v.h"}}, "none, name v.h"},
      {{.commit = true}, "cache, rerun commit.c"},
      {{{changed("/s/logic/deep/a.yaml")}}, "none, rerun kernels"},
      {{{changed("/s/logic/a.yaml", Change::touched)}}, "none"},
      {{{changed("/s/logic/a.yaml", Change::removed)}}, "cache, name a.yaml, restart kernels"},
      {{{changed("/s/logical.yaml")}}, "none"},
      {{{changed("/s/tool/lib/module.py")}}, "none, rerun kernels"},
      {{{changed("/s/tool/table.csv")}}, "none, rerun kernels"},
      {{{changed("/s/tool/main.c")}}, "none"},
      {{{changed("/s/data/table")}}, "none, rerun copy"},
      {{{changed("/s/e/m.c", Change::removed)}}, "cache, name m.c, rerun e-configure"},
      {{{changed("/input/writer.py")}},
       "cache, rerun venv, restart commit.c, restart copy, restart kernels"}};
  const builddir::State last = built_state();
  for (const auto& [found, expected] : rows) {
    const builddir::Present now{
        at_second(400), last.fingerprints, found, {{"/s/CMakeLists.txt", "commands"}}, {},
        {"/input"}};
    CHECK(told(compare(last, now, some_commands())) == expected);
  }
}

TEST_CASE("where it is not known what CMake has read, any file but a source may have been") {
  builddir::State last = built_state();
  last.inputs.may_read_commit = false;
  CHECK(told(compare(last, {at_second(400), last.fingerprints, {.commit = true}}, {})) == "none");
  last.inputs.are_files_known = false;
  for (const auto& [file, expected] :
       TextMap{{"/s/a.c", "none"}, {"/s/a.h", "cache"}, {"/s/VERSION", "cache"}})
    CHECK(told(compare(last, {at_second(400), last.fingerprints, {{changed(file)}}}, {})) ==
          expected);
}

TEST_CASE("each kind of input has its reset, and the gravest gives the reason") {
  struct Row {
    Words keys;
    Reset reset;
    std::string reason;
  };
  const std::vector<Row> rows{
      {{key_for(Input::variable, "A")}, Reset::cache, "A changed"},
      {{key_for(Input::generated)},
       Reset::cache,
       "CMake has run here without gpubuild, or its files are gone"},
      {{key_for(Input::generated), key_for(Input::environment, "CC")},
       Reset::cache,
       "the environment variable CC changed"},
      {{key_for(Input::variable, "GPU_TARGETS"), key_for(Input::architectures)},
       Reset::nested,
       "the architecture list, GPU_TARGETS changed"},
      {{builddir::key_for_tool_variable("LIBRARY_PATH"), key_for(Input::variable, "A")},
       Reset::links,
       "the environment variable LIBRARY_PATH changed, so everything is linked again"},
      {{builddir::key_for_tool_variable("CPATH")},
       Reset::compiles,
       "the environment variable CPATH changed, so everything is rebuilt"},
      {{key_for(Input::wrapper, "/bin/mpicc")},
       Reset::compiles,
       "the compiler behind /bin/mpicc changed, so everything is rebuilt"},
      {{key_for(Input::layout, "generator")},
       Reset::layout,
       "the generator changed, so everything is rebuilt"}};
  const builddir::State last = built_state();
  for (const Row& row : rows) {
    builddir::Present now{.fingerprints = last.fingerprints,
                          .deliberate_keys = {key_for(Input::variable, "A")}};
    for (const std::string& key : row.keys) now.fingerprints[key] = "other";
    const builddir::Actions actions = compare(last, now, {});
    CHECK(actions.reason == row.reason);
    CHECK(bool(actions.reset == row.reset));
    CHECK(actions.is_deliberate == (row.reason == "A changed"));
  }
}

TEST_CASE("a configure that is unfinished, was objected to or is asked for runs again") {
  builddir::State last = built_state();
  const auto reason = [&](const builddir::Present& now) { return compare(last, now, {}).reason; };
  CHECK(reason({.fingerprints = last.fingerprints}) == "");
  CHECK(reason({.fingerprints = last.fingerprints, .reconfigure = true}) == "--reconfigure");
  CHECK(reason({.fresh = true}) == "--fresh");
  last.configured = {.objection = {"no GPU code", "", ""}};
  CHECK(reason({.fingerprints = last.fingerprints}) == Has{"did not give what was asked for"});
  CHECK(reason({.fingerprints = last.fingerprints, .checks_targets = false}) == "");
  last.pending = "it was killed";
  CHECK(reason({.fingerprints = last.fingerprints}) == "it was killed");
  last = {};
  CHECK(reason({.fingerprints = built_state().fingerprints}) == "first run");
}

}  // namespace gpubuild::test
