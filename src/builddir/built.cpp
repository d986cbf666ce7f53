#include "gpubuild/builddir/built.hpp"

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/builddir/records.hpp"

namespace gpubuild::builddir {
namespace {

constexpr std::string_view k_built_record = "built.json";

// Ninja logs every command that it runs. Other tools leave no such trace, so then this is empty.
std::string work_stamp(const Path& build_dir, const Configured& configured) {
  const std::string log = os::file_stamp(build_dir / ".ninja_log");
  if (log.empty()) return {};
  return digest(log + os::file_stamp(build_dir / "CMakeCache.txt") + link_stamp(configured));
}

}  // namespace

std::optional<Built> recall_built(const Path& build_dir, const Configured& configured) {
  const std::string stamp = work_stamp(build_dir, configured);
  std::optional<Built> built;
  read_state(build_dir, k_built_record, [&](const Json& json) {
    if (!stamp.empty() && json.value("stamp", "") == stamp)
      built = {json.at("architectures"), json.at("lacking")};
  });
  return built;
}

void record_built(const Path& build_dir, const Configured& configured, const Built& built) {
  write_state(build_dir, k_built_record,
              {{"stamp", work_stamp(build_dir, configured)},
               {"architectures", built.architectures},
               {"lacking", built.lacking}});
}

void record_failed_build(const Path& build_dir, const Configured& configured) {
  write_state(build_dir, k_built_record, {{"failed_at", link_stamp(configured)}});
}

bool last_build_failed(const Path& build_dir, const Configured& configured) {
  std::string failed_at;
  read_state(build_dir, k_built_record,
             [&](const Json& json) { failed_at = json.value("failed_at", ""); });
  const auto is_missing = [](const Path& file) { return !path_exists(file); };
  return !failed_at.empty() &&
         (failed_at == link_stamp(configured) || find_where(configured.libraries, is_missing));
}

std::string link_stamp(const Configured& configured) {
  std::string stamps;
  for (const auto* files : {&configured.libraries, &configured.programs}) {
    for (const Path& file : *files) stamps += os::file_stamp(file) + ";";
  }
  return digest(stamps);
}

}  // namespace gpubuild::builddir
