#include "gpubuild/builddir/headers.hpp"

#include "gpubuild/builddir/ownership.hpp"
#include "gpubuild/builddir/records.hpp"
#include "gpubuild/builddir/remover.hpp"
#include "gpubuild/model/cmake/side_effects.hpp"
#include "products.hpp"

namespace gpubuild::builddir {
namespace {

constexpr std::string_view k_headers_record = "headers.json";
constexpr std::string_view k_aside_folder = "aside";
// Its time is that of the first configure since the last one that succeeded.
constexpr std::string_view k_configuring = "aside/configuring";

Words recorded_headers(const Path& build_dir) {
  Words names;
  read_state(build_dir, k_headers_record, [&](const Json& json) { names = json.at("headers"); });
  return names;
}

Path aside(const Path& build_dir, const std::string& name) {
  return state_folder(build_dir) / k_aside_folder / digest(name);
}

os::FileTime end_of_last_configure(const Path& build_dir) {
  os::FileTime end = os::FileTime::min();
  for (const char* name : {"CMakeFiles/cmake.check_cache", "build.ninja", "Makefile"}) {
    if (const auto times = os::times_of(build_dir / name)) end = std::max(end, times->modified);
  }
  return end;
}

}  // namespace

void set_headers_aside(const Path& build_dir) {
  const Path mark = state_folder(build_dir) / k_configuring;
  if (!path_exists(mark)) write_file(mark, "");
  const os::FileTime end = end_of_last_configure(build_dir);
  Remover remover(build_dir);
  for (const std::string& name : recorded_headers(build_dir)) {
    const Path file = build_dir / name;
    const auto times = os::times_of(file);
    if (!times || times->modified > end || !is_file(file) || !remover.reaches(file)) continue;
    if (path_exists(aside(build_dir, name))) {
      remover.remove_own(file);  // of a configure that failed
    } else {
      std::error_code ignored;
      std::filesystem::rename(file, aside(build_dir, name), ignored);
    }
  }
}

bool lacks_a_header(const Path& build_dir) {
  const Words names = recorded_headers(build_dir);
  return find_where(names, [&](const std::string& name) { return !path_exists(build_dir / name); });
}

void settle_headers(const Path& build_dir, const Path& source_dir,
                    const std::vector<Path>& inputs) {
  const auto started = os::times_of(state_folder(build_dir) / k_configuring);
  if (!started) return;
  for (const std::string& name : recorded_headers(build_dir)) {
    const Path earlier = aside(build_dir, name);
    if (const auto times = os::times_of(earlier);
        times && read_file(earlier) == read_file(build_dir / name)) {
      os::set_modified(build_dir / name, times->modified);
    }
  }
  const cmake::SideEffects effects = cmake::side_effects_of(inputs, source_dir);
  const auto enters = [&](const Path& folder) {
    return !effects.written_headers.empty() && !holds_no_product(folder) &&
           !path_exists(folder / "CMakeCache.txt");
  };
  Words names;
  for (const Path& file : files_below(build_dir, enters)) {
    const auto times = effects.writes_header(file) ? os::times_of(file) : std::nullopt;
    if (times && times->changed >= started->modified)
      names.push_back(file.lexically_relative(build_dir).generic_string());
  }
  write_state(build_dir, k_headers_record, {{"headers", names}});
  remove_state(build_dir, k_aside_folder);
}

}  // namespace gpubuild::builddir
