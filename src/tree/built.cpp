#include "gpubuild/tree/built.hpp"

#include "gpubuild/os/file.hpp"
#include "gpubuild/util/json.hpp"

namespace gpubuild::tree {
namespace {

constexpr int k_built_format = 1;

Path record_file(const Path& build_dir) {
  return state_folder(build_dir) / "built.json";
}

// Ninja logs every command that it runs. Other tools leave no such trace, so then this is empty.
std::string work_stamp(const Path& build_dir, const Configured& configured) {
  const std::string log = os::file_stamp(build_dir / ".ninja_log");
  if (log.empty()) return {};
  return digest(log + os::file_stamp(build_dir / "CMakeCache.txt") + link_stamp(configured));
}

}  // namespace

std::optional<Built> recall_built(const Path& build_dir, const Configured& configured) {
  const Json json = read_json(record_file(build_dir));
  const std::string stamp = work_stamp(build_dir, configured);
  try {
    if (stamp.empty() || json.at("format") != k_built_format || json.at("stamp") != stamp)
      return std::nullopt;
    return Built{json.at("architectures"), json.at("lacking")};
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void record_built(const Path& build_dir, const Configured& configured, const Built& built) {
  write_file(record_file(build_dir), json_line({{"format", k_built_format},
                                                {"stamp", work_stamp(build_dir, configured)},
                                                {"architectures", built.architectures},
                                                {"lacking", built.lacking}}));
}

void record_failed_build(const Path& build_dir, const Configured& configured) {
  write_file(record_file(build_dir),
             json_line({{"format", k_built_format}, {"failed_at", link_stamp(configured)}}));
}

bool last_build_failed(const Path& build_dir, const Configured& configured) {
  const Json json = read_json(record_file(build_dir));
  if (!json.is_object() || !json.contains("failed_at")) return false;
  return json["failed_at"] == link_stamp(configured) ||
         find_where(configured.libraries, [](const Path& file) { return !path_exists(file); });
}

std::string link_stamp(const Configured& configured) {
  std::string stamps;
  for (const auto* files : {&configured.libraries, &configured.programs}) {
    for (const Path& file : *files) stamps += os::file_stamp(file) + ";";
  }
  return digest(stamps);
}

}  // namespace gpubuild::tree
