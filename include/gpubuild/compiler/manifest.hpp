// The quick way to a result, without the preprocessor. A manifest lists, for one command, the
// inputs that have led to a result key. If they are all as they were, so is the preprocessed text.
//
// Manifests are in the store, for every checkout and machine. The entry that matched last is also
// remembered on this machine, with its stamps: a hit then hashes nothing and calls ccache once.
#pragma once

#include "gpubuild/compiler/inputs.hpp"
#include "gpubuild/compiler/store.hpp"

namespace gpubuild::compiler {

struct ManifestEntry {
  std::string result_key;
  std::string place;  // empty if it holds in every checkout
  Messages messages;  // marked
  Inputs inputs;
};

std::optional<ManifestEntry> unpack_entry(std::string_view bytes);

class Manifests {
public:
  // `store` and `reader` must outlive this object.
  Manifests(Store& store, InputReader& reader, Memo memo)
      : m_store(store), m_reader(reader), m_memo(std::move(memo)) {}

  // Restores `files` from the result of an entry that holds in this place, and returns that entry.
  std::optional<ManifestEntry> restore(const std::string& key, const std::string& place,
                                       const std::vector<Path>& files);
  void add(const std::string& key, const ManifestEntry& entry);
  // The entries that the store or this machine had before this compile added any.
  std::vector<ManifestEntry> earlier(const std::string& key);

private:
  const Words& seen(const std::string& key);

  Store& m_store;
  InputReader& m_reader;
  Memo m_memo;
  std::map<std::string, Words> m_seen;  // by key: the packed entries of the store, the newest first
  std::map<std::string, Words> m_remembered;  // by key: what the memo had at the look-up
};

}  // namespace gpubuild::compiler
