// A record is a list of strings, of any bytes. The cache holds nothing else.
#pragma once

#include "gpubuild/base/environment.hpp"
#include "gpubuild/base/files.hpp"

namespace gpubuild::compiler {

std::string pack(const Words& record);
// The inverse of pack; nothing for damaged bytes, or for those of another release's format.
std::optional<Words> unpack(std::string_view bytes);
// Unpacks a record that is nested in one which has been checked already.
inline Words unpacked(std::string_view bytes) {
  return unpack(bytes).value_or(Words());
}

// A map of strings as a record of its keys and values in turn.
std::string pack_map(const auto& map) {
  Words record;
  for (const auto& [key, value] : map) append(record, {key, value});
  return pack(record);
}

template <typename Map>
Map unpacked_map(std::string_view bytes) {
  const Words record = unpacked(bytes);
  Map map;
  for (size_t at = 1; at < record.size(); at += 2) map[record[at - 1]] = record[at];
  return map;
}

// Records that only save time, in a folder of this machine. Each key has one of 4,096 files, and
// displaces what is there, so the folder needs no cleaning. Without a folder nothing is kept.
class Memo {
public:
  explicit Memo(Path folder = {}) : m_folder(std::move(folder)) {}

  // `key` must be a digest, since its first digits name the file.
  std::optional<Words> recall(const std::string& key) const;
  void remember(const std::string& key, Words record) const;

private:
  Path m_folder;
};

// The memo of that name in the user's cache folder.
Memo users_memo(const Environment& environment, const char* name);

// The memo's key for what a command prints when it is run from the working directory.
std::string command_memo_key(Words argv, const Environment& environment);

}  // namespace gpubuild::compiler
