#include "gpubuild/compiler/manifest.hpp"

namespace gpubuild::compiler {
namespace {

std::string pack_entry(const ManifestEntry& entry, Stamps stamps) {
  return pack({entry.result_key, entry.place, entry.messages.out, entry.messages.err,
               pack_inputs(entry.inputs, stamps)});
}

}  // namespace

std::optional<ManifestEntry> unpack_entry(std::string_view bytes) {
  const Words record = unpacked(bytes);
  if (record.size() != 5) return std::nullopt;
  ManifestEntry entry{record[0], record[1], {record[2], record[3]}, unpack_inputs(record[4])};
  return entry.inputs.files.empty() ? std::nullopt : std::optional(std::move(entry));
}

std::optional<ManifestEntry> Manifests::restore(const std::string& key, const std::string& place,
                                                const std::vector<Path>& files) {
  const auto restore_from = [&](const Words& entries,
                                bool is_remembered) -> std::optional<ManifestEntry> {
    for (const std::string& packed : entries) {
      auto entry = unpack_entry(packed);
      if (!entry || (!entry->place.empty() && entry->place != place)) continue;
      const InputReader::Match match = m_reader.match(entry->inputs);
      if (match == InputReader::Match::no || !m_store.get_result(entry->result_key, files))
        continue;
      if (!is_remembered || match == InputReader::Match::with_new_stamps)
        m_memo.remember(key, {pack_entry(*entry, Stamps::keep)});
      return entry;
    }
    return std::nullopt;
  };
  const Words& remembered = m_remembered[key] = m_memo.recall(key).value_or(Words());
  if (auto entry = restore_from(remembered, true)) return entry;
  Words& known = m_seen[key] = m_store.get(key).value_or(Words());
  auto entry = restore_from(known, false);
  if (entry || known.empty() || !m_store.has_remote()) return entry;
  // The local manifest may be older than the one that other machines have added to.
  Words others = m_store.get(key, Store::Where::remote).value_or(Words());
  std::erase_if(others, [&](const std::string& packed) { return contains(known, packed); });
  known.insert(known.begin(), others.begin(), others.end());
  return restore_from(others, false);
}

const Words& Manifests::seen(const std::string& key) {
  if (!m_seen.contains(key)) m_seen[key] = m_store.get(key).value_or(Words());
  return m_seen.at(key);
}

std::vector<ManifestEntry> Manifests::earlier(const std::string& key) {
  std::vector<ManifestEntry> entries;
  for (const std::string& packed : with(seen(key), m_remembered[key])) {
    if (auto entry = unpack_entry(packed)) entries.push_back(std::move(*entry));
  }
  return entries;
}

// Only the newest entries are kept. An older result is still found by its preprocessed text.
void Manifests::add(const std::string& key, const ManifestEntry& entry) {
  constexpr size_t k_most_entries = 8;
  Words entries = seen(key);
  const std::string packed = pack_entry(entry, Stamps::drop);
  std::erase(entries, packed);
  entries.insert(entries.begin(), packed);
  entries.resize(std::min(entries.size(), k_most_entries));
  m_store.put(key, entries);
  m_memo.remember(key, {pack_entry(entry, Stamps::keep)});
}

}  // namespace gpubuild::compiler
