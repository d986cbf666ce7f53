// ccache as a store of bytes under keys of ours, with its eviction, compression and remote storage.
//
// It never sees a real command. The key is the text of a preprocessed file, and its "compiler" is
// gpubuild, which it runs only on a miss: that fails for a look-up, and hands over the bytes to
// store.
#pragma once

#include "gpubuild/util/environment.hpp"
#include "gpubuild/util/files.hpp"

namespace gpubuild::cache {

// ccache's own. It may hold a password, so it is in no file.
inline const std::string k_remote_variable = "CCACHE_REMOTE_STORAGE";

class Store {
public:
  // `folder` is for its own files.
  Store(Path ccache, Environment environment, Path folder);

  enum class Where { anywhere, remote };
  // A record is a list of strings, of any bytes.
  std::optional<Words> get(const std::string& key, Where where = Where::anywhere);
  // Replaces what is there.
  void put(const std::string& key, const Words& record);

  // One of the user's settings; empty if ccache does not tell.
  std::string setting(const std::string& name) const;
  bool has_remote() const { return m_environment.contains(k_remote_variable); }
  bool remote_failed() const { return m_remote_failed; }
  // Once it is, nothing more is asked of it.
  bool is_broken() const { return m_is_broken; }

private:
  int run(const std::string& key, const Environment& changes);

  Path m_ccache;
  Environment m_environment;
  Path m_folder;
  bool m_remote_failed = false;
  bool m_is_broken = false;
};

// Whether ccache has started this process; `serve_ccache` then gives its exit status.
bool is_called_by_ccache();
int serve_ccache(const Words& arguments);

std::string pack(const Words& record);
std::optional<Words> unpack(std::string_view bytes);

}  // namespace gpubuild::cache
