#include "gpubuild/compiler/store.hpp"

#include <fstream>

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/hash.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/loop.hpp"
#include "gpubuild/base/os/process_tree.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/compiler/run.hpp"

namespace gpubuild::compiler {
namespace {

// The variable that names the file to store, or is "-" for a look-up.
const std::string k_record_variable = "GPUBUILD_RECORD";
constexpr int k_exit_absent = 42;
constexpr size_t k_piece_size = 4 << 20;

// The first byte of a file's field in a result.
constexpr char k_bytes_follow = '=';
constexpr char k_pieces_follow = '#';

}  // namespace

CcacheSettings parse_ccache_settings(std::string_view text) {
  CcacheSettings settings;
  for (const std::string_view line : lines(text)) {
    const auto [origin_and_name, rest] = split_once(line, " =");
    const std::string_view name = origin_and_name.substr(origin_and_name.rfind(' ') + 1);
    const std::string_view value = trim(rest);
    if (name == "disable") settings.is_disabled = value == "true";
    if (name == "remote_storage" || name == "secondary_storage")
      settings.has_remote = !value.empty();
    if (name == "prefix_command") settings.prefix_command = split(value);
    if (name == "compiler_check" && value.starts_with("string:")) settings.compiler_check = value;
  }
  return settings;
}

std::optional<CcacheSettings> ask_ccache(const Words& ccache, const Environment& environment,
                                         const Memo& memo, const std::function<void()>& meanwhile) {
  const std::string key = command_memo_key(ccache, environment);
  if (const auto known = memo.recall(key); known && known->size() == 4)
    return CcacheSettings{!(*known)[0].empty(), !(*known)[1].empty(), unpacked((*known)[2]),
                          (*known)[3]};

  std::string text;
  const os::Child child({{ccache[0], "--show-config"}, {}, environment, false},
                        {.on_output = [&](std::string_view more) { text += more; }});
  meanwhile();
  os::wait_until([&] { return child.exit().has_value(); });
  if (!child.exit()->ok()) return std::nullopt;
  for (auto word = ccache.begin() + 1; word != ccache.end(); ++word)
    text += format("{} ={}\n", split_once(*word, "=").first, split_once(*word, "=").second);
  CcacheSettings settings = parse_ccache_settings(text);
  memo.remember(key, {settings.is_disabled ? "disabled" : "", settings.has_remote ? "remote" : "",
                      pack(settings.prefix_command), settings.compiler_check});
  return settings;
}

Store::Store(Words ccache, Environment environment, bool has_remote, const Path& folder)
    : m_ccache(std::move(ccache)),
      m_environment(std::move(environment)),
      m_has_remote(has_remote),
      m_stem(folder / format("store-{}", os::current_process())) {
  // These variables would go into ccache's hash, or undo what is set below.
  for (const char* name : {"LANG", "LC_ALL", "LC_CTYPE", "LC_MESSAGES", "SOURCE_DATE_EPOCH",
                           "CCACHE_DIRECT", "CCACHE_CC", "CCACHE_DEPEND", "CCACHE_NORECACHE"})
    m_environment.erase(name);
  m_environment = overlaid(m_environment, {{"CCACHE_COMPILERCHECK", "none"},
                                           {"CCACHE_COMPILERTYPE", "other"},
                                           {"CCACHE_COMPILER", ""},
                                           {"CCACHE_PREFIX", ""},
                                           {"CCACHE_NODIRECT", "1"},
                                           {"CCACHE_NODEPEND", "1"}});
  if (has_remote) m_environment["CCACHE_STATSLOG"] = own_file(".log").string();
}

void Store::leave_remote() {
  m_has_remote = false;
  m_environment[k_remote_variable] = "";
}

bool Store::run(const std::string& key, const Environment& changes) {
  if (m_is_broken) return false;
  std::ofstream(own_file(".i")) << key;
  const Words argv = with(m_ccache, {running_binary().string(), "-c", own_file(".i").string(), "-o",
                                     own_file(".o").string()});
  const os::Exit exit = os::capture({argv, {}, overlaid(m_environment, changes), false}, {}).exit;
  const std::string counters = m_has_remote ? take_file(own_file(".log")) : "";
  if (has_text(counters, "_storage_error\n") || has_text(counters, "_storage_timeout\n")) {
    m_remote_failed = true;
    leave_remote();
  }
  m_is_broken = !exit.ok() && exit.code != k_exit_absent;
  return exit.ok();
}

std::optional<Words> Store::get(const std::string& key, Where where) {
  Environment changes{{k_record_variable, "-"}};
  if (where == Where::remote) changes["CCACHE_REMOTE_ONLY"] = "1";
  return run(key, changes) ? unpack(take_file(own_file(".o"))) : std::nullopt;
}

void Store::put(const std::string& key, const Words& record) {
  std::ofstream file(own_file(".new"), std::ios::binary);
  file << pack(record);
  file.close();
  // A full disk only costs the cache.
  if (file) run(key, {{k_record_variable, own_file(".new").string()}, {"CCACHE_RECACHE", "1"}});
  std::error_code ignored;
  std::filesystem::remove(own_file(".o"), ignored);
}

// A piece's key is its digest, so those of two writers cannot be mixed up.
std::string Store::put_in_pieces(const Path& file) {
  Words digests;
  std::ifstream stream(file, std::ios::binary);
  for (Words record{std::string(k_piece_size, '\0')}; stream;) {
    stream.read(record[0].data(), std::ssize(record[0]));
    record[0].resize(static_cast<size_t>(stream.gcount()));
    const std::string digest = strong_digest(record[0]);
    if (!contains(digests, digest)) put("piece " + digest, record);
    digests.push_back(digest);
  }
  return stream.eof() && !stream.bad() ? k_pieces_follow + pack(digests) : "";
}

bool Store::get_pieces(const Words& digests, const Path& file) {
  const Path partial = Path(file).concat(".partial");
  std::ofstream stream(partial, std::ios::binary);
  const bool is_whole = std::all_of(digests.begin(), digests.end(), [&](const std::string& digest) {
    const auto piece = get("piece " + digest);
    return piece && piece->size() == 1 && strong_digest(piece->front()) == digest &&
           stream << piece->front();
  });
  stream.close();
  std::error_code error;
  if (is_whole && stream) std::filesystem::rename(partial, file, error);
  std::error_code ignored;
  std::filesystem::remove(partial, ignored);
  return is_whole && stream && !error;
}

std::optional<Messages> Store::get_result(const std::string& key, const std::vector<Path>& files) {
  const auto record = get(key);
  if (!record || record->size() < 3 || record->size() > files.size() + 2) return std::nullopt;
  for (size_t at = 2; at < record->size(); ++at) {
    const std::string_view field = (*record)[at];
    if (field.starts_with(k_bytes_follow)) write_file(files[at - 2], field.substr(1));
    if (field.starts_with(k_pieces_follow) && !get_pieces(unpacked(field.substr(1)), files[at - 2]))
      return std::nullopt;
  }
  return Messages{(*record)[0], (*record)[1]};
}

void Store::put_result(const std::string& key, const Messages& messages,
                       const std::vector<Path>& files) {
  Words record{messages.out, messages.err};
  for (const Path& file : files) {
    std::string& field = record.emplace_back();
    if (file.empty()) continue;
    if (os::status_of(file.string()).value_or(os::FileStatus()).size > k_piece_size) {
      field = put_in_pieces(file);
    } else if (const auto bytes = read_file(file)) {
      field = k_bytes_follow + *bytes;
    }
    if (field.empty()) return;
  }
  put(key, record);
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

}  // namespace gpubuild::compiler
