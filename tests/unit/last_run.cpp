// The rule of --again, and what is remembered for it. Nothing is built.
#include "gpubuild/config/options/last_run.hpp"

#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/config/preset/load.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

// Reads command lines as if they were typed in the project's folder, or in one below it.
struct Repeating : Sandbox {
  const Path start = std::filesystem::current_path();

  Repeating() { project("p NONE"); }
  ~Repeating() {
    std::error_code ignored;
    std::filesystem::current_path(start, ignored);
  }

  options::Invocation typed(const std::string& arguments, const std::string& folder = ".") const {
    std::filesystem::current_path(path(folder));
    return options::read_invocation(shell_split(arguments), env);
  }
  void ran(const std::string& arguments, const std::string& folder = ".") const {
    options::remember_run(typed(arguments, folder), path("build"));
  }
  // The options that hold in the end, without --again itself.
  std::string in_effect(const std::string& arguments, const std::string& folder = ".") const {
    const options::Invocation run = typed(arguments, folder);
    return join(options::canonical_words(run.flags, run.preset, {"core.again"}), " ");
  }
};

// Two members, whose presets give -n different meanings.
struct TwoMembers : Repeating {
  TwoMembers() {
    std::filesystem::remove(path("CMakeLists.txt"));
    write("gpubuild.toml", "[workspace]\nmembers = ['a', 'b']");
    write("a/CMakeLists.txt", "project(a NONE)");
    write("a/gpubuild.toml", "[options.narrow]\nshort = 'n'\n[options.extra]\nshort = 'x'");
    write("b/CMakeLists.txt", "project(b NONE)");
    write("b/gpubuild.toml", "[options.number]\nshort = 'n'\ntype = 'integer'");
  }

  std::string selected(const std::string& arguments, const std::string& folder = ".") const {
    std::string names;
    for (const options::Invocation& member : typed(arguments, folder).members) {
      if (member.membership.is_selected) names += member.membership.name;
    }
    return names;
  }
};

}  // namespace

TEST_CASE("a remembered flag stays until later ones set all that it sets, or take it back") {
  const auto own_options = [](const Path& /*file*/) {
    return std::optional<std::string>(
        "[options.once]\nremembered = false\n[options.flag]\ntype = 'arguments'");
  };
  const preset::Preset preset = preset::load_preset({.source_dir = "/p", .read = own_options});
  const auto flags = [&](const char* text) {
    return options::parse_command_line(shell_split(text), preset);
  };
  // The last run's options, the typed ones, and those of the first that are kept.
  const std::array<const char*, 3> rows[] = {
      {"--ninja -j3", "", "--ninja --jobs=3"},
      {"--ninja -j3", "-j4", "--ninja"},
      {"--ninja -j3", "--no-jobs", "--ninja"},
      {"--ninja -j3", "--no-ninja", "--jobs=3"},
      {"-a sm_80 --cache off --account x", "--no-architecture --no-cache --no-account", ""},
      {"--ninja -j3 --ninja -j4", "", "--ninja --jobs=4"},
      {"-j3 --no-jobs", "", ""},
      // The build type.
      {"-g", "-k", ""},
      {"-k", "-g", ""},
      {"-k", "--no-debug", "--relwithdebinfo"},
      {"--no-debug", "-k", "--debug=false"},
      // Lists.
      {"--package=deb --package=tgz", "", "--package=deb --package=tgz"},
      {"--package=deb --package=tgz", "--package=zip", ""},
      {"--package=tgz", "--no-package", ""},
      {"--package=tgz --no-package", "", "--no-package"},
      {"--no-package", "--package", ""},
      // Options that add up.
      {"-DA=1 -DB=1", "-DC=1", "--cmake-darg=A=1 --cmake-darg=B=1"},
      {"-DA=1 -DB=1", "-DA:STRING=2", "--cmake-darg=B=1"},
      {"-DA=1 -DA=1 -DA=2", "", "--cmake-darg=A=2"},
      {"-DA=1 --cmake-arg -Wdev", "--no-cmake-darg", "--cmake-arg=-Wdev"},
      {"-DA=1", "--cmake-arg '-DA=2 -DB=2'", ""},
      {"-DA=1 --cmake-arg -DA=2", "", "--cmake-darg=A=1 --cmake-arg=-DA=2"},
      {"--cmake-arg '-DA=1 -DB=1'", "-DA=2", "--cmake-arg=-DA=1 -DB=1"},
      {"--cmake-arg -Wdev --cmake-arg '-T one'", "--cmake-arg '-Wdev -T two'", ""},
      {"--sbatch-arg --exclusive", "--sbatch-arg --exclusive", ""},
      {"--sbatch-arg -c --sbatch-arg 4", "--sbatch-arg -N --sbatch-arg 4",
       "--sbatch-arg=-c --sbatch-arg=4"},
      {"--flag -X --flag -a --flag -X", "", "--flag=-X --flag=-a --flag=-X"},
      // Options of one run.
      {"--target q --file a.c --configure-only --fresh --reconfigure --json --once -g", "",
       "--debug"},
  };
  for (const auto& row : rows) {
    const auto kept = options::flags_to_keep(flags(row[0]), flags(row[1]), preset);
    CHECK_MESSAGE(join(options::canonical_words(kept, preset, {}), " ") == row[2],
                  format("{}, and then {}", row[0], row[1]));
  }
}

