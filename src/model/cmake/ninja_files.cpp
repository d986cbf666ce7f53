#include "gpubuild/model/cmake/ninja_files.hpp"

#include <cstring>

namespace gpubuild::cmake {
namespace {

// A line has the start and the end in milliseconds, a file time, the output and a hash.
std::string_view log_field(std::string_view line, int index) {
  while (index-- > 0) line = split_once(line, "\t").second;
  return split_once(line, "\t").first;
}

uint32_t number_at(std::string_view bytes, size_t at) {
  uint32_t number = 0;
  std::memcpy(&number, bytes.data() + at, sizeof number);
  return number;
}

}  // namespace

std::map<std::string, LogEntry> read_ninja_log(const Path& build_dir) {
  const std::string text = read_file(ninja_log(build_dir)).value_or("");
  // From version 6 on, the time may be that at which the command started.
  const bool has_exact_times = text.starts_with("# ninja log v5");
  std::map<std::string, LogEntry> entries;
  for (const std::string_view line : lines(text)) {
    const auto number = [&](int index) {
      return std::clamp<int64_t>(parse_integer(log_field(line, index)).value_or(0), 0,
                                 index == 2 ? INT64_MAX / 2 : INT32_MAX);
    };
    const std::chrono::milliseconds taken(number(1) - number(0));
    const os::FileTime time{std::chrono::nanoseconds(number(2))};
    constexpr std::chrono::milliseconds k_tick(20);
    entries[std::string(log_field(line, 3))] = {std::chrono::duration<double>(taken).count(), time,
                                                has_exact_times ? time : time + taken + k_tick,
                                                std::string(log_field(line, 4))};
  }
  entries.erase("");
  return entries;
}

void erase_from_ninja_log(const Path& build_dir, const std::set<std::string>& outputs) {
  const std::string text = read_file(ninja_log(build_dir)).value_or("");
  std::string kept;
  for (const std::string_view line : lines(text)) {
    if (!outputs.contains(std::string(log_field(line, 3)))) kept.append(line) += '\n';
  }
  if (kept != text) write_file(ninja_log(build_dir), kept);
}

// After a header of 16 bytes, each record has its size. A name is padded, and followed by a check
// of its index. A list has the top bit of its size set, then an output, a time and the inputs.
Dependencies parse_ninja_deps(std::string_view bytes, Detail detail) {
  constexpr uint32_t k_is_list = 1U << 31;
  Dependencies all;
  if (bytes.size() < 16 || !bytes.starts_with("# ninjadeps\n") || number_at(bytes, 12) != 4)
    return all;
  for (bytes.remove_prefix(16); bytes.size() >= 4;) {
    const uint32_t head = number_at(bytes, 0);
    const bool is_list = (head & k_is_list) != 0;
    const std::string_view record = bytes.substr(4, head & ~k_is_list);
    if (record.size() != (head & ~k_is_list) || record.size() < (is_list ? 12U : 4U)) break;
    bytes.remove_prefix(4 + record.size());
    if (!is_list) {
      const std::string_view padded = record.substr(0, record.size() - 4);
      all.files.emplace_back(padded.substr(0, padded.find('\0')));
    } else if (detail == Detail::whole && number_at(record, 0) < all.files.size()) {
      std::vector<uint32_t>& inputs = all.of_output[all.files[number_at(record, 0)]];
      inputs.clear();
      for (size_t at = 12; at + 4 <= record.size(); at += 4) {
        if (number_at(record, at) < all.files.size()) inputs.push_back(number_at(record, at));
      }
    }
  }
  return all;
}

}  // namespace gpubuild::cmake
