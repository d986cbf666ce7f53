#include "part_processes.hpp"

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/os/loop.hpp"
#include "gpubuild/base/os/system.hpp"

namespace gpubuild::compiler {
namespace {

constexpr std::string_view k_identity_file = "identity";

Path result_file(const Path& folder, size_t index) {
  return folder / format("part-{}.result", index);
}

void take_part_result(const Path& folder, size_t index, StepResult& result) {
  const Words record = unpacked(take_file(result_file(folder, index)));
  if (record.size() != 8)
    throw failure(format("a part of the compile in {} left no result", folder));
  result.reads = {unpacked(record[0]), unpacked(record[1]), !record[2].empty(), !record[3].empty(),
                  record[4]};
  if (!record[5].empty()) result.cache_result = schedule::CacheResult::hit;
  result.seconds = static_cast<double>(parse_integer(record[6]).value_or(0)) / 1000;
  result.pending_manifest = unpacked(record[7]);
}

}  // namespace

std::vector<StepResult> run_part_processes(const Compile& compile, size_t count, const Words& words,
                                           int at_once) {
  const Path& folder = compile.folders.own;
  write_file(folder / k_identity_file, pack_identity(compile.identity));
  std::vector<StepResult> parts(count);
  std::map<size_t, os::Child> children;
  const auto has_ended = [](const auto& child) { return child.second.exit().has_value(); };
  for (size_t next = 0; next < count || !children.empty();) {
    for (; next < count && std::ssize(children) < at_once; ++next) {
      const Words argv{running_binary().string(), "launch", "--part", folder.string(),
                       std::to_string(next)};
      StepResult& part = parts[next];
      children.try_emplace(
          next, os::Command{with(argv, words)},
          os::RunOptions{.on_output = [&part](std::string_view text) { part.out += text; },
                         .on_error = [&part](std::string_view text) { part.err += text; }});
    }
    os::wait_until([&] { return find_where(children, has_ended) != nullptr; });
    const size_t index = find_where(children, has_ended)->first;
    parts[index].exit = *children.at(index).exit();
    children.erase(index);
    if (parts[index].exit.ok()) {
      take_part_result(folder, index, parts[index]);
      continue;
    }
    for (auto& [other, child] : children) child.kill();
    std::vector<StepResult> ended;
    for (size_t earlier = 0; earlier < next; ++earlier) {
      if (earlier != index && !children.contains(earlier)) ended.push_back(parts[earlier]);
    }
    ended.push_back(parts[index]);
    return ended;
  }
  return parts;
}

Identity identity_left_in(const Path& folder) {
  auto identity = unpack_identity(read_file(folder / k_identity_file).value_or(""));
  if (!identity) throw failure(format("there is no split compile in {}", folder));
  return std::move(*identity);
}

void leave_part_result(const Path& folder, size_t index, const StepResult& result) {
  const Reads& reads = result.reads;
  write_file(result_file(folder, index),
             pack({pack(reads.files), pack(reads.search_path),
                   reads.depends_on_place ? "place" : "", reads.depends_on_time ? "time" : "",
                   reads.uncacheable_reason, result.is_hit() ? "hit" : "",
                   format("{:.0f}", result.seconds * 1000), pack(result.pending_manifest)}));
}

}  // namespace gpubuild::compiler
