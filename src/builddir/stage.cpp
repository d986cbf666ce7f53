#include "gpubuild/builddir/stage.hpp"

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/process.hpp"
#include "gpubuild/builddir/built.hpp"
#include "gpubuild/builddir/install.hpp"
#include "gpubuild/builddir/remover.hpp"
#include "gpubuild/model/cmake/install_script.hpp"
#include "ninja_log.hpp"

namespace gpubuild::builddir {
namespace {

constexpr std::string_view k_staged_record = "staged";
constexpr std::string_view k_stage_root = "stage-root";

// What an install(CODE) copies is unknown, so whatever the build has done counts.
std::string stage_fingerprint(const Path& build_dir) {
  const cmake::InstallRules rules =
      cmake::read_install_rules(build_dir, stage_of(build_dir).generic_string());
  std::string text = rules.digest + os::file_stamp(ninja_log(build_dir)) +
                     link_stamp(read_configured(build_dir).value_or(Configured())) +
                     (is_folder(stage_of(build_dir)) ? "" : "gone");
  for (const auto& [file, source] : rules.sources)
    text += format("{} {} {}\n", source, os::file_stamp(source), os::file_stamp(file));
  return "1 " + digest(text);
}

// Only a path that the stage has is moved: the prefix may also hold what the project depends on.
std::string relocated(std::string text, const std::string& prefix, const Path& stage) {
  constexpr std::string_view k_delimiters = "\"' \t\r\n;()=>";
  for (size_t at = 0; (at = text.find(prefix, at)) != std::string::npos; ++at) {
    const std::string_view before(text.data(), at);
    const size_t end = at + prefix.size();
    const std::string rest = text.substr(end, text.find_first_of(k_delimiters, end) - end);
    const bool starts_path = at == 0 || contains(k_delimiters, before.back()) ||
                             before.ends_with("-I") || before.ends_with("-L");
    if (!starts_path || !(rest.empty() || rest[0] == '/') || !path_exists(stage.string() + rest))
      continue;
    text.replace(at, prefix.size(), stage.generic_string());
    at += stage.generic_string().size() - 1;
  }
  return text;
}

class Stager {
public:
  explicit Stager(const Path& build_dir)
      : m_build_dir(build_dir),
        m_stage(stage_of(build_dir)),
        m_prefix(cmake::install_destination(build_dir, "").generic_string()),
        m_rules(cmake::read_install_rules(build_dir, m_stage.generic_string())),
        m_destination{.prefix = m_stage.generic_string()} {
    if (!m_rules.has_absolute_destinations) return;
    m_rules = cmake::read_install_rules(build_dir);
    m_destination = {(state_folder(build_dir) / k_stage_root).generic_string()};
  }

  void run(const Words& install, const Say& say) const {
    make_stage();
    const std::map<Path, Path> binaries = staged_binaries();
    for (const auto& [file, built] : binaries) {
      if (is_link(file)) Remover(state_folder(m_build_dir)).remove_own(file);
    }
    begin_install(m_build_dir, m_destination);
    const Words argv =
        m_destination.prefix.empty() ? install : with(install, {"--prefix", m_destination.prefix});
    const os::Captured answer = os::capture(
        {argv, m_build_dir, {{"DESTDIR", m_destination.destdir}, {"CMAKE_INSTALL_MODE", "COPY"}}},
        {});
    if (!answer.exit.ok()) {
      restore_installed_times(m_build_dir);
      throw failure(format("it cannot be installed for the members that need it ({})\n  {}",
                           answer.exit.describe(), complaint_in(answer.output)),
                    "its install rules must work after a build of the default target");
    }
    for (const auto& [file, built] : binaries) replace_by_link(file, built);
    relocate_package_files();
    finish_install(m_build_dir, state_folder(m_build_dir), m_destination, say);
  }

private:
  static std::string complaint_in(std::string_view output) {
    Words said = split(output, "\n");
    std::erase_if(said, [](const std::string& line) { return line.starts_with("-- "); });
    return join(said, "\n  ");
  }

  void make_stage() const {
    const Path folder = m_destination.prefix.empty()
                            ? Path(cmake::staged(m_destination.destdir, m_prefix))
                            : m_stage;
    std::error_code error;
    if (std::filesystem::read_symlink(m_stage, error) != (folder == m_stage ? Path() : folder))
      remove_state(m_build_dir, m_stage.filename().string());
    make_folder(folder);
    if (path_exists(m_stage)) return;
    std::filesystem::create_directory_symlink(folder, m_stage, error);
    if (error) {
      throw failure(format("its install rules have absolute destinations, and {} cannot be a "
                           "link: {}",
                           m_stage, error.message()),
                    "make the destinations relative to the prefix");
    }
  }

  Path staged(const Path& file) const {
    return cmake::staged(m_destination.destdir, file.generic_string());
  }

  std::map<Path, Path> staged_binaries() const {
    const Configured configured = read_configured(m_build_dir).value_or(Configured());
    std::set<Path> built;
    for (const auto* files : {&configured.libraries, &configured.programs}) {
      for (const Path& file : *files) built.insert(real_path(file));
    }
    std::map<Path, Path> binaries;
    for (const auto& [file, source] : m_rules.sources) {
      if (is_within(source, m_build_dir) && !is_link(source) && built.contains(real_path(source)))
        binaries[staged(file)] = source;
    }
    return binaries;
  }

  // Where the system has no links, the copy stays.
  static void replace_by_link(const Path& file, const Path& built) {
    const Path link = file.string() + ".link";
    std::error_code error;
    if (!is_file(file)) return;
    std::filesystem::create_symlink(built, link, error);
    if (!error || is_link(link)) std::filesystem::rename(link, file);
  }

  void relocate_package_files() const {
    if (m_prefix.size() < 2) return;
    for (const Path& file : files_below(real_path(m_stage))) {
      if ((file.extension() != ".cmake" && file.extension() != ".pc") || is_link(file)) continue;
      const std::string text = read_file(file).value_or("");
      if (const std::string moved = relocated(text, m_prefix, m_stage); moved != text)
        write_file(file, moved);
    }
  }

  Path m_build_dir;
  Path m_stage;
  std::string m_prefix;  // as configured
  cmake::InstallRules m_rules;
  Destination m_destination;
};

}  // namespace

bool is_stage_current(const Path& build_dir) {
  const auto record = read_file(state_folder(build_dir) / k_staged_record);
  return record && *record == stage_fingerprint(build_dir);
}

void stage(const Path& build_dir, const std::string& cmake, const std::string& build_type,
           const Say& say) {
  remove_state(build_dir, k_staged_record);
  // People uninstall by this list, so it stays that of the last real install.
  const Path manifest = build_dir / "install_manifest.txt";
  const auto installed = read_file(manifest);
  Words install{cmake, "--install", build_dir.generic_string()};
  if (!build_type.empty()) append(install, {"--config", build_type});
  Stager(build_dir).run(install, say);
  installed ? write_file(manifest, *installed) : Remover(build_dir).remove_own(manifest);
  write_file(state_folder(build_dir) / k_staged_record, stage_fingerprint(build_dir));
}

}  // namespace gpubuild::builddir
