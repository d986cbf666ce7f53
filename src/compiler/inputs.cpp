#include "gpubuild/compiler/inputs.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/hash.hpp"
#include "gpubuild/base/os/system.hpp"

namespace gpubuild::compiler {
namespace {

using Kind = os::FileStatus::Kind;

bool is_in_whole_seconds(os::FileTime time) {
  return std::chrono::floor<std::chrono::seconds>(time) == time;
}

// A file system that keeps whole seconds rounds down, by up to two.
os::FileTime latest_change(const os::FileStatus& status) {
  return status.changed + std::chrono::seconds(is_in_whole_seconds(status.changed) ? 2 : 0);
}

// Many folders are searched for the same names, so a repeated list is stored as an index.
std::string pack_list(const std::vector<Input>& inputs, Stamps stamps) {
  Words record;
  std::map<std::string_view, size_t> places;
  for (const Input& input : inputs) {
    const auto [first, is_new] = places.try_emplace(input.names, record.size() / 4);
    append(record, {input.path, input.digest, stamps == Stamps::keep ? input.stamp : "",
                    is_new || input.names.empty() ? input.names : std::to_string(first->second)});
  }
  return pack(record);
}

std::vector<Input> unpack_list(std::string_view bytes) {
  Words record = unpacked(bytes);
  std::vector<Input> inputs;
  for (size_t at = 0; at + 4 <= record.size(); at += 4) {
    const int64_t place = parse_integer(record[at + 3]).value_or(-1);
    const bool is_repeated = place >= 0 && place < std::ssize(inputs);
    inputs.push_back({std::move(record[at]), std::move(record[at + 1]), std::move(record[at + 2]),
                      is_repeated ? inputs[static_cast<size_t>(place)].names : record[at + 3]});
  }
  return inputs;
}

// With LD_TRACE_LOADED_OBJECTS, glibc's loader lists the libraries instead of running the program.
std::optional<Words> shared_libraries_of(const Path& program, Environment environment) {
  const std::string start = read_file(program, 4096).value_or("");
  if (!start.starts_with("\177ELF") ||
      !(has_text(start, "/ld-linux") || has_text(start, "/ld64.so")))
    return Words();
  environment["LD_TRACE_LOADED_OBJECTS"] = "1";
  const os::Captured listing =
      os::capture({{real_path(program).string(), "--version"}, {}, environment, false}, {});
  if (!listing.exit.ok()) return std::nullopt;
  Words libraries;
  for (const std::string_view line : lines(listing.output)) {
    const size_t slash = line.find('/');
    if (slash != std::string_view::npos)
      libraries.emplace_back(line.substr(slash, line.rfind(" (0x") - slash));
  }
  return libraries;
}

// Whether the path was renamed into place or relinked since `time`. A new file in a folder moves
// both the folder's times, while renaming the folder moves only its change time.
bool was_replaced_since(const std::string& folder, os::FileTime time) {
  const auto status = os::status_of(folder, os::Links::keep);
  return status && latest_change(*status) > time &&
         (status->kind == Kind::link || status->changed != status->modified);
}

}  // namespace

std::string pack_inputs(const Inputs& inputs, Stamps stamps) {
  return pack({pack_list(inputs.files, stamps), pack_list(inputs.folders, stamps),
               pack(inputs.search_path)});
}

Inputs unpack_inputs(std::string_view bytes) {
  const Words record = unpacked(bytes);
  if (record.size() != 3) return {};
  return {unpack_list(record[0]), unpack_list(record[1]), unpacked(record[2])};
}

// A file that changed in this tick of the clock gets no stamp, as it may change again unseen. Two
// container images may have the same device, inodes and times, so where times are whole seconds the
// file system's size is added.
std::string InputReader::stamp_of(const std::string& path) const {
  const os::FileTime now = os::file_clock_now();
  const auto status = os::status_of(path);
  if (!status || latest_change(*status) >= now) return {};
  uintmax_t capacity = 0;
  if (is_in_whole_seconds(status->changed)) {
    const auto [known, is_new] = m_capacities.try_emplace(status->device);
    std::error_code ignored;
    if (is_new) known->second = std::filesystem::space(path, ignored).capacity;
    capacity = known->second;
  }
  return format("{:x}:{:x}:{:x}:{:x}:{:x}", status->device, status->inode, status->size,
                status->changed.time_since_epoch().count(), capacity);
}

Input InputReader::file(const std::string& path) {
  constexpr uint64_t k_smallest_remembered = 256 << 10;
  const auto [known, is_new] = m_files.try_emplace(path);
  Input& input = known->second;
  if (!is_new) return input;
  input = {.path = m_roots.marked(path), .stamp = stamp_of(path)};
  const bool is_remembered =
      !input.stamp.empty() &&
      os::status_of(path).value_or(os::FileStatus()).size >= k_smallest_remembered;
  const std::string key = strong_digest(input.stamp);
  if (const auto record = is_remembered ? m_memo.recall(key) : std::nullopt) {
    input.digest = join(*record, "");
  } else {
    input.digest = os::content_digest(path);
    if (is_remembered && !input.digest.empty() && stamp_of(path) == input.stamp)
      m_memo.remember(key, {input.digest});
  }
  return input;
}

const std::vector<Input>& InputReader::program(const Path& path, const Environment& environment) {
  const auto [known, is_new] = m_programs.try_emplace(path);
  std::vector<Input>& files = known->second;
  if (!is_new) return files;
  const std::string stamp = stamp_of(path.string());
  Words circumstances{"libraries", stamp, lookup(environment, "LD_PRELOAD"),
                      stamp_of("/etc/ld.so.cache")};
  for (const Path& folder : os::search_path(lookup(environment, "LD_LIBRARY_PATH")))
    append(circumstances, {folder.string(), stamp_of(folder.string())});
  const std::string key = strong_digest(pack(circumstances));
  Inputs remembered{unpack_list(join(m_memo.recall(key).value_or(Words()), ""))};
  if (!stamp.empty() && !remembered.files.empty() && match(remembered) == Match::yes)
    return files = std::move(remembered.files);
  const auto libraries = shared_libraries_of(path, environment);
  for (const std::string& name : with({path.string()}, libraries.value_or(Words())))
    files.push_back(file(name));
  if (libraries && !stamp.empty()) m_memo.remember(key, {pack_list(files, Stamps::keep)});
  return files;
}

struct InputReader::Look {
  Input input;
  std::string kinds;  // a letter for each name: 'f' for a file, 'd' for a folder, else '-'
  os::FileTime newest_file;
};

// A link's target can come or go while its folder stays as it is, so such a folder has no stamp.
InputReader::Look InputReader::look_into(const std::string& folder, std::string_view names) const {
  Look look{
      {.path = m_roots.marked(folder), .stamp = stamp_of(folder), .names = std::string(names)}};
  if (!is_folder(folder)) return look;
  const auto real = [&](const std::string& path) {
    return m_roots.marked(real_path(absolute_here(".") / path).generic_string());
  };
  Words targets;
  for (std::string_view name; !names.empty();) {
    std::tie(name, names) = split_once(names, "/");
    const std::string path = std::string(folder).append("/").append(name);
    auto status = os::status_of(path, os::Links::keep);
    if (status && status->kind != Kind::folder)
      look.newest_file = std::max(look.newest_file, latest_change(*status));
    if (status && status->kind == Kind::link) {
      look.input.stamp.clear();
      targets.push_back(real(path));
      status = os::status_of(path);
    }
    look.kinds += !status ? '-' : status->kind == Kind::folder ? 'd' : 'f';
  }
  // A folder's real path counts only if a file was found there. Otherwise a search for "../a.h",
  // which passes through the checkout's parent, would tie the digest to this checkout.
  if (contains(look.kinds, 'f')) targets.push_back(real(folder));
  look.input.digest = strong_digest(look.kinds + pack(targets));
  return look;
}

void InputReader::walk(const std::string& folder, const std::vector<std::string_view>& paths,
                       Inputs& inputs) {
  std::map<std::string_view, std::vector<std::string_view>> children;
  for (const std::string_view path : paths) {
    const auto [first, rest] =
        split_once(path.substr(std::min(path.find_first_not_of('/'), path.size())), "/");
    if (first.empty()) continue;
    auto& below = children[first];
    if (!rest.empty()) below.push_back(rest);
  }
  if (children.empty()) return;
  std::string names;
  for (const auto& [name, below] : children) names.append(name).append("/");
  const Look look = look_into(folder, names);
  inputs.folders.push_back(look.input);
  auto child = children.begin();
  for (const char kind : look.kinds) {
    const auto& [name, below] = *child++;
    if (kind != '-' && name.ends_with(".gch"))
      inputs.files.push_back(file(format("{}/{}", folder, name)));
    if (kind == 'd') walk(format("{}/{}", folder, name), below, inputs);
  }
}

const SourceFile& InputReader::read_source(const std::string& name, std::string text) {
  return m_sources[name] = {name, directives_in(m_texts[name] = std::move(text))};
}

Inputs InputReader::examine(const Words& files, const Words& search_path,
                            const std::string& options) {
  Inputs inputs;
  std::vector<SourceFile> sources{read_source("", options)};
  for (const std::string& name : files) {
    if (!m_sources.contains(name)) {
      const std::string stamp = stamp_of(name);
      auto text = is_file(name) ? read_file(name) : std::nullopt;
      m_files[name] = {m_roots.marked(name), text ? strong_digest(*text) : "", stamp};
      read_source(name, std::move(text).value_or(""));
    }
    sources.push_back(m_sources.at(name));
    inputs.files.push_back(m_files.at(name));
  }
  const HeaderSearch search = header_search(sources, search_path);
  for (const auto& [folder, names] : search.names) walk(folder, search.names_in(folder), inputs);
  for (const std::string& folder : search_path)
    inputs.search_path.push_back(m_roots.marked(folder));
  inputs.is_complete = search.is_complete;
  inputs.names_root = find_where(sources, [&](const SourceFile& source) {
    return find_where(source.directives, [&](std::string_view directive) {
      const bool is_marked_in_key = source.name.empty() && directive.starts_with("include");
      return !is_marked_in_key && m_roots.may_be_in(directive);
    });
  });
  return inputs;
}

bool InputReader::has_seen_definition(const std::set<std::string>& macros) const {
  return find_where(m_sources,
                    [&](const auto& source) { return defines_any(source.second, macros); });
}

std::string InputReader::macros_in_use(const Words& files, std::string_view options) const {
  std::vector<std::string_view> texts{options};
  std::vector<std::string_view> others;
  for (const std::string& name : files) {
    const bool is_own = &name == files.data() || !m_files.at(name).path.starts_with('/');
    (is_own ? texts : others).emplace_back(m_texts.at(name));
  }
  return m_roots.marked(directives_in_use(texts, others));
}

std::string InputReader::fall_through_lines(const Words& files) const {
  std::string found;
  for (const std::string& name : files) {
    const std::string text = lower(m_texts.at(name));
    if (!has_text(text, "fall")) continue;
    size_t number = 0;
    for (const std::string_view line : lines(m_texts.at(name))) {
      ++number;
      if (has_text(lower(line), "fall"))
        found += format("{}:{}:{}\n", m_roots.marked(name), number, line);
    }
  }
  return found;
}

InputReader::Match InputReader::match(Inputs& inputs) {
  Match result = Match::yes;
  for (std::vector<Input>* list : {&inputs.files, &inputs.folders}) {
    for (Input& input : *list) {
      const std::string path = m_roots.unmarked(input.path);
      if (!input.stamp.empty() && input.stamp == stamp_of(path)) continue;
      const Input now = list == &inputs.files ? file(path) : look_into(path, input.names).input;
      if (now.digest != input.digest) return Match::no;
      if (std::exchange(input.stamp, now.stamp) != now.stamp) result = Match::with_new_stamps;
    }
  }
  return result;
}

Words InputReader::differences(const Inputs& inputs) {
  Words names;
  for (const Input& input : inputs.files) {
    const std::string path = m_roots.unmarked(input.path);
    if (file(path).digest != input.digest) names.push_back(path);
  }
  for (const Input& input : names.empty() ? inputs.folders : std::vector<Input>()) {
    const std::string path = m_roots.unmarked(input.path);
    if (look_into(path, input.names).input.digest != input.digest) names.push_back(path + "/");
  }
  return names;
}

// A build writes into its own folders all the time, so in a folder that has changed only the names
// that were looked for count.
bool InputReader::are_older(const Inputs& inputs, os::FileTime time) const {
  std::set<std::string> passed;  // the inputs and all folders above them
  const auto is_older = [&](const std::string& path) {
    for (size_t at = path.size(); at != std::string::npos && at > 0; at = path.rfind('/', at - 1)) {
      if (!passed.insert(path.substr(0, at)).second) break;
    }
    const auto status = os::status_of(path);
    return status && latest_change(*status) <= time;
  };
  for (const Input& input : inputs.files) {
    if (!is_older(m_roots.unmarked(input.path))) return false;
  }
  for (const Input& input : inputs.folders) {
    const std::string path = m_roots.unmarked(input.path);
    if (is_older(path)) continue;
    const Look look = look_into(path, input.names);
    if (look.input.digest != input.digest || look.newest_file > time) return false;
  }
  return !find_where(passed,
                     [&](const std::string& path) { return was_replaced_since(path, time); });
}

}  // namespace gpubuild::compiler
