#include "gpubuild/builddir/install.hpp"

#include "gpubuild/builddir/remover.hpp"
#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/cmake/file_api.hpp"
#include "gpubuild/model/cmake/install_script.hpp"
#include "gpubuild/model/cmake/ninja_files.hpp"

namespace gpubuild::builddir {
namespace {

Path manifest_of(const Path& build_dir) {
  return build_dir / "install_manifest.txt";
}

// The files of the directory's last install, whoever ran it.
std::set<std::string> files_in_manifest(const Path& build_dir, const std::string& destdir) {
  std::set<std::string> files;
  for (const std::string& name : split(read_file(manifest_of(build_dir)).value_or(""), "\n"))
    files.insert(cmake::staged(destdir, Path(name).lexically_normal().generic_string()));
  return files;
}

bool is_same_time_to_cmake(os::FileTime a, os::FileTime b) {
  return std::chrono::abs(a - b) < std::chrono::seconds(1);
}

// What an install(CODE) copies is unknown, so any work that the build has done changes this
// fingerprint.
std::string stage_fingerprint(const Path& build_dir) {
  const cmake::InstallRules rules = cmake::read_install_rules(build_dir);
  const auto state = read_state(build_dir);
  const Configured configured = state->configured.value_or(Configured());
  std::string text = rules.digest + os::file_stamp(cmake::ninja_log(build_dir)) +
                     link_stamp(configured) + os::file_stamp(stage_of(build_dir));
  const Path prefix = cmake::install_destination(build_dir, "");
  for (const auto& [file, source] : rules.sources) {
    text += format("{} {} {}\n", source, os::file_stamp(source),
                   os::file_stamp(stage_of(build_dir) / file.lexically_relative(prefix)));
  }
  return digest(text);
}

// Only a path that the stage has is moved: the prefix may also hold what the project depends on.
std::string relocated(std::string text, const std::string& prefix, const Path& stage,
                      const Path& files) {
  constexpr std::string_view k_delimiters = "\"' \t\r\n;()=>";
  for (size_t at = 0; (at = text.find(prefix, at)) != std::string::npos; ++at) {
    const std::string_view before(text.data(), at);
    const size_t end = at + prefix.size();
    const std::string rest = text.substr(end, text.find_first_of(k_delimiters, end) - end);
    const bool starts_path = at == 0 || contains(k_delimiters, before.back()) ||
                             before.ends_with("-I") || before.ends_with("-L");
    if (!starts_path || !(rest.empty() || rest[0] == '/') || !path_exists(files.string() + rest))
      continue;
    text.replace(at, prefix.size(), stage.generic_string());
    at += stage.generic_string().size() - 1;
  }
  return text;
}

// `files` is the stage's temporary place under DESTDIR.
void relocate_package_files(const Path& files, const std::string& prefix, const Path& stage) {
  for (const Path& file : prefix.size() < 2 ? std::vector<Path>() : files_below(files)) {
    if ((file.extension() != ".cmake" && file.extension() != ".pc") || is_link(file)) continue;
    const std::string text = read_file(file).value_or("");
    if (const std::string moved = relocated(text, prefix, stage, files); moved != text)
      write_file(file, moved);
  }
}

// By their installed names: the build's own libraries and programs.
std::map<Path, Path> staged_binaries(const Path& build_dir, const std::string& destdir,
                                     const std::string& build_type) {
  const cmake::Reply reply = cmake::read_reply(build_dir, build_type);
  std::set<Path> built;
  for (const auto kind : {cmake::BuildTarget::Kind::library, cmake::BuildTarget::Kind::program}) {
    for (const Path& file : reply.artifacts(kind)) built.insert(real_path(file));
  }
  std::map<Path, Path> binaries;
  for (const auto& [file, source] : cmake::read_install_rules(build_dir).sources) {
    if (is_within(source, build_dir) && !is_link(source) && built.contains(real_path(source)))
      binaries[cmake::staged(destdir, file.generic_string())] = source;
  }
  return binaries;
}

// Where the system has no links, the copy stays.
void replace_by_link(const Path& file, const Path& built) {
  const Path link = file.string() + ".link";
  std::error_code error;
  if (!is_file(file)) return;
  std::filesystem::create_symlink(built, link, error);
  if (!error || is_link(link)) std::filesystem::rename(link, file);
}

std::string errors_in(std::string_view output) {
  Words said = split(output, "\n");
  std::erase_if(said, [](const std::string& line) { return line.starts_with("-- "); });
  return join(said, "\n  ");
}

void install_under(const std::string& destdir, const Path& build_dir, const Words& argv,
                   const Say& say) {
  const std::map<Path, Path> binaries =
      staged_binaries(build_dir, destdir, word_after(argv, "--config"));
  for (const auto& [file, built] : binaries) {
    if (is_link(file)) Remover(state_folder(build_dir)).remove_own(file);
  }
  Installation installation(build_dir, destdir);
  const os::Captured result =
      os::capture({argv, build_dir, {{"DESTDIR", destdir}, {"CMAKE_INSTALL_MODE", "COPY"}}}, {});
  if (!result.exit.ok()) {
    throw failure(format("it cannot be installed for the members that need it ({})\n  {}",
                         result.exit.describe(), errors_in(result.output)),
                  "its install rules must work after a build of the default target");
  }
  for (const auto& [file, built] : binaries) replace_by_link(file, built);
  relocate_package_files(cmake::install_destination(build_dir, destdir),
                         cmake::install_destination(build_dir, "").generic_string(),
                         stage_of(build_dir));
  installation.finish(say);
}

}  // namespace

Installation::Installation(const Path& build_dir, const std::string& destdir)
    : m_build_dir(build_dir),
      m_destdir(destdir),
      m_destination(cmake::install_destination(build_dir, destdir)),
      m_is_shared(!is_within(real_path(m_destination), real_path(build_dir))),
      m_last(read_outputs(build_dir).installed[digest(m_destination.string())]) {
  const cmake::InstallRules rules = cmake::read_install_rules(build_dir);
  m_next.scripts = rules.digest;
  std::map<std::string, Path> sources;
  for (const auto& [file, stamp] : m_last.stamps) sources[file] = Path();
  for (const auto& [file, source] : rules.sources)
    sources[cmake::staged(destdir, file.generic_string())] = source;
  if (m_is_shared) note_foreign(sources);

  for (const auto& [file, source] : sources) {
    const std::string source_stamp = m_next.source_stamps[file] = os::file_stamp(source);
    const auto times = os::times_of(file);
    if (!times || is_link(file) || !is_file(file)) continue;
    const auto source_times = source.empty() ? std::nullopt : os::times_of(real_path(source));
    const bool is_known = source_times && m_last.scripts == rules.digest &&
                          lookup(m_last.source_stamps, file) == source_stamp &&
                          lookup(m_last.stamps, file) == os::file_stamp(file) &&
                          source_times->changed <= times->changed;
    Retimed one{file, times->modified, os::k_long_ago, is_known ? "" : os::content_digest(file)};
    if (source_times && (is_known || one.digest == os::content_digest(source)))
      one.given =
          is_same_time_to_cmake(one.own, source_times->modified) ? one.own : source_times->modified;
    if (one.given != one.own) retime(one.file, one.given);
    m_retimed.push_back(one);
  }
  for (const auto& [file, stamp] : m_next.source_stamps) {
    if (!stamp.empty() && (!os::times_of(file) || !own_stamp(file).empty()))
      m_last.copies[file] = stamp;
  }
  record(m_last);
}

Installation::~Installation() {
  if (m_retimed.empty()) return;
  try {
    restore_times();
    record(m_last);
  } catch (const std::exception&) {
    // The failure of the install is the one to report.
  }
}

std::string Installation::own_stamp(const std::string& file) const {
  const bool is_own =
      has_stamp(file, lookup(m_last.stamps, file)) || has_stamp(file, lookup(m_last.copies, file));
  return is_own ? stamp_of(file) : "";
}

const std::vector<Installed>& Installation::neighbours() {
  if (m_neighbours) return *m_neighbours;
  std::vector<Installed>& records = m_neighbours.emplace();
  for (const Path& folder : list_folder(m_build_dir.parent_path())) {
    if (is_plain_folder(folder) && is_folder(state_folder(folder)) && folder != m_build_dir)
      records.push_back(read_outputs(folder).installed[digest(m_destination.string())]);
  }
  return records;
}

void Installation::note_foreign(const std::map<std::string, Path>& sources) {
  const std::set<std::string> listed = files_in_manifest(m_build_dir, m_destdir);
  for (const auto& entry : sources) {
    const std::string& file = entry.first;
    const auto has_made = [&](const Installed& one) {
      return (one.stamps.contains(file) || one.copies.contains(file)) &&
             !one.foreign.contains(file);
    };
    if (!os::times_of(file)) {
      m_last.foreign.erase(file);
    } else if (m_last.foreign.contains(file) ||
               !(has_made(m_last) || listed.contains(file) || find_where(neighbours(), has_made))) {
      m_last.foreign.insert(file);
      m_foreign[file] = stamp_of(file);
    }
  }
}

void Installation::drop(const Path& file, const std::string& stamp, const Say& say) {
  const std::string name = file.generic_string();
  const auto lists_it = [&](const Installed& other) { return other.stamps.contains(name); };
  if (!os::times_of(file) || is_plain_folder(file) || !has_stamp(file, stamp)) return;
  Remover remover(m_destination);
  if (!m_is_shared) {
    if (!remover.remove_unchanged(file, stamp)) return;
    say(format("-- No longer installed: {}", file));
  } else {
    if (m_last.foreign.contains(name) || find_where(neighbours(), lists_it)) return;
    const Path aside = remover.set_aside(file, m_build_dir);
    if (aside.empty()) return;
    say(format("-- No longer installed: {} (moved to {})", file, aside));
  }
  remover.remove_empty_folders(file.parent_path(), [](const Path&) { return true; });
}

void Installation::retime(const std::string& file, os::FileTime time) {
  const bool is_own = !own_stamp(file).empty();
  os::set_modified(file, time);
  if (is_own) m_last.stamps[file] = stamp_of(file);
  m_last.source_stamps.erase(file);
}

void Installation::record(const Installed& installed) const {
  Outputs outputs = read_outputs(m_build_dir);
  outputs.installed[digest(m_destination.string())] = installed;
  write_outputs(m_build_dir, outputs);
}

void Installation::restore_times() {
  for (const Retimed& one : std::exchange(m_retimed, {})) {
    const auto times = os::times_of(one.file);
    if (!times) continue;
    const bool is_same = one.digest.empty() ? is_same_time_to_cmake(times->modified, one.given)
                                            : os::content_digest(one.file) == one.digest;
    if (!is_same) {
      retime(one.file, std::chrono::system_clock::now());
    } else if (times->modified != one.own) {
      retime(one.file, one.own);
    }
  }
}

void Installation::finish(const Say& say) {
  restore_times();
  const TextMap source_stamps = std::exchange(m_next.source_stamps, {});
  for (const std::string& file : files_in_manifest(m_build_dir, m_destdir)) {
    m_next.stamps[file] = stamp_of(file);
    // A file whose bytes are the same has its own time back.
    if (has_stamp(file, lookup(m_foreign, file))) m_next.foreign.insert(file);
    m_next.source_stamps[file] = lookup(source_stamps, file);
  }
  // A rule may have been passed over, as one for another build type is.
  std::erase_if(m_last.copies, [&](const auto& copy) {
    return source_stamps.contains(copy.first) && !m_last.stamps.contains(copy.first);
  });
  for (const auto& [name, stamp] : overlaid(m_last.stamps, m_last.copies)) {
    const Path file = Path(name).lexically_normal();
    if (!m_next.stamps.contains(file.generic_string())) drop(file, own_stamp(name), say);
  }
  record(m_next);
}

bool is_stage_current(const Path& build_dir) {
  return read_state(build_dir)->staged == stage_fingerprint(build_dir);
}

void stage(const Path& build_dir, const std::string& cmake, const std::string& build_type,
           const Say& say) {
  update_state(build_dir, [](State& state) { state.staged.clear(); });
  const std::string destdir = (state_folder(build_dir) / "stage-root").generic_string();
  const Path inside = absolute_from({}, cmake::install_destination(build_dir, destdir));
  const Path stage = stage_of(build_dir);
  if (!is_within(inside, destdir))
    throw failure(
        format("it cannot be staged, since its prefix leads out of the stage, to {}", inside),
        "give an absolute --prefix without ..");
  // Without a record of what it holds, a stage could keep a file that is no longer installed.
  if (!is_plain_folder(stage) ||
      !read_outputs(build_dir).installed.contains(digest(inside.string())))
    remove_state(build_dir, "stage");
  remove_state(build_dir, "stage-root");
  make_folder(inside.parent_path());
  make_folder(stage);
  std::filesystem::rename(stage, inside);

  // People uninstall by install_manifest.txt, so that of the last real install is put back.
  const auto manifest = read_file(manifest_of(build_dir));
  Words argv{cmake, "--install", build_dir.generic_string()};
  if (!build_type.empty()) append(argv, {"--config", build_type});
  install_under(destdir, build_dir, argv, say);
  manifest ? write_file(manifest_of(build_dir), *manifest)
           : Remover(build_dir).remove_own(manifest_of(build_dir));

  std::filesystem::rename(inside, stage);
  std::string names;
  for (const Path& file : files_below(stage)) names += format("{}\n", file);
  const std::string fingerprint = stage_fingerprint(build_dir);
  update_state(build_dir, [&](State& state) {
    state.staged = fingerprint;
    state.staged_names = digest(names);
  });
}

}  // namespace gpubuild::builddir
