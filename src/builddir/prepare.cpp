#include "gpubuild/builddir/prepare.hpp"

#include "discard.hpp"
#include "gpubuild/base/embedded.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/builddir/by_hand.hpp"
#include "gpubuild/builddir/headers.hpp"
#include "gpubuild/builddir/loss.hpp"
#include "gpubuild/builddir/outputs.hpp"
#include "gpubuild/builddir/state.hpp"
#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/cmake/file_api.hpp"
#include "inputs.hpp"

namespace gpubuild::builddir {
namespace {

const Words k_reset_names{"none", "cache", "nested", "links", "compiles", "objects", "all"};

// Objects depend on some of these files.
void write_if_different(const Path& file, std::string_view contents) {
  if (read_file(file) != contents) write_file(file, contents);
}

void write_toolchain_files(const Path& folder) {
  for (const EmbeddedFile& file : embedded_files()) {
    const Path path = folder / Path(file.name).filename();
    if (path.extension() == ".cmake") write_if_different(path, file.contents);
  }
}

// CMake copies a launcher as it is, into files that each have their own escapes.
bool needs_escapes(const Path& path) {
  return path.generic_string().find_first_of("\"$`\\;") != std::string::npos;
}

// `earlier` stays if it is this binary, since another name would compile everything again.
Path choose_launcher(const Path& build_dir, const Path& earlier) {
  if (os::family() == "windows") return os::own_path();
  const Path link = state_folder(build_dir) / settings::k_launcher_link;
  remove_state(build_dir, settings::k_launcher_link);
  std::error_code error;
  std::filesystem::create_symlink(os::own_path(), link, error);
  const bool keeps_earlier = earlier == os::own_path() && !needs_escapes(earlier);
  return error || keeps_earlier || needs_escapes(link) ? os::own_path() : link;
}

void set_launcher(const Path& earlier, Reset reset, Remover& remover) {
  const Path& build_dir = remover.build_dir();
  const Path launcher = choose_launcher(build_dir, reset < Reset::compiles ? earlier : Path());
  if (!earlier.empty() && launcher != earlier) {
    forget_nested_caches(remover, [&](const TextMap& cache) {
      return find_where(cache, [&](const auto& entry) {
        return entry.second.starts_with(earlier.generic_string() + ";launch");
      });
    });
  }
  write_if_different(state_folder(build_dir) / k_launcher_file, launcher.generic_string());
}

// They hold for the compilers that CMake would find by itself, and for these toolchain files.
void check_answers(const Path& build_dir, Reset reset) {
  std::string circumstances = "1 " + toolchain_files_digest();
  for (const char* name : {"cmake", "cc", "c++"})
    circumstances += " " + os::file_stamp(os::find_program(name, os::environment()));
  const Path file = state_folder(build_dir) / k_answers_folder / "circumstances";
  if (reset < Reset::links && read_file(file) == circumstances) return;
  remove_state(build_dir, k_answers_folder);
  write_file(file, circumstances);
}

}  // namespace

std::string reset_name(Reset reset) {
  return name_in(k_reset_names, reset);
}

Reset parse_reset(std::string_view name) {
  if (const auto reset = parse_name<Reset>(k_reset_names, name)) return *reset;
  throw usage_error(format("unknown reset '{}'", name), did_you_mean(name, k_reset_names));
}

Path launcher_of(const Path& build_dir) {
  const auto named = read_file(state_folder(build_dir) / k_launcher_file);
  return named ? *named : lookup(cmake::read_cache(build_dir), "GPUBUILD_LAUNCHER");
}

std::vector<Path> prepare(const Path& build_dir, const Path& source_dir, Reset reset) {
  make_folder(state_folder(build_dir));
  const Path earlier_launcher = launcher_of(build_dir);
  if (reset != Reset::all) {
    catch_up(build_dir, source_dir);
    note_values_set_by_hand(build_dir);
    set_headers_aside(build_dir);
    keep_built_commands(build_dir);
  }
  forget(build_dir, reset);
  Remover remover(build_dir);
  discard_for(reset, remover);
  if (reset == Reset::all) {
    for (const Path& entry : list_folder(state_folder(build_dir))) {
      const std::string name = entry.filename().string();
      if (name != k_lock_file && name != k_log_file) remove_state(build_dir, name);
    }
    set_headers_aside(build_dir);
  }
  write_toolchain_files(state_folder(build_dir) / "cmake");
  set_launcher(earlier_launcher, reset, remover);
  // CMake writes the others only while the project asks for them, and never removes them.
  for (const char* name : {"CMakeCache.txt", "CTestTestfile.cmake", "CPackConfig.cmake",
                           "CPackSourceConfig.cmake", "compile_commands.json"}) {
    remover.remove_own(build_dir / name);
  }
  check_answers(build_dir, reset);
  remove_state(build_dir, k_launchers_marker);
  write_if_different(state_folder(build_dir) / k_roots_file,
                     format("{}\n{}\n", source_dir, build_dir));
  cmake::request_reply(build_dir);
  return remover.spared();
}

}  // namespace gpubuild::builddir