TEST_CASE_FIXTURE(Repeating, "--again is a switch like any other") {
  ran("-g --target q");
  CHECK(in_effect("--again=true") == "--debug");
  for (const char* words : {"--again=false", "--again --no-again"}) CHECK(in_effect(words).empty());
  CHECK(in_effect("--cmake-arg --again") == "--cmake-arg=--again");
  CHECK(error_of([&] { typed("--again=perhaps"); }) == Has{"neither true nor false"});
}

TEST_CASE_FIXTURE(Repeating, "a remembered path means the same in another folder") {
  write("src/a.c", "");
  write("installed/include/a.h", "");
  ran("--remote-cache 'not-yet|read-only' --prefix out --with installed");
  ran("--again --with ../installed", "src");
  CHECK(in_effect("--again", "src") ==
        format("--remote-cache=file:{0}/not-yet|read-only --prefix={0}/out --with={0}/installed",
               dir.generic_string()));
}

TEST_CASE_FIXTURE(Repeating, "the remembered preset and profiles can be replaced and taken back") {
  write("own.toml", "name = 'own'\n[profiles.one]\n[profiles.two]");
  ran("--preset own.toml --profile one");
  const auto has_profile = [&](const char* arguments, const char* name) {
    const options::Invocation run = typed(arguments);
    return find_named(run.preset.layers, name) != nullptr;
  };
  CHECK(has_profile("--again", "one"));
  CHECK(has_profile("--again --profile two", "two"));
  CHECK_FALSE(has_profile("--again --profile two", "one"));
  CHECK_FALSE(has_profile("--again --no-profile", "one"));
  CHECK(typed("--again --no-preset --no-profile").preset.name == "cmake");
}

TEST_CASE_FIXTURE(Repeating,
                  "a forgotten secret is asked for, unless it is replaced or taken back") {
  ran("-DUPLOAD_TOKEN=hush");
  CHECK(typed("--again").notices.all().size() == 1);
  CHECK(typed("--again -DUPLOAD_TOKEN:STRING=other").notices.all().empty());
  CHECK(typed("--again --no-cmake-darg").notices.all().empty());
}

TEST_CASE_FIXTURE(Repeating, "a release's record opens, without its repeats and its target") {
  write(
      "build/.gpubuild/run.json",
      R"({"format": 1, "home": "", "words": ["--cmake-darg=A=1", "--target=q", "--cmake-darg=A=1"]})");
  const options::Invocation run = options::on_top_of_build(typed(""), path("build"));
  CHECK(run.words == Words{"--cmake-darg=A=1"});
}

TEST_CASE_FIXTURE(TwoMembers, "another member's folder replaces the remembered choice of members") {
  ran("--project a --src_path .");
  CHECK(selected("--again") == "a");
  CHECK(selected("--again", "b") == "b");
  CHECK(selected("--again --no-project") == "ab");
  ran("--project a", "b");
  CHECK(selected("--again", "b") == "a");
}

TEST_CASE_FIXTURE(TwoMembers, "a letter means what it does to the chosen member") {
  CHECK(error_of([&] { typed("-n"); }) == Has{"-n is --narrow in a, but --number in b"});
  CHECK(error_of([&] { typed("--project a b -n"); }) == Has{"-n is --narrow in a"});
  CHECK(in_effect("-n --project a") == "--narrow --project=a");
  CHECK(in_effect("-xn2", "b") == "--extra --number=2");
  CHECK(in_effect("--project=a -n", "b") == "--project=a --narrow");
  ran("--project a");
  CHECK(in_effect("--again -n") == "--project=a --narrow");
  CHECK(in_effect("--again --project b -n2") == "--project=b --number=2");
}

#ifndef _WIN32
TEST_CASE_FIXTURE(Repeating, "--again repeats any bytes, and refuses a record that has lost some") {
  const std::string option = "--cmake-darg=A=caf\xe9-\xc3\xa9-\xef\xbf\xbd";
  ran(option);
  CHECK(in_effect("--again") == option);
  CHECK(options::on_top_of_build(typed(""), {}).words == Words{option});

  const auto record_as_release = [&](const std::string& word) {
    for (const Path& file : list_folder(root / "home/.cache/gpubuild/last"))
      write_file(file, json_text({{"format", 1}, {"home", dir.string()}, {"words", Words{word}}}));
  };
  record_as_release("--cmake-darg=A=\xc3\xa9");
  CHECK(in_effect("--again") == "--cmake-darg=A=\xc3\xa9");
  record_as_release(option);
  CHECK(error_of([&] { typed("--again"); }) == Has{"not UTF-8"});
}
#endif

TEST_CASE_FIXTURE(TwoMembers,
                  "a workspace in UTF-16 without its mark is refused from a member too") {
  std::string wide;
  for (const char c : read("gpubuild.toml")) wide += {c, '\0'};
  write("gpubuild.toml", wide);
  CHECK(error_of([&] { typed("", "a"); }) == Has{"UTF-16 without a byte order mark"});
  CHECK(error_of([&] { parse_json_file(wide, "f"); }) == Has{"save the file as UTF-8"});
}

TEST_CASE_FIXTURE(TwoMembers, "a workspace has 256 members at most") {
  write("gpubuild.toml", "[workspace]\nmembers = ['*']");
  for (int count = 2; count < 257; ++count) write(format("m{}/CMakeLists.txt", count), "");
  CHECK(error_of([&] { typed(""); }) == Has{"256 members at most"});
}

}  // namespace gpubuild::test
