#include "gpubuild/builddir/loss.hpp"

#include <set>

#include "discard.hpp"
#include "gpubuild/base/json.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/builddir/ownership.hpp"
#include "gpubuild/schedule/history.hpp"
#include "ninja_log.hpp"

namespace gpubuild::builddir {
namespace {

Loss loss_of(const std::set<Path>& files, const Path& build_dir, const Path& history_file) {
  constexpr double k_seconds_of_unknown_object = 1;
  const schedule::History history = schedule::read_history(history_file);
  const TextMap log = read_ninja_log(build_dir);
  std::set<std::string> commands;  // the log has a line for each output of one
  Loss loss;
  for (const Path& file : files) {
    const std::string name = cmake::name_in_graph(build_dir, file);
    const std::string line = lookup(log, name);
    const bool is_repeated = !line.empty() && !commands.insert(replace_all(line, name, "")).second;
    if (const auto known = history.find(name); known != history.end()) {
      loss.seconds += known->second.seconds;
    } else if (!line.empty()) {
      loss.seconds += is_repeated ? 0 : seconds_in(line);
    } else if (file.extension() == ".o" || file.extension() == ".obj") {
      loss.seconds += k_seconds_of_unknown_object;
    } else {
      continue;
    }
    ++loss.files;
  }
  return loss;
}

// By object.
std::map<Path, std::string> read_commands(const Path& file) {
  std::map<Path, std::string> commands;
  const Json list = read_json(file);
  for (const Json& entry : list.is_array() ? list : Json::array()) {
    const std::string command = entry.is_object() ? entry.value("command", "") : "";
    const std::string object = word_after(shell_split(command, os::quoting()), "-o");
    if (!object.empty()) commands[absolute_from(entry.value("directory", ""), object)] = command;
  }
  return commands;
}

}  // namespace

Loss loss_by_reset(const Path& build_dir, Reset reset, const Path& history_file) {
  Remover remover(build_dir, Remover::Mode::only_lists);
  discard_for(reset, remover);
  // A generator's time stands under the name of its folder.
  std::set<Path> files;
  for (Path file : remover.removed()) {
    while (file != build_dir && files.insert(file).second) file = file.parent_path();
  }
  return loss_of(files, build_dir, history_file);
}

Loss loss_by_new_commands(const Path& build_dir, const Path& history_file) {
  const auto before = read_commands(state_folder(build_dir) / k_built_commands);
  std::set<Path> objects;
  for (const auto& [object, command] : read_commands(build_dir / "compile_commands.json")) {
    const auto earlier = before.find(object);
    if (earlier != before.end() && earlier->second != command && path_exists(object))
      objects.insert(object);
  }
  return loss_of(objects, build_dir, history_file);
}

void keep_built_commands(const Path& build_dir) {
  const Path kept = state_folder(build_dir) / k_built_commands;
  std::error_code ignored;
  if (!path_exists(kept))
    std::filesystem::rename(build_dir / "compile_commands.json", kept, ignored);
}

}  // namespace gpubuild::builddir
