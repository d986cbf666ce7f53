#include "gpubuild/driver/actions.hpp"

#include "gpubuild/base/json.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/builddir/install.hpp"
#include "gpubuild/builddir/tidy.hpp"
#include "gpubuild/driver/package/publish.hpp"
#include "gpubuild/driver/slurm/slurm.hpp"
#include "gpubuild/driver/testing/gpus.hpp"
#include "gpubuild/model/cmake/project.hpp"
#include "kernels/single_files.hpp"

namespace gpubuild::driver {
namespace {

namespace fs = std::filesystem;

// An action's words after its name.
struct Arguments {
  Words words;
  const Say& say;

  // Empty for an optional argument that was not given.
  std::string operator[](size_t index) const { return index < words.size() ? words[index] : ""; }
  Path path(size_t index) const { return absolute_here(words[index]); }
  Words from(size_t index) const {
    return {words.begin() + static_cast<ptrdiff_t>(index), words.end()};
  }
  builddir::Tell tell() const {
    return [this](const Notice& notice) { say(notice.text); };
  }
};

// The directory's owner is checked again, because the action can be pasted into a shell long after
// it was planned.
void prepare(const Arguments& arguments) {
  const Words& names = names_for(builddir::Reset());
  const auto reset = parse_name<builddir::Reset>(names, arguments[0]);
  if (!reset)
    throw usage_error(format("unknown reset '{}'", arguments[0]),
                      did_you_mean(arguments[0], names));
  const Path build_dir = arguments.path(1);
  const Path source_dir = arguments.path(2);
  builddir::check_ownership(build_dir, source_dir,
                            cmake::read_project(source_dir, cmake::Depth::top_file).name);
  builddir::reset(build_dir, source_dir, *reset, arguments.tell());
  builddir::prepare_for_cmake(build_dir, source_dir);
}

void compile_files(const Arguments& arguments) {
  const Words words = arguments.from(2);
  const auto dashes = std::find(words.begin(), words.end(), "--");
  const auto build = [&](const ToolRuns& runs) {
    for (const ToolRun& run : runs) {
      const os::Exit exit =
          os::run({with({arguments[1]}, run.arguments), arguments.path(0), run.environment}, {});
      if (!exit.ok()) throw failure(format("{} failed ({})", arguments[1], exit.describe()));
    }
  };
  SingleFiles{arguments.path(0), build, arguments.tell()}.compile(
      {words.begin(), dashes}, {dashes == words.end() ? dashes : dashes + 1, words.end()});
}

void copy_files(const Path& folder, const Words& patterns, const Say& say) {
  make_folder(folder);
  for (const std::string& pattern : patterns) {
    const std::vector<Path> files = glob(fs::absolute(pattern));
    if (files.empty() && pattern.find_first_of("*?") == std::string::npos)
      throw failure(format("there is no {} to copy", pattern),
                    "correct the step's `copy`, or run it after the step that makes this file");
    if (files.empty()) say(format("nothing matches {}", pattern));
    for (const Path& file : files) {
      const Path unfinished = folder / format(".{}.gpubuild-copy", file.filename());
      builddir::Remover(folder).remove_own(unfinished);
      fs::copy_file(file, unfinished);
      fs::rename(unfinished, folder / file.filename());
      say(format("copied {}", folder / file.filename()));
    }
  }
}

void edit_json(const Path& pattern, const Words& edits, const Say& say) {
  Path file;
  try {
    file = only_match(fs::absolute(pattern));
  } catch (const Error& error) {
    throw failure(error.what(), error.hint());
  }
  Json json = read_json(file);
  if (!json.is_object()) throw failure(format("{} does not hold a JSON object", file));
  for (const std::string& edit : edits) {
    const auto [target, value] = split_once(edit, "=");
    if (!target.ends_with('+')) {
      json[std::string(target)] = value;
      continue;
    }
    Json& member = json[std::string(target.substr(0, target.size() - 1))];
    if (!member.is_null() && !member.is_string())
      throw failure(format("\"{}\" in {} is not a string", trim(target, "+"), file));
    const std::string old = member.is_null() ? "" : member.get<std::string>();
    if (!has_text(format(" {} ", old), format(" {} ", value)))
      member = trim(format("{} {}", old, value));
  }
  write_file(real_path(file), json_text(json));
  say(format("edited {}", file));
}

void share_gpus(const Arguments& arguments) {
  const auto [variable, ids] = split_once(arguments.words[1], "=");
  testing::run_ctest(arguments.from(4), arguments.path(0),
                     {std::string(variable), split(ids, ","), split(arguments[2], ",")},
                     parse_integer(arguments[3]).value_or(0), arguments.say);
}

struct KnownAction {
  std::string_view usage;
  void (*perform)(const Arguments&);
};

constexpr KnownAction k_actions[] = {
    {"prepare cache|nested|links|compiles|layout|all BUILD_DIR SOURCE_DIR", prepare},
    {"refresh BUILD_DIR", [](const Arguments& a) { builddir::refresh(a.path(0), a.tell()); }},
    {"compile BUILD_DIR BUILD_TOOL SOURCE... [-- FLAG...]", compile_files},
    {"write FILE LINE...",
     [](const Arguments& a) { write_file(a[0], join(a.from(1), "\n") + "\n"); }},
    {"copy FOLDER PATTERN...", [](const Arguments& a) { copy_files(a[0], a.from(1), a.say); }},
    {"remove PATTERN...", [](const Arguments& a) { builddir::remove_matching(a.words); }},
    {"edit-json PATTERN KEY=VALUE|KEY+=WORDS...",
     [](const Arguments& a) { edit_json(a[0], a.from(1), a.say); }},
    {"stage BUILD_DIR CMAKE [BUILD_TYPE]",
     [](const Arguments& a) { builddir::stage(a.path(0), a[1], a[2], a.say); }},
    {"share-gpus TEST_DIR VARIABLE=IDS NUMBERS TESTS_PER_GPU CTEST...", share_gpus},
    {"start-test COMMAND...", [](const Arguments& a) { testing::start_test(a.words, a.say); }},
    {"cleanup BUILD_DIR [PATTERN...]",
     [](const Arguments& a) {
       a.say("freed " + format_size(builddir::remove_intermediates(a.path(0), a.from(1))));
     }},
    {"compile-share LIST", [](const Arguments& a) { slurm::compile_share(a[0], a.say); }},
    {"publish BUILD_DIR CMAKE FACTS",
     [](const Arguments& a) { package::publish(a.path(0), a[1], a[2], a.say); }},
    {"system-install BUILD_DIR FORMAT COMMAND...",
     [](const Arguments& a) { package::install_on_system(a.path(0), a[1], a.from(2), a.say); }}};

}  // namespace

void perform(const Words& action, const Say& say) {
  const std::string name = action.empty() ? "" : action[0];
  Words names;
  for (const KnownAction& known : k_actions) {
    if (names.emplace_back(split_once(known.usage, " ").first) != name) continue;
    if (action.size() < split(split_once(known.usage, "[").first).size())
      throw usage_error(format("usage: gpubuild action {}", known.usage));
    try {
      return known.perform({{action.begin() + 1, action.end()}, say});
    } catch (const fs::filesystem_error& error) {
      throw failure(format("{}: {}", error.path1(), error.code().message()));
    }
  }
  throw usage_error(format("unknown action '{}'", name), did_you_mean(name, names));
}

}  // namespace gpubuild::driver
