#include "gpubuild/builddir/configured_files.hpp"

#include "gpubuild/builddir/contents.hpp"
#include "gpubuild/model/cmake/listfile.hpp"

namespace gpubuild::builddir {
namespace {

constexpr std::string_view k_held_folder = "held";

Path held_file(const Path& build_dir, const std::string& name) {
  return state_folder(build_dir) / k_held_folder / name;
}

// The last parts of all words in the scripts that download something.
std::set<std::string> names_near_downloads(const std::vector<Path>& scripts) {
  std::set<std::string> names;
  for (const Path& script : scripts) {
    const std::string text = cmake::is_script(script) ? read_file(script).value_or("") : "";
    if (!has_text(text, "DOWNLOAD") && !has_text(text, "curl") && !has_text(text, "wget")) continue;
    for (const std::string& word : split(text, " \t\r\n()\"/")) names.insert(word);
  }
  return names;
}

}  // namespace

ConfiguredFiles::ConfiguredFiles(const Path& build_dir) : m_build_dir(build_dir) {
  const Path folder = held_file(build_dir, "");
  for (const Path& file : files_below(folder))
    m_held.push_back(file.lexically_relative(folder).generic_string());
  put_back();
}

ConfiguredFiles::~ConfiguredFiles() {
  try {
    put_back();
  } catch (const std::exception&) {
    return;  // the next run does it
  }
}

void ConfiguredFiles::hold(
    const std::function<bool(const std::string&, const Written&)>& is_chosen) {
  const Remover remover(m_build_dir);
  for (const auto& [name, written] : m_outputs.configured) {
    const Path file = m_build_dir / name;
    if (!is_chosen(name, written) || !has_stamp(file, written.stamp) || !remover.reaches(file))
      continue;
    make_folder(held_file(m_build_dir, name).parent_path());
    std::filesystem::rename(file, held_file(m_build_dir, name));
    m_held.push_back(name);
  }
}

void ConfiguredFiles::hold_back() {
  m_outputs = read_outputs(m_build_dir);
  m_attempt = Attempt::first;
  m_in_doubt.clear();
  m_started = os::file_clock_now();
  hold([](const std::string& name, const Written& written) {
    return !written.is_written_once && (cmake::is_header(name) || cmake::is_source(name));
  });
}

// Restores each held file, with its old time, unless CMake has written other text in its place.
void ConfiguredFiles::put_back() {
  for (const std::string& name : std::exchange(m_held, {})) {
    const Path file = m_build_dir / name;
    const Path held = held_file(m_build_dir, name);
    if (!os::times_of(held) || (os::times_of(file) && read_file(file) != read_file(held))) continue;
    make_folder(file.parent_path());
    std::filesystem::rename(held, file);
  }
  remove_state(m_build_dir, k_held_folder);
}

bool ConfiguredFiles::lacks_any() const {
  return find_where(m_held,
                    [&](const std::string& name) { return !os::times_of(m_build_dir / name); });
}

void ConfiguredFiles::note_written(const std::vector<Path>& scripts) {
  const Contents contents = list_contents(m_build_dir);
  std::optional<std::set<std::string>> downloads;
  for (const Path& file : contents.files) {
    const std::string name = cmake::name_in_graph(m_build_dir, file);
    const bool is_known = m_outputs.configured.contains(name);
    // A coarse change time alone would take in what a build wrote within the same second.
    if (last_change(file) < m_started &&
        (!is_changed_since(file, m_started) || m_outputs.stamps.contains(name) ||
         m_outputs.generated.contains(name) || !cmake::is_header(file))) {
      continue;
    }
    if (!is_known && !downloads) downloads = names_near_downloads(scripts);
    if (is_known || !downloads->contains(file.filename().string()))
      m_outputs.configured[name].stamp = stamp_of(file);
  }
  std::erase_if(m_outputs.configured,
                [&](const auto& entry) { return !os::times_of(m_build_dir / entry.first); });
  for (const Path& folder : contents.empty_folders)
    m_outputs.empty_folders.insert(cmake::name_in_graph(m_build_dir, folder));
}

bool ConfiguredFiles::release(const std::optional<std::vector<Path>>& scripts, const Tell& tell) {
  Words missing;
  for (const std::string& name : m_held) {
    const bool is_back = os::times_of(m_build_dir / name).has_value();
    if (is_back) m_outputs.configured[name].is_proven = true;
    if (!is_back) missing.push_back(name);
  }
  const auto is_unproven = [&](const std::string& name) {
    return !m_outputs.configured[name].is_proven;
  };
  if (m_attempt == Attempt::first && find_where(missing, is_unproven) && scripts) {
    m_attempt = Attempt::without_stamps;
    std::copy_if(missing.begin(), missing.end(), std::back_inserter(m_in_doubt), is_unproven);
    const std::set<std::string> held(m_held.begin(), m_held.end());
    hold([&](const std::string& name, const Written&) { return !held.contains(name); });
    return false;
  }
  // CMake may have failed for lack of a held file, so it gets one more run with all of them.
  if (m_attempt != Attempt::with_everything && find_where(missing, is_unproven) && !scripts) {
    if (m_attempt == Attempt::first) m_in_doubt = missing;
    m_attempt = Attempt::with_everything;
    put_back();
    return false;
  }

  std::vector<Path> set_aside;
  for (const std::string& name : scripts ? missing : Words()) {
    if (!is_unproven(name)) {
      remove_state(m_build_dir, format("{}/{}", k_held_folder, name));
    } else if (cmake::is_header(name) || cmake::is_source(name)) {
      make_folder((m_build_dir / name).parent_path());
      std::filesystem::rename(held_file(m_build_dir, name), m_build_dir / name);
      Remover(m_build_dir).set_aside(set_aside.emplace_back(m_build_dir / name));
    }
  }
  put_back();
  if (scripts) {
    for (const std::string& name : m_in_doubt) m_outputs.configured[name].is_written_once = true;
  }
  note_written(scripts.value_or(std::vector<Path>()));
  write_outputs(m_build_dir, m_outputs);
  if (!set_aside.empty()) tell({Notice::Level::note, describe_set_aside(set_aside, m_build_dir)});
  return true;
}

}  // namespace gpubuild::builddir
