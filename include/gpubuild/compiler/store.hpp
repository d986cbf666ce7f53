// ccache as a store of records under our own keys, with its eviction, compression and remotes.
//
// It never sees a real command. The key is the text of a preprocessed file, and its "compiler" is
// gpubuild, which it runs only on a miss: that fails for a look-up, and hands over the bytes to
// store. It runs in the compile's folder, so it finds the configuration that it would find there.
#pragma once

#include "gpubuild/base/environment.hpp"
#include "gpubuild/compiler/record.hpp"

namespace gpubuild::compiler {

// ccache's variable for remote storage. Its value may hold a password, so it is written to no file.
inline const std::string k_remote_variable = "CCACHE_REMOTE_STORAGE";

// The settings of ccache that gpubuild must apply itself, since ccache never sees the real command.
struct CcacheSettings {
  bool is_disabled = false;
  bool has_remote = false;
  Words prefix_command;
  std::string compiler_check;  // empty unless it gives a string of the user's
};

// Parses the output of `ccache --show-config`.
CcacheSettings parse_ccache_settings(std::string_view text);
// Asks ccache for its settings; nothing if it fails. `ccache` is the program and any settings of
// its command line. Unless the memo has the result, `meanwhile` is called while ccache runs.
std::optional<CcacheSettings> ask_ccache(const Words& ccache, const Environment& environment,
                                         const Memo& memo, const std::function<void()>& meanwhile);

struct Messages {
  std::string out;
  std::string err;
};

class Store {
public:
  // `folder` is for the store's temporary files.
  Store(Words ccache, Environment environment, bool has_remote, const Path& folder);

  enum class Where { anywhere, remote };
  std::optional<Words> get(const std::string& key, Where where = Where::anywhere);
  // Stores the record, replacing any that the key has.
  void put(const std::string& key, const Words& record);

  // A result is some files and what was printed. Large files go in pieces, because ccache holds a
  // whole record in memory. An empty path stands for a file that was not made.
  std::optional<Messages> get_result(const std::string& key, const std::vector<Path>& files);
  void put_result(const std::string& key, const Messages& messages, const std::vector<Path>& files);

  bool has_remote() const { return m_has_remote; }
  bool remote_failed() const { return m_remote_failed; }
  void leave_remote();
  // Whether ccache has failed, after which it is not run again.
  bool is_broken() const { return m_is_broken; }

private:
  bool run(const std::string& key, const Environment& changes);
  std::string put_in_pieces(const Path& file);
  bool get_pieces(const Words& digests, const Path& file);
  Path own_file(std::string_view ending) const { return Path(m_stem).concat(ending); }

  Words m_ccache;
  Environment m_environment;
  bool m_has_remote;
  Path m_stem;
  bool m_remote_failed = false;
  bool m_is_broken = false;
};

// Whether ccache has started this process; `serve_ccache` then gives its exit status.
bool is_called_by_ccache();
int serve_ccache(const Words& arguments);

}  // namespace gpubuild::compiler
