#include "gpubuild/builddir/made.hpp"

#include "gpubuild/builddir/ownership.hpp"
#include "gpubuild/builddir/records.hpp"

namespace gpubuild::builddir {
namespace {

constexpr std::string_view k_made_record = "made.json";
// In place of a stamp.
const std::string k_folder_stamp = "folder";
const std::string k_foreign_stamp = "foreign";

std::string own_stamp(const Path& file) {
  std::error_code ignored;
  return is_link(file) ? "link " + std::filesystem::read_symlink(file, ignored).generic_string()
                       : os::file_stamp(file);
}

}  // namespace

MadeFiles::MadeFiles(const Path& build_dir) : m_build_dir(build_dir) {
  read_state(build_dir, k_made_record, [&](const Json& json) {
    if (json.at("build_dir") != build_dir.generic_string()) return;
    for (const auto& [name, maker] : pairs_from(json.at("outputs"))) {
      if (const auto known = parse_name<Maker>(k_maker_names, maker))
        m_outputs[build_dir / name] = *known;
    }
    for (const auto& [name, stamp] : pairs_from(json.at("stamps")))
      m_stamps[build_dir / name] = stamp;
    m_was_recorded = true;
  });
}

void MadeFiles::save() const {
  TextMap outputs;
  TextMap stamps;
  for (const auto& [file, maker] : m_outputs)
    outputs[cmake::name_in_graph(m_build_dir, file)] = name_in(k_maker_names, maker);
  for (const auto& [file, stamp] : m_stamps)
    stamps[cmake::name_in_graph(m_build_dir, file)] = stamp;
  write_state(m_build_dir, k_made_record,
              {{"build_dir", m_build_dir.generic_string()},
               {"outputs", as_pairs(outputs)},
               {"stamps", as_pairs(stamps)}});
}

void MadeFiles::declare(const cmake::BuildGraph& graph, const std::vector<Maker>& makers) {
  std::erase_if(m_outputs, [](const auto& output) { return !os::times_of(output.first); });
  // Make has a target's byproducts in one list, so a download's are told by their company.
  Words downloading;
  for (size_t at = 0; at < graph.size(); ++at) {
    const cmake::Edge& edge = graph[at];
    if (makers[at] == Maker::download && !edge.target_folder.empty())
      append_new(downloading, edge.target_folder);
    const bool is_downloads =
        makers[at] == Maker::unknown && contains(downloading, edge.target_folder);
    for (const Path& file : makers[at] == Maker::compiler ? std::vector<Path>() : edge.outputs) {
      if (is_within(file, m_build_dir) && file != m_build_dir)
        m_outputs[file] = is_downloads ? Maker::download : makers[at];
    }
  }
}

bool MadeFiles::absorb(const Window& window) {
  std::erase_if(m_stamps, [](const auto& entry) { return !os::times_of(entry.first); });
  const auto absorb_file = [&](const Path& file) {
    const auto times = os::times_of(file);
    if (!times) return;
    if (times->changed >= window.from && times->changed <= window.until)
      m_stamps[file] = own_stamp(file);
    if (times->changed > window.until && m_outputs.contains(file))
      m_stamps.try_emplace(file, k_foreign_stamp);
  };
  bool has_new_folder = false;
  for (const auto& [output, maker] : m_outputs) {
    if (window.has_run && !window.has_run(output)) continue;
    if (!is_plain_folder(output)) {
      absorb_file(output);
    } else if (!path_exists(output / "CMakeFiles")) {
      has_new_folder |= std::exchange(m_stamps[output], k_folder_stamp) != k_folder_stamp;
      for (const Path& file : files_below(output)) absorb_file(file);
    }
  }
  return has_new_folder;
}

// A plain `make` leaves no trace, so a declared output that no build has been seen to touch counts.
bool MadeFiles::includes(const Path& file) const {
  const auto entry = m_stamps.find(file);
  if (entry == m_stamps.end()) return m_outputs.contains(file);
  // An archive of the directory, as in a pipeline's cache, keeps only whole seconds.
  const std::string stamp = own_stamp(file);
  return stamp == entry->second || stamp == format("{}.0", split_once(entry->second, ".").first);
}

}  // namespace gpubuild::builddir
