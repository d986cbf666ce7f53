// The actions that presets can use.
#include "gpubuild/base/error.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/json.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/driver/actions.hpp"

namespace gpubuild::steps::action {

namespace fs = std::filesystem;

void Write::perform(const Say& /*say*/) const {
  write_file(file, join(lines, "\n") + "\n");
}

void Copy::perform(const Say& say) const {
  make_folder(folder);
  for (const std::string& pattern : patterns) {
    const std::vector<Path> files = glob(fs::absolute(pattern));
    if (files.empty() && pattern.find_first_of("*?") == std::string::npos)
      throw failure(format("there is no {} to copy", pattern),
                    "correct the step's `copy`, or run it after the step that makes this file");
    if (files.empty()) say(format("nothing matches {}", pattern));
    for (const Path& file : files) {
      const Path unfinished = folder / format(".{}.gpubuild-copy", file.filename());
      fs::remove(unfinished);
      fs::copy_file(file, unfinished);
      fs::rename(unfinished, folder / file.filename());
      say(format("copied {}", folder / file.filename()));
    }
  }
}

// A preset must not be able to empty a folder by a slip, so only gpubuild's own are removed whole.
void Remove::perform(const Say& /*say*/) const {
  static const Words k_signs_of_sources{"CMakeLists.txt", "gpubuild.toml", ".git"};
  const std::string hint = "nothing was removed; correct the step's pattern";
  std::vector<Path> paths;
  for (const std::string& pattern : patterns) {
    for (const Path& path : glob(fs::absolute(pattern))) {
      if (is_plain_folder(path) && path.parent_path().filename() != os::k_state_folder)
        throw failure(format("{} is a folder, and only files are removed", path), hint);
      if (contains(k_signs_of_sources, path.filename().string()) &&
          path.filename() != Path(pattern).filename()) {
        throw failure(format("{} takes in sources, such as {}", pattern, path), hint);
      }
      paths.push_back(path);
    }
  }
  for (const Path& path : paths) remove_tree(path);
}

void EditJson::perform(const Say& say) const {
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

}  // namespace gpubuild::steps::action
