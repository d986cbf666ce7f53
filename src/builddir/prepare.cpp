// What CMake finds in the directory when it starts: the toolchain files, the launcher, and no
// cache.
#include "gpubuild/base/embedded.hpp"
#include "gpubuild/builddir/fingerprints.hpp"
#include "invalidator.hpp"

namespace gpubuild::builddir {
namespace {

// CMake copies a launcher as it is, into files that each have their own escapes.
bool needs_escapes(const Path& path) {
  return path.generic_string().find_first_of("\"$`\\;") != std::string::npos;
}

// `earlier` stays if it is this binary, since another name would compile everything again.
Path choose_launcher(const Path& build_dir, const Path& earlier) {
  if (os::family() == "windows") return os::lasting_path();
  const Path link = state_folder(build_dir) / settings::k_launcher_link;
  remove_state(build_dir, settings::k_launcher_link);
  std::error_code error;
  std::filesystem::create_symlink(os::lasting_path(), link, error);
  const bool keeps_earlier = earlier == os::lasting_path() && !needs_escapes(earlier);
  return error || keeps_earlier || needs_escapes(link) ? os::lasting_path() : link;
}

// Objects depend on some toolchain files, so an unchanged file must keep its time.
void write_if_different(const Path& file, std::string_view contents) {
  if (read_file(file) != contents) write_file(file, contents);
}

void set_launcher(const Path& build_dir) {
  const Path earlier = launcher_of(build_dir);
  const Path launcher = choose_launcher(build_dir, earlier);
  if (!earlier.empty() && launcher != earlier) {
    const auto names_earlier = [&](const auto& entry) {
      return entry.second.starts_with(earlier.generic_string() + ";launch");
    };
    invalidate(
        build_dir, [](const Notice&) {},
        [&](Invalidator& invalidator, Outputs&) {
          invalidator.forget_nested_caches(
              [&](const TextMap& cache) { return find_where(cache, names_earlier); });
        });
  }
  write_if_different(state_folder(build_dir) / k_launcher_file, launcher.generic_string());
}

// CMake's remembered identification of the compilers holds only while cmake, the default compilers
// and gpubuild's toolchain files stay the same.
void drop_stale_answers(const Path& build_dir) {
  std::string circumstances = toolchain_files_digest();
  for (const char* name : {"cmake", "cc", "c++"})
    circumstances += " " + os::file_stamp(os::find_program(name, os::environment()));
  const Path file = state_folder(build_dir) / k_answers_folder / "circumstances";
  if (read_file(file) == circumstances) return;
  remove_state(build_dir, k_answers_folder);
  write_file(file, circumstances);
}

}  // namespace

void prepare_for_cmake(const Path& build_dir, const Path& source_dir) {
  claim(build_dir, source_dir);
  for (const EmbeddedFile& file : embedded_files()) {
    const Path path = state_folder(build_dir) / "cmake" / Path(file.name).filename();
    if (path.extension() == ".cmake") write_if_different(path, file.contents);
  }
  set_launcher(build_dir);
  // Beside the cache, these are files that CMake writes only while the project asks for them, and
  // never removes.
  Remover remover(build_dir);
  for (const char* name : {"CMakeCache.txt", "CTestTestfile.cmake", "CPackConfig.cmake",
                           "CPackSourceConfig.cmake", "compile_commands.json"}) {
    remover.remove_own(build_dir / name);
  }
  drop_stale_answers(build_dir);
  remove_state(build_dir, k_launchers_marker);
  cmake::request_reply(build_dir);
}

}  // namespace gpubuild::builddir
