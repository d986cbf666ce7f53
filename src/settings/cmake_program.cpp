#include "choices.hpp"
#include "gpubuild/util/units.hpp"

namespace gpubuild::settings {

void choose_cmake(Resolver& resolver, Settings& settings) {
  Scope& scope = resolver.scope();
  const Path home = Path(scope.text("core.build_dir")) / "deps/cmake";
  const bool may_fetch =
      scope.is_true("core.cmake_install") && !scope.is_true("core.install_invoked");
  if (resolver.host().is_saved() || (!may_fetch && !is_folder(home))) return;

  host::Prober& prober = resolver.host().prober();
  std::string needed = resolver.project().minimum_cmake;
  if (compare_versions(needed, k_oldest_cmake) < 0) needed = k_oldest_cmake;
  if (compare_versions(version_of_cmake(prober, prober.find("cmake")), needed) >= 0) return;
  const bool windows = settings.system.family == "windows";
  const Path from_conda = home / (windows ? "Library/bin" : "bin");
  const Path from_pip = home / "cmake/data/bin";
  // A project could have put anything there, so only a build runs it.
  for (const Path& folder : {from_conda, from_pip}) {
    const Path program = prober.find((folder / "cmake").string());
    if (!program.empty() && (resolver.purpose() != Purpose::build ||
                             compare_versions(version_of_cmake(prober, program), needed) >= 0)) {
      settings.configuration.cmake_folder = folder;
    }
  }
  if (!may_fetch || !settings.configuration.cmake_folder.empty()) return;

  // CMake 4 refuses projects that declare a version below 3.5, as many dependencies still do.
  const std::string wanted =
      format("cmake>={}{}", needed, compare_versions(needed, "4") < 0 ? ",<4" : "");
  const Words managers{"micromamba", "mamba", "conda"};
  const std::string* conda =
      find_where(managers, [&](const std::string& name) { return !prober.find(name).empty(); });
  auto& dependencies = settings.work.dependencies;
  if (!dependencies) dependencies.emplace();
  dependencies->commands.push_back(
      conda != nullptr ? Words{*conda, "create", "-y", "-q", "-p", home.string(),
                               "--override-channels", "-c", "conda-forge", wanted}
                       : Words{windows ? "python" : "python3", "-m", "pip", "install", "--no-input",
                               "--upgrade", "--target", home.string(), wanted});
  settings.configuration.cmake_folder = conda != nullptr ? from_conda : from_pip;
}

}  // namespace gpubuild::settings
