#include "gpubuild/driver/package/publish.hpp"

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/json.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/builddir/remover.hpp"
#include "gpubuild/builddir/tidy.hpp"
#include "gpubuild/driver/verify.hpp"
#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/cmake/file_api.hpp"

namespace gpubuild::package {
namespace {

// Before the name of a report, where the project has a file of that name.
const std::string k_other_name = "gpubuild-";

std::string report_name(const Path& build_dir, const std::string& name, const Say& say) {
  if (builddir::is_free_for_report(build_dir, name)) return name;
  say(format("{} is not gpubuild's, so it stays, and gpubuild writes {}{}", build_dir / name,
             k_other_name, name));
  return k_other_name + name;
}

// "abc123", with "-dirty" if tracked files differ; empty outside a git checkout.
std::string source_commit(const Path& source_dir) {
  const os::Captured answer = os::capture(
      {{"git", "describe", "--always", "--abbrev=40", "--dirty", "--exclude=*"}, source_dir},
      std::chrono::seconds(30));
  return answer.exit.ok() ? std::string(trim(answer.output)) : "";
}

std::string sha256_of(const Path& file, const std::string& cmake) {
  const os::Captured answer = os::capture({{cmake, "-E", "sha256sum", file.string()}}, {});
  if (!answer.exit.ok())
    throw failure(format("cannot compute the checksum of {}: {}", file, trim(answer.output)));
  return answer.output.substr(0, answer.output.find(' '));
}

// The missing packages that the output of apt, dnf, yum or zypper names.
Words unmet_dependencies(std::string_view output) {
  Words names;
  for (const std::string_view line : lines(output)) {
    for (const char* marker : {"Depends: ", "nothing provides ", "Requires: "}) {
      const Words words = split(split_once(line, marker).second, " '");
      if (!words.empty()) append_new(names, words[0]);
    }
  }
  return names;
}

// The file's name with the suffix. A DEB or RPM that is named after its package has it already.
std::string with_suffix(const Path& file, const std::string& suffix) {
  std::string name = file.filename().string();
  const std::string gap = file.extension() == ".deb" ? "_" : "-";
  const std::string_view rest = split_once(name, name_suffix(suffix) + gap).second;
  const bool is_native = file.extension() == ".deb" || file.extension() == ".rpm";
  if (suffix.empty() || (is_native && !rest.empty() && is_digit(rest[0]))) return name;
  const size_t end = name.rfind(file.stem().extension() == ".tar" ? ".tar." : ".");
  return format("{}-{}{}", name.substr(0, end), suffix, name.substr(std::min(end, name.size())));
}

struct Package {
  Path made;  // in gpubuild's folder
  Path file;  // where it belongs
  std::vector<Path> checksum_files;
};

// toolchains/cpack-made.cmake has left a folder for each kind of package.
std::vector<Package> packages_made(const Path& build_dir, const std::string& suffix) {
  std::vector<Package> packages;
  for (const Path& folder : list_folder(made_folder(build_dir))) {
    const Path destination =
        absolute_from(build_dir, read_file(folder / "destination").value_or(""));
    const std::vector<Path> files = list_folder(folder / "files");
    Words names;
    for (const Path file : split(read_file(folder / "packages").value_or(""), "\r\n"))
      names.push_back(file.filename().string());
    for (const Path& file : files) {
      if (!contains(names, file.filename().string())) continue;
      packages.push_back({file, destination / with_suffix(file, suffix)});
      std::copy_if(files.begin(), files.end(), std::back_inserter(packages.back().checksum_files),
                   [&](const Path& other) { return other.stem() == file.filename(); });
    }
  }
  return packages;
}

// The destination may be on another file system, and a reader never sees half a package there.
void put_in_place(const Package& package) {
  make_folder(package.file.parent_path());
  std::error_code other_file_system;
  std::filesystem::rename(package.made, package.file, other_file_system);
  if (other_file_system) {
    const Path unfinished = package.file.string() + ".gpubuild-copy";
    std::filesystem::copy_file(package.made, unfinished,
                               std::filesystem::copy_options::overwrite_existing);
    std::filesystem::rename(unfinished, package.file);
  }
  for (const Path& file : package.checksum_files) {
    write_file(package.file.string() + file.extension().string(),
               replace_all(read_file(file).value_or(""), package.made.filename().string(),
                           package.file.filename().string()));
  }
}

std::string name_from(const Path& build_dir, const Path& file) {
  return file.lexically_proximate(build_dir).generic_string();
}

// A pattern that takes this run's packages, such as *.deb, must take no earlier one. So those of
// the same kind move aside. The others stay, and so does all in a folder of the user's; they are
// named.
Words clear_earlier(const Path& build_dir, const std::vector<Package>& packages, const Say& say) {
  constexpr size_t k_most_named = 10;
  const auto state = builddir::read_state(build_dir);
  builddir::Remover remover(build_dir);
  size_t moved = 0;
  Words left;
  for (const std::string& name : with(state->earlier_packages, state->packages)) {
    const Path file = absolute_from(build_dir, name);
    const auto is_it = [&](const Package& one) { return one.file == file; };
    const auto is_alike = [&](const Package& one) {
      return one.file.extension() == file.extension();
    };
    if (!is_file(file) || find_where(packages, is_it)) continue;
    if (!find_where(packages, is_alike) || remover.set_aside(file).empty()) {
      append_new(left, name);
      continue;
    }
    ++moved;
    for (const Path& other : list_folder(file.parent_path())) {
      if (other.stem() == file.filename()) remover.set_aside(other);  // its checksum or signature
    }
  }
  if (moved > 0)
    say(format("moved {} to {}, which you may remove", counted(moved, "earlier package"),
               builddir::state_folder(build_dir) / builddir::k_aside_folder));
  if (!left.empty())
    say(format("gpubuild: warning: from an earlier run, and not in the manifest: {}",
               first_few(left, k_most_named)));
  return left;
}

Json manifest_head(const Path& build_dir, const std::string& facts) {
  const TextMap cache = cmake::read_cache(build_dir);
  Json manifest{{"schema", 1},
                {"project", lookup(cache, "CMAKE_PROJECT_NAME")},
                {"source_commit", source_commit(lookup(cache, "CMAKE_HOME_DIRECTORY"))},
                {"source_date_epoch", lookup(os::environment(), "SOURCE_DATE_EPOCH")}};
  manifest.update(parse_json(facts));
  if (const std::string type = lookup(cache, "CMAKE_BUILD_TYPE");
      !type.empty() && !cache.contains("CMAKE_CONFIGURATION_TYPES")) {
    manifest["build_type"] = type;
  }
  using Kind = cmake::BuildTarget::Kind;
  const cmake::Reply reply = cmake::read_reply(build_dir, manifest.value("build_type", ""));
  const builddir::Configured configured{.architectures = manifest.value("architectures", Words()),
                                        .libraries = reply.artifacts(Kind::library),
                                        .programs = reply.artifacts(Kind::program)};
  manifest["built_architectures"] = driver::found_in(driver::verify(build_dir, configured));
  manifest["compilers"] = Json::object();
  for (const auto& [language, version] : reply.compiler_versions)
    manifest["compilers"][language] = version;
  return manifest;
}

}  // namespace

std::string name_suffix(const std::string& suffix) {
  return "-" + replace_all(lower(suffix), "_", "-");
}

Path made_folder(const Path& build_dir) {
  return builddir::state_folder(build_dir) / "packaging";
}

void publish(const Path& build_dir, const std::string& cmake, const std::string& facts,
             const Say& say) {
  Json manifest = manifest_head(build_dir, facts);
  const std::vector<Package> packages = packages_made(build_dir, manifest.value("suffix", ""));
  if (packages.empty()) throw failure("CPack made no package", "the project needs install() rules");
  Words names;
  std::string checksums;
  for (const Package& package : packages) {
    const std::string& name = names.emplace_back(name_from(build_dir, package.file));
    const std::string checksum = sha256_of(package.made, cmake);
    manifest["packages"].push_back({{"file", name},
                                    {"bytes", std::filesystem::file_size(package.made)},
                                    {"sha256", checksum}});
    checksums += format("{}  {}\n", checksum, name);
  }

  // The manifest goes first and comes last, so that one which is there is true.
  builddir::Remover remover(build_dir);
  const std::string manifest_name = report_name(build_dir, "manifest.json", say);
  const std::string checksums_name = report_name(build_dir, "SHA256SUMS", say);
  remover.remove_own(build_dir / manifest_name);
  const Words earlier = clear_earlier(build_dir, packages, say);
  builddir::update_state(build_dir, [&](builddir::State& state) {
    state.packages = names;
    state.earlier_packages = earlier;
  });
  for (const Package& package : packages) {
    put_in_place(package);
    say(format("made {}", package.file));
  }
  write_file(build_dir / checksums_name, checksums);
  write_file(build_dir / manifest_name, json_text(manifest));
  for (const std::string& name : {checksums_name, manifest_name})
    builddir::note_report(build_dir, name);
  remover.remove_own(made_folder(build_dir));
  remover.remove_own(build_dir / "_CPack_Packages");
}

void install_on_system(const Path& build_dir, const std::string& extension, const Words& installer,
                       const Say& say) {
  os::Command command{installer, {}, {{"DEBIAN_FRONTEND", "noninteractive"}, {"LC_ALL", "C"}}};
  const size_t words_before = command.argv.size();
  for (const Path& package : current_packages(build_dir)) {
    if (package.extension() == "." + extension) command.argv.push_back(package.string());
  }
  if (command.argv.size() == words_before)
    throw failure(format("the last packaging in {} made no {}", build_dir, extension),
                  format("package again with --package={}", extension));

  const auto attempt = [&] {
    say("$ " + shell_join(command.argv));
    os::Captured answer = os::capture(command, {});
    for (const std::string_view line : lines(answer.output)) say(line);
    return answer;
  };
  os::Captured answer = attempt();
  // dnf and yum keep an installed package of the same version, however its contents differ.
  if (answer.exit.ok() && (has_text(answer.output, "is already installed") ||
                           has_text(answer.output, "does not update"))) {
    std::replace(command.argv.begin(), command.argv.end(), std::string("install"),
                 std::string("reinstall"));
    answer = attempt();
  }
  if (answer.exit.ok()) return;
  if (const Words unmet = unmet_dependencies(answer.output); !unmet.empty()) {
    throw failure(
        format("the packages depend on {}, which this host cannot supply", join(unmet, ", ")),
        "add a repository that has it, or use --install with --prefix instead");
  }
  const Words said = split(answer.output, "\n");
  throw failure(format("the package manager failed ({}){}", answer.exit.describe(),
                       said.empty() ? "" : "\n  " + said.back()));
}

std::vector<Path> current_packages(const Path& build_dir) {
  const auto state = builddir::read_state(build_dir);
  std::vector<Path> files;
  for (const std::string& name : state->packages) files.push_back(absolute_from(build_dir, name));
  return files;
}

}  // namespace gpubuild::package
