#include "gpubuild/builddir/install.hpp"

#include "gpubuild/builddir/ownership.hpp"
#include "gpubuild/builddir/records.hpp"
#include "gpubuild/builddir/remover.hpp"
#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/cmake/install_script.hpp"

namespace gpubuild::builddir {
namespace {

constexpr std::string_view k_installing_record = "installing.json";

// Both maps are by destination.
struct Installed {
  std::string scripts;  // their digest
  TextMap stamps;
  TextMap source_stamps;
};

struct Retimed {
  std::string file;
  os::FileTime own;
  os::FileTime given;
  std::string digest;  // empty for a file that is known to be up to date
};

struct Installing {
  std::string manifest_stamp;
  std::string scripts;
  TextMap source_stamps;
  std::vector<Retimed> retimed;
};

Path manifest_of(const Path& build_dir) {
  return build_dir / "install_manifest.txt";
}

Path folder_of(const Path& build_dir, const Destination& destination) {
  return destination.prefix.empty() ? cmake::install_destination(build_dir, destination.destdir)
                                    : Path(destination.prefix);
}

std::string installed_name(const Path& build_dir, const Destination& destination,
                           const char* ending) {
  return format("installed-{}.{}", digest(folder_of(build_dir, destination).string()), ending);
}

Installed read_installed(const Path& build_dir, const Destination& destination) {
  Installed installed;
  const auto read = [&](const Json& json) {
    installed = {json.at("scripts"), pairs_from(json.at("stamps")),
                 pairs_from(json.at("source_stamps"))};
  };
  if (read_state(build_dir, installed_name(build_dir, destination, "json"), read)) return installed;
  // The first release kept a list of names.
  const Path list = state_folder(build_dir) / installed_name(build_dir, destination, "txt");
  const auto listed = os::times_of(list);
  for (const std::string& file : split(read_file(list).value_or(""), "\n")) {
    const auto times = os::times_of(file);
    if (listed && times && times->modified <= listed->modified)
      installed.stamps[file] = os::file_stamp(file);
  }
  return installed;
}

std::optional<Installing> read_installing(const Path& build_dir) {
  Installing installing;
  const auto time = [](const Json& count) {
    return os::FileTime(std::chrono::nanoseconds(count.get<int64_t>()));
  };
  const bool is_there = read_state(build_dir, k_installing_record, [&](const Json& json) {
    installing = {json.at("manifest_stamp"), json.at("scripts"),
                  pairs_from(json.at("source_stamps"))};
    for (const Json& one : json.at("retimed"))
      installing.retimed.push_back({one.at(0), time(one.at(1)), time(one.at(2)), one.at(3)});
  });
  return is_there ? std::optional(installing) : std::nullopt;
}

void write_installing(const Path& build_dir, const Installing& installing) {
  Json retimed = Json::array();
  for (const Retimed& one : installing.retimed) {
    retimed.push_back(Json::array({one.file, one.own.time_since_epoch().count(),
                                   one.given.time_since_epoch().count(), one.digest}));
  }
  write_state(build_dir, k_installing_record,
              {{"manifest_stamp", installing.manifest_stamp},
               {"scripts", installing.scripts},
               {"source_stamps", as_pairs(installing.source_stamps)},
               {"retimed", retimed}});
}

bool look_alike(os::FileTime a, os::FileTime b) {
  return std::chrono::abs(a - b) < std::chrono::seconds(1);
}

void restore_time(const Retimed& one) {
  const auto times = os::times_of(one.file);
  if (!times) return;
  const bool is_same = one.digest.empty() ? look_alike(times->modified, one.given)
                                          : os::content_digest(one.file) == one.digest;
  if (!is_same) {
    os::set_modified(one.file, std::chrono::system_clock::now());
  } else if (times->modified != one.own) {
    os::set_modified(one.file, one.own);
  }
}

// A link's stamp is of what it leads to, which may have gone first.
bool is_as_installed(const std::string& file, const std::string& stamp) {
  return is_link(file) || (is_file(file) && os::file_stamp(file) == stamp);
}

// Of the last whole install into this destination: the files that are as it left them.
std::vector<Path> installed_files(const Path& build_dir, const Destination& destination) {
  std::vector<Path> files;
  for (const auto& [file, stamp] : read_installed(build_dir, destination).stamps) {
    if (is_as_installed(file, stamp)) files.push_back(Path(file).lexically_normal());
  }
  return files;
}

}  // namespace

void begin_install(const Path& build_dir, const Destination& destination) {
  restore_installed_times(build_dir);
  const Installed last = read_installed(build_dir, destination);
  const cmake::InstallRules rules = cmake::read_install_rules(build_dir, destination.prefix);
  std::map<std::string, Path> sources;
  for (const auto& [file, stamp] : last.stamps) sources[file] = Path();
  for (const auto& [file, source] : rules.sources)
    sources[cmake::staged(destination.destdir, file.generic_string())] = source;

  Installing installing{os::file_stamp(manifest_of(build_dir)), rules.digest};
  for (const auto& [file, source] : sources) {
    const std::string source_stamp = installing.source_stamps[file] = os::file_stamp(source);
    const auto times = os::times_of(file);
    if (!times || is_link(file) || !is_file(file)) continue;
    const auto source_times = source.empty() ? std::nullopt : os::times_of(real_path(source));
    const bool is_known = source_times && last.scripts == rules.digest &&
                          lookup(last.source_stamps, file) == source_stamp &&
                          lookup(last.stamps, file) == os::file_stamp(file);
    Retimed one{file, times->modified, os::k_long_ago, is_known ? "" : os::content_digest(file)};
    if (source_times && (is_known || one.digest == os::content_digest(source)))
      one.given = look_alike(one.own, source_times->modified) ? one.own : source_times->modified;
    installing.retimed.push_back(one);
  }
  write_installing(build_dir, installing);
  for (const Retimed& one : installing.retimed) {
    if (one.given != one.own) os::set_modified(one.file, one.given);
  }
}

void restore_installed_times(const Path& build_dir) {
  for (const Retimed& one : read_installing(build_dir).value_or(Installing()).retimed)
    restore_time(one);
  remove_state(build_dir, k_installing_record);
}

void finish_install(const Path& build_dir, const Path& build_root, const Destination& destination,
                    const Say& say) {
  const Installing installing = read_installing(build_dir).value_or(Installing());
  restore_installed_times(build_dir);
  // CMake writes the manifest last.
  if (os::file_stamp(manifest_of(build_dir)) == installing.manifest_stamp) return;

  TextMap stamps;
  TextMap source_stamps;
  for (const std::string& name : split(read_file(manifest_of(build_dir)).value_or(""), "\n")) {
    const std::string file =
        cmake::staged(destination.destdir, Path(name).lexically_normal().generic_string());
    stamps[file] = os::file_stamp(file);
    source_stamps[file] = lookup(installing.source_stamps, file);
  }
  Remover remover(build_root);
  for (const Path& file : installed_files(build_dir, destination)) {
    if (stamps.contains(file.generic_string()) || !remover.reaches(file)) continue;
    remover.remove_own(file);
    remover.remove_empty_folders(file.parent_path(), folder_of(build_dir, destination));
    say(format("-- No longer installed: {}", file));
  }
  write_state(build_dir, installed_name(build_dir, destination, "json"),
              {{"scripts", installing.scripts},
               {"stamps", as_pairs(stamps)},
               {"source_stamps", as_pairs(source_stamps)}});
  remove_state(build_dir, installed_name(build_dir, destination, "txt"));
}

}  // namespace gpubuild::builddir
