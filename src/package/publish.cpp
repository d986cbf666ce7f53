#include "gpubuild/package/publish.hpp"

#include "gpubuild/cmake/cache.hpp"
#include "gpubuild/cmake/file_api.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/package/records.hpp"
#include "gpubuild/tree/remover.hpp"
#include "gpubuild/tree/verify.hpp"
#include "gpubuild/util/error.hpp"
#include "gpubuild/util/json.hpp"
#include "gpubuild/util/shell_words.hpp"

namespace gpubuild::package {
namespace {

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

}  // namespace

std::string name_suffix(const std::string& suffix) {
  return "-" + replace_all(lower(suffix), "_", "-");
}

void publish(const Path& cpack_folder, const Path& build_dir, const std::string& cmake,
             const std::string& facts, const Say& say) {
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
  const tree::Configured configured{.architectures = manifest.value("architectures", Words()),
                                    .libraries = reply.artifacts(Kind::library),
                                    .programs = reply.artifacts(Kind::program)};
  manifest["built_architectures"] = tree::found_in(tree::verify(build_dir, configured));
  manifest["compilers"] = Json::object();
  for (const auto& [language, version] : reply.compiler_versions)
    manifest["compilers"][language] = version;

  std::string checksums;
  tree::Remover remover(build_dir);
  remover.remove_own(build_dir / k_manifest_file);
  for (const Path& file : list_folder(cpack_folder)) {
    if (!is_file(file)) continue;
    const std::string name = with_suffix(file, manifest.value("suffix", ""));
    const std::string checksum = sha256_of(file, cmake);
    manifest["packages"].push_back(
        {{"file", name}, {"bytes", std::filesystem::file_size(file)}, {"sha256", checksum}});
    checksums += format("{}  {}\n", checksum, name);
    std::filesystem::rename(file, build_dir / name);
    say(format("made {}", build_dir / name));
  }
  if (checksums.empty())
    throw failure("CPack made no package", "the project needs install() rules");
  write_file(build_dir / k_checksums_file, checksums);
  write_file(build_dir / k_manifest_file, json_text(manifest));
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

}  // namespace gpubuild::package
