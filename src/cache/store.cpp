#include "gpubuild/cache/store.hpp"

#include "gpubuild/os/file.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/util/error.hpp"

namespace gpubuild::cache {
namespace {

// Names the file to store, or is "-" for a look-up.
const std::string k_record_variable = "GPUBUILD_RECORD";
constexpr std::string_view k_record_header = "gpubuild record 1\n";
constexpr int k_exit_absent = 42;

}  // namespace

Store::Store(Path ccache, Environment environment, Path folder)
    : m_ccache(std::move(ccache)),
      m_environment(std::move(environment)),
      m_folder(std::move(folder)) {}

int Store::run(const std::string& key, const Environment& changes) {
  Environment environment = overlaid(m_environment, changes);
  // ccache hashes these, and the key has what matters of them.
  for (const char* name :
       {"LANG", "LC_ALL", "LC_CTYPE", "LC_MESSAGES", "CCACHE_DIRECT", "CCACHE_CC", "CCACHE_DEPEND",
        "DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES"}) {
    environment.erase(name);
  }
  environment = overlaid(environment, {{"CCACHE_COMPILERCHECK", "none"},
                                       {"CCACHE_COMPILERTYPE", "other"},
                                       {"CCACHE_COMPILER", ""},
                                       {"CCACHE_PREFIX", ""},
                                       {"CCACHE_NODIRECT", "1"},
                                       {"CCACHE_NODEPEND", "1"}});
  const Path statistics = m_folder / "statistics";
  if (has_remote()) environment["CCACHE_STATSLOG"] = statistics.string();
  take_file(m_folder / "key.i");
  os::append_to_file(m_folder / "key.i", key);
  const os::Exit exit =
      os::capture({{m_ccache.string(), os::own_path().string(), "-c", "key.i", "-o", "record"},
                   m_folder,
                   environment,
                   false},
                  {})
          .exit;
  const std::string counters = has_remote() ? take_file(statistics) : "";
  if (has_text(counters, "_storage_error\n") || has_text(counters, "_storage_timeout\n")) {
    m_remote_failed = true;
    m_environment.erase(k_remote_variable);
  }
  m_is_broken = !exit.ok() && exit.code != k_exit_absent;
  return exit.code;
}

std::optional<Words> Store::get(const std::string& key, Where where) {
  if (m_is_broken) return std::nullopt;
  Environment changes{{k_record_variable, "-"}};
  if (where == Where::remote) changes["CCACHE_REMOTE_ONLY"] = "1";
  return run(key, changes) == 0 ? unpack(take_file(m_folder / "record")) : std::nullopt;
}

void Store::put(const std::string& key, const Words& record) {
  if (m_is_broken) return;
  const Path file = m_folder / "new";
  try {
    write_file(file, pack(record));
  } catch (const Error&) {
    return;  // a full disk only costs the cache
  }
  run(key, {{k_record_variable, file.string()}, {"CCACHE_RECACHE", "1"}});
  std::error_code ignored;
  std::filesystem::remove(m_folder / "record", ignored);
}

std::string Store::setting(const std::string& name) const {
  const os::Captured answer =
      os::capture({{m_ccache.string(), "--get-config", name}, {}, m_environment, false}, {});
  return answer.exit.ok() ? std::string(trim(answer.output)) : "";
}

bool is_called_by_ccache() {
  return os::environment().contains(k_record_variable);
}

int serve_ccache(const Words& arguments) {
  const std::string file = lookup(os::environment(), k_record_variable);
  const std::string output = word_after(arguments, "-o");
  if (file == "-" || output.empty()) return k_exit_absent;
  std::filesystem::rename(file, output);
  return 0;
}

std::string pack(const Words& record) {
  std::string bytes(k_record_header);
  for (const std::string& item : record) bytes.append(format("{}\n", item.size())).append(item);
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

}  // namespace gpubuild::cache
