#include "gpubuild/compiler/record.hpp"

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/hash.hpp"
#include "gpubuild/base/os/system.hpp"

namespace gpubuild::compiler {
namespace {

constexpr std::string_view k_record_header = "gpubuild record 2\n";
constexpr size_t k_digits_of_slot = 3;

}  // namespace

std::string pack(const Words& record) {
  std::string bytes(k_record_header);
  for (const std::string& item : record)
    bytes.append(std::to_string(item.size())).append("\n").append(item);
  return bytes;
}

std::optional<Words> unpack(std::string_view bytes) {
  if (!bytes.starts_with(k_record_header)) return std::nullopt;
  Words record;
  for (bytes.remove_prefix(k_record_header.size()); !bytes.empty();) {
    const auto [digits, rest] = split_once(bytes, "\n");
    const int64_t size = parse_integer(digits).value_or(-1);
    if (size < 0 || size > std::ssize(rest)) return std::nullopt;
    record.emplace_back(rest.substr(0, static_cast<size_t>(size)));
    bytes = rest.substr(static_cast<size_t>(size));
  }
  return record;
}

// The key comes last, so that a file which was cut short is not taken for the record.
std::optional<Words> Memo::recall(const std::string& key) const {
  if (m_folder.empty()) return std::nullopt;
  auto record = unpack(read_file(m_folder / key.substr(0, k_digits_of_slot)).value_or(""));
  if (!record || record->empty() || record->back() != key) return std::nullopt;
  record->pop_back();
  return record;
}

void Memo::remember(const std::string& key, Words record) const {
  if (m_folder.empty()) return;
  record.push_back(key);
  try {
    write_file(m_folder / key.substr(0, k_digits_of_slot), pack(record));
  } catch (const Error&) {
    return;  // a full or read-only disk only costs time
  }
}

Memo users_memo(const Environment& environment, const char* name) {
  const Path folder = os::cache_folder(environment);
  return Memo(folder.empty() ? folder : folder / name);
}

std::string command_memo_key(Words argv, const Environment& environment) {
  argv.push_back(std::filesystem::current_path().string());
  for (const auto& [name, value] : environment) append(argv, {name, value});
  return strong_digest(pack(argv));
}

}  // namespace gpubuild::compiler
