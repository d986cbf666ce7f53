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
#include "gpubuild/model/cmake/listfile.hpp"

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

std::string sha256_of(const Path& file, const std::string& cmake) {
  const os::Captured answer = os::capture({{cmake, "-E", "sha256sum", file.string()}}, {});
  if (!answer.exit.ok())
    throw failure(format("cannot compute the checksum of {}: {}", file, trim(answer.output)));
  return answer.output.substr(0, answer.output.find(' '));
}

// As apt, dnf and yum, and zypper word it.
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

// A file that is named after its package has it already.
std::string with_suffix(const Path& file, const std::string& suffix) {
  std::string name = file.filename().string();
  const std::string gap = file.extension() == ".deb" ? "_" : "-";
  const std::string_view rest = split_once(name, name_suffix(suffix) + gap).second;
  const bool is_native = file.extension() == ".deb" || file.extension() == ".rpm";
  if (suffix.empty() || (is_native && !rest.empty() && is_digit(rest[0]))) return name;
  const size_t end = name.rfind(file.stem().extension() == ".tar" ? ".tar." : ".");
  return format("{}-{}{}", name.substr(0, end), suffix, name.substr(std::min(end, name.size())));
}

void add_script(const Path& script, std::vector<Path>& seen, std::string& text) {
  if (contains(seen, script)) return;
  seen.push_back(script);
  const std::string contents = read_file(script).value_or("");
  text += digest(contents);
  for (const cmake::Call& call : cmake::parse_listfile(contents)) {
    const bool installs_folders =
        contains(call.arguments, "INSTALL") && contains(call.arguments, "DIRECTORY");
    for (const Path path : split(join(call.arguments, ";"), ";")) {
      if (!path.is_absolute() || path.filename().string().starts_with("install_manifest")) continue;
      if (call.name == "include") {
        add_script(path, seen, text);
      } else if (is_file(path)) {
        // CMake rewrites its own files at every configure.
        text += path.extension() == ".cmake" ? digest(read_file(path).value_or(""))
                                             : os::file_stamp(path);
      } else if (installs_folders &&
                 std::find(call.arguments.begin(), call.arguments.end(), "FILES") <
                     std::find(call.arguments.begin(), call.arguments.end(), path.string())) {
        for (const Path& file : glob(path / "**/*")) text += file.string() + os::file_stamp(file);
      }
    }
  }
}

std::string fingerprint(const Path& build_dir, const std::string& request) {
  const TextMap cache = cmake::read_cache(build_dir);
  const Path scripts = builddir::state_folder(build_dir) / "cmake";
  std::string text = request + lookup(os::environment(), "SOURCE_DATE_EPOCH") +
                     source_commit(lookup(cache, "CMAKE_HOME_DIRECTORY"));
  std::vector<Path> seen;
  for (const Path& script :
       {build_dir / "cmake_install.cmake", build_dir / "CPackConfig.cmake", scripts / "cpack.cmake",
        scripts / "package-needs.cmake", scripts / "project.cmake"}) {
    add_script(script, seen, text);
  }
  // The names of the packages of the members that it needs.
  for (const Path stage : split(lookup(cache, "GPUBUILD_WITH"), ";")) {
    for (const Path& record : glob(stage.parent_path() / "packages-*.cmake"))
      text += read_file(record).value_or("");
  }
  std::vector<Path> outputs = current_packages(build_dir);
  for (const char* name : {"manifest.json", "SHA256SUMS"})
    append(outputs, {build_dir / name, build_dir / (k_other_name + name)});
  for (const Path& file : outputs) text += os::file_stamp(file) + ";";
  return digest(text);
}

}  // namespace

std::string name_suffix(const std::string& suffix) {
  return "-" + replace_all(lower(suffix), "_", "-");
}

void publish(const Path& cpack_folder, const Path& build_dir, const std::string& cmake,
             const std::string& facts, const std::string& request, const Say& say) {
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

  std::string checksums;
  builddir::Remover remover(build_dir);
  const std::string manifest_name = report_name(build_dir, "manifest.json", say);
  const std::string checksums_name = report_name(build_dir, "SHA256SUMS", say);
  remover.remove_own(build_dir / manifest_name);
  Words names;
  for (const Path& file : list_folder(cpack_folder)) {
    if (!is_file(file)) continue;
    const std::string name = with_suffix(file, manifest.value("suffix", ""));
    const std::string checksum = sha256_of(file, cmake);
    manifest["packages"].push_back(
        {{"file", name}, {"bytes", std::filesystem::file_size(file)}, {"sha256", checksum}});
    names.push_back(name);
    checksums += format("{}  {}\n", checksum, name);
    std::filesystem::rename(file, build_dir / name);
    say(format("made {}", build_dir / name));
  }
  if (checksums.empty())
    throw failure("CPack made no package", "the project needs install() rules");
  write_file(build_dir / checksums_name, checksums);
  write_file(build_dir / manifest_name, json_text(manifest));
  for (const std::string& name : {checksums_name, manifest_name})
    builddir::note_report(build_dir, name);
  builddir::update_state(build_dir, [&](builddir::State& state) { state.packages = names; });
  const std::string packaged = fingerprint(build_dir, request);
  builddir::update_state(build_dir, [&](builddir::State& state) { state.packaged = packaged; });
  remover.remove_own(cpack_folder);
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
  for (const std::string& name : state->packages) files.push_back(build_dir / name);
  return files;
}

bool packages_are_current(const Path& build_dir, const std::string& request) {
  return builddir::read_state(build_dir)->packaged == fingerprint(build_dir, request);
}

std::string source_commit(const Path& source_dir) {
  const os::Captured answer = os::capture(
      {{"git", "describe", "--always", "--abbrev=40", "--dirty", "--exclude=*"}, source_dir},
      std::chrono::seconds(30));
  return answer.exit.ok() ? std::string(trim(answer.output)) : "";
}

}  // namespace gpubuild::package
