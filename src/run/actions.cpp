#include "gpubuild/run/actions.hpp"

#include "action_list.hpp"
#include "gpubuild/cmake/project.hpp"
#include "gpubuild/tree/ownership.hpp"
#include "gpubuild/tree/prepare.hpp"
#include "gpubuild/tree/unfinished.hpp"

namespace gpubuild::run {
namespace {

// Checks again, because the action can be pasted into a shell long after it was planned.
void prepare(const Words& arguments, const Say& /*say*/) {
  const tree::Reset reset = tree::parse_reset(arguments[0]);
  const Path build_dir = std::filesystem::absolute(arguments[1]);
  const Path source_dir = std::filesystem::absolute(arguments[2]);
  tree::check_ownership(build_dir, source_dir,
                        cmake::read_project(source_dir, cmake::Depth::top_file).name);
  tree::prepare(build_dir, source_dir, reset);
}

struct Action {
  std::string_view name;
  std::string_view usage;  // one word for each argument that must be there
  void (*perform)(const Words& arguments, const Say& say);
};

constexpr Action k_actions[] = {
    {"prepare", "cache|nested|objects|all BUILD_DIR SOURCE_DIR", prepare},
    {"discard", "BUILD_DIR",
     [](const Words& arguments, const Say&) {
       tree::discard_unfinished(absolute_here(arguments[0]));
     }},
    {"write", "FILE LINE...", write_lines},
    {"copy", "FOLDER PATTERN...", copy_files},
    {"remove", "PATTERN...", remove_files},
    {"edit-json", "PATTERN KEY=VALUE|KEY+=WORDS...", edit_json},
    {"prune", "BUILD_DIR BUILD_ROOT DESTDIR", prune_installed},
    {"cleanup", "BUILD_DIR", clean_up},
    {"compile-share", "LIST", compile_share},
    {"publish", "FOLDER BUILD_DIR CMAKE FACTS", publish_packages},
    {"system-install", "BUILD_DIR FORMAT COMMAND...", install_packages},
};

}  // namespace

void perform_action(const Words& words, const Say& say) {
  const std::string kind = words.empty() ? "" : words[0];
  const Action* action = find_named(k_actions, kind);
  if (action == nullptr)
    throw usage_error(format("unknown action '{}'", kind), did_you_mean(kind, names_of(k_actions)));
  if (words.size() <= split(action->usage).size()) {
    throw usage_error(format("usage: gpubuild action {} {}", kind, action->usage));
  }
  try {
    action->perform({words.begin() + 1, words.end()}, say);
  } catch (const std::filesystem::filesystem_error& error) {
    throw failure(format("{}: {}", error.path1(), error.code().message()));
  }
}

}  // namespace gpubuild::run
