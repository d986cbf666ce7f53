#include "gpubuild/cache/entry.hpp"

#include <set>

#include "gpubuild/util/format.hpp"
#include "gpubuild/util/hash.hpp"

namespace gpubuild::cache {
namespace {

constexpr size_t k_most_lines = 16;
constexpr size_t k_longest_header_name = 200;

// The name in "x.h" or <x.h> at the start of the text; empty if there is none.
std::string header_name(std::string_view text) {
  text = trim(text.substr(0, k_longest_header_name), " \t(");
  if (text.empty() || (text[0] != '"' && text[0] != '<')) return {};
  const size_t end = text.find_first_of("\">\n", 1);
  return end == std::string_view::npos ? "" : std::string(text.substr(1, end - 1));
}

// Where a macro stands for the name, any that the project defines or passes to one is taken.
void add_probes(std::string_view text, bool is_the_projects, std::set<std::string>& probes) {
  for (std::string_view rest = text; !(rest = split_once(rest, "__has_").second).empty();) {
    for (const std::string_view word : {"include_next", "include", "embed"}) {
      if (rest.starts_with(word)) probes.insert(header_name(rest.substr(word.size())));
    }
  }
  for (const std::string_view line :
       is_the_projects ? lines(text) : std::vector<std::string_view>()) {
    const std::string_view directive = trim(line, " \t#");
    const size_t start = line.find_first_of("\"<");
    if (start != std::string_view::npos && trim(line).starts_with('#') &&
        (directive.starts_with("define") || directive.starts_with("if") ||
         directive.starts_with("elif"))) {
      const std::string name = header_name(line.substr(start));
      if (!has_text(name, " ")) probes.insert(name);
    }
  }
}

bool has_changed_since(const Path& file, os::FileTime time) {
  const auto times = os::times_of(file);
  const auto behind = times && is_link(file) ? os::times_of(real_path(file)) : times;
  return !times || !behind || times->changed > time || behind->changed > time;
}

std::string folder_of(const std::string& file) {
  const size_t slash = file.rfind('/');
  return slash == std::string::npos ? "." : file.substr(0, slash);
}

}  // namespace

std::string obstacle_in(std::string_view text, bool is_the_projects) {
  const auto has_directive = [&](std::string_view name) {
    for (std::string_view rest = text; !(rest = split_once(rest, name).second).empty();) {
      const size_t next = rest.find_first_not_of(" \t\\");
      if (next != std::string_view::npos && rest[next] == '"') return true;
    }
    return false;
  };
  if (has_text(text, ".incbin") || has_directive(".include"))
    return "it embeds a file through the assembler";
  for (const char* macro : {"__DATE__", "__TIME__", "__TIMESTAMP__"}) {
    if (is_the_projects && has_text(text, macro)) return format("it uses {}", macro);
  }
  return {};
}

Entry::Entry(Store& store, const Roots& roots, std::string key, std::vector<Path> include_folders)
    : m_store(store),
      m_roots(roots),
      m_key(std::move(key)),
      m_include_folders(std::move(include_folders)) {}

// The name that a header was included by is not known, so each ending of its path is tried.
Words Entry::shadowing_files(const Line& line) const {
  std::set<std::string> searched{"/usr/local/include"};
  std::set<std::string> probed;
  std::multimap<std::string_view, std::string_view> endings;  // by their first part
  for (const Path& folder : m_include_folders)
    searched.insert(folder.empty() ? "." : folder.generic_string());
  for (const std::string& file : line.files) {
    (file.starts_with('/') ? probed : searched).insert(m_roots.unmarked(folder_of(file)));
    for (std::string_view rest = file; !rest.empty(); rest = split_once(rest, "/").second)
      endings.emplace(split_once(rest, "/").first, rest);
  }
  std::set<std::string> shadowing;
  const auto consider = [&](const std::string& folder, std::string_view name) {
    const std::string file = format("{}/{}", folder, name);
    if (!os::file_stamp(file).empty() && is_file(file)) shadowing.insert(m_roots.marked(file));
  };
  for (const std::string& folder : searched) {
    for (const Path& entry : list_folder(folder)) {
      const auto [first, last] = endings.equal_range(entry.filename().string());
      for (auto ending = first; ending != last; ++ending) consider(folder, ending->second);
    }
  }
  probed.merge(searched);
  for (const std::string& folder : probed) {
    for (const std::string& name : line.probes) consider(folder, name);
  }
  return {shadowing.begin(), shadowing.end()};
}

std::string Entry::key_for(const Line& line, const Words& shadowing) {
  std::string text = m_key + (line.is_bound ? m_roots.place() : "");
  for (const std::string& file : line.files) {
    const auto [known, is_new] = m_digests.try_emplace(file);
    if (is_new) known->second = os::content_digest(m_roots.unmarked(file));
    text.append("\n").append(file).append(known->second);
  }
  return strong_digest(text + "\n" + join(shadowing, "\n"));
}

std::optional<Result> Entry::find_in(const std::optional<Words>& index) {
  for (const std::string& packed : index.value_or(Words())) {
    const Words fields = unpack(packed).value_or(Words());
    if (fields.size() != 4 || contains(m_index, packed)) continue;
    m_index.push_back(packed);
    const Line line{fields[0], fields[1] == "bound", split(fields[2], "\n"),
                    split(fields[3], "\n")};
    const auto record =
        key_for(line, shadowing_files(line)) == line.key ? m_store.get(line.key) : std::nullopt;
    if (!record || record->size() < 2) continue;
    Result result{{},
                  m_roots.unmarked((*record)[0]),
                  m_roots.unmarked((*record)[1]),
                  {record->begin() + 2, record->end()}};
    for (const std::string& file : line.files) result.files_read.push_back(m_roots.unmarked(file));
    return result;
  }
  return std::nullopt;
}

// The local index may be older than the one that other machines have added to.
std::optional<Result> Entry::find() {
  const auto index = m_store.get(m_key);
  auto result = find_in(index);
  if (!result && index && m_store.has_remote())
    result = find_in(m_store.get(m_key, Store::Where::remote));
  return result;
}

std::string Entry::add(const Result& result, bool is_bound, os::FileTime started) {
  Line line{.is_bound = is_bound};
  std::set<std::string> probes;
  for (const std::string& file : result.files_read) {
    const auto text = read_file(file);
    if (!text || has_text(file, "\n") || trim(file) != file)
      return "one of its headers cannot be read";
    line.files.push_back(m_roots.marked(file));
    const bool is_the_projects =
        !line.files.back().starts_with('/') || &file == result.files_read.data();
    if (std::string obstacle = obstacle_in(*text, is_the_projects); !obstacle.empty())
      return obstacle;
    add_probes(*text, is_the_projects, probes);
    m_digests[line.files.back()] = strong_digest(*text);
  }
  probes.erase("");
  line.probes.assign(probes.begin(), probes.end());
  const Words shadowing = shadowing_files(line);
  line.key = key_for(line, shadowing);
  const auto is_newer = [&](const std::string& file) {
    return has_changed_since(m_roots.unmarked(file), started);
  };
  if (line.files.empty() || find_where(line.files, is_newer) || find_where(shadowing, is_newer))
    return {};

  m_store.put(line.key,
              with({m_roots.marked(result.out), m_roots.marked(result.err)}, result.contents));
  const std::string packed =
      pack({line.key, is_bound ? "bound" : "", join(line.files, "\n"), join(line.probes, "\n")});
  std::erase(m_index, packed);
  m_index.insert(m_index.begin(), packed);
  m_index.resize(std::min(m_index.size(), k_most_lines));
  m_store.put(m_key, m_index);
  return {};
}

}  // namespace gpubuild::cache
