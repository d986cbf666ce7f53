#include "gpubuild/package/records.hpp"

#include "gpubuild/cmake/cache.hpp"
#include "gpubuild/cmake/listfile.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/tree/ownership.hpp"
#include "gpubuild/util/glob.hpp"
#include "gpubuild/util/json.hpp"

namespace gpubuild::package {
namespace {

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
  const Path scripts = tree::state_folder(build_dir) / "cmake";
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
  append(outputs, {build_dir / k_manifest_file, build_dir / k_checksums_file});
  for (const Path& file : outputs) text += os::file_stamp(file) + ";";
  return "1 " + digest(text);
}

}  // namespace

std::vector<Path> current_packages(const Path& build_dir) {
  std::vector<Path> files;
  try {
    const Json manifest = read_json(build_dir / k_manifest_file);
    for (const Json& package : manifest.at("packages"))
      files.push_back(build_dir / package.at("file").get<std::string>());
  } catch (const Json::exception&) {
    files.clear();
  }
  return files;
}

bool packages_are_current(const Path& build_dir, const std::string& request) {
  return read_file(tree::state_folder(build_dir) / "packaged") == fingerprint(build_dir, request);
}

void record_packages(const Path& build_dir, const std::string& request) {
  write_file(tree::state_folder(build_dir) / "packaged", fingerprint(build_dir, request));
}

std::string source_commit(const Path& source_dir) {
  const os::Captured answer = os::capture(
      {{"git", "describe", "--always", "--abbrev=40", "--dirty", "--exclude=*"}, source_dir},
      std::chrono::seconds(30));
  return answer.exit.ok() ? std::string(trim(answer.output)) : "";
}

}  // namespace gpubuild::package
