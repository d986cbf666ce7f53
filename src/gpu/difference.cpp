#include "gpubuild/gpu/difference.hpp"

#include "bytes.hpp"
#include "containers.hpp"
#include "sections.hpp"

namespace gpubuild::gpu {
namespace {

using Differences = std::vector<Difference>;

constexpr uint64_t k_symbol_size = 24;
constexpr uint64_t k_relocation_size = 24;

class ElfTables {
public:
  ElfTables(const Parts& sections, const Words& ignored) : m_ignored(ignored) {
    for (const Part& section : sections) {
      m_section_names[section.index] = section.name;
      if (section.name == ".symtab") m_symbols = section.contents;
      if (section.name == ".strtab") m_names = section.contents;
    }
  }

  // Without the offsets that depend on the lengths of names which do not count.
  std::string comparable(const Part& section) const {
    std::string text;
    if (section.name == ".symtab") {
      for (uint64_t index = 0; index < m_symbols.size() / k_symbol_size; ++index) {
        constexpr uint64_t k_names_file = 4;
        const std::string_view symbol = slice(m_symbols, index * k_symbol_size, k_symbol_size);
        if ((little_endian(symbol, 4, 1) & 0xf) == k_names_file || is_in_ignored_section(index))
          continue;
        text.append(string_at(m_names, little_endian(symbol, 0, 4))).append(symbol.substr(4));
      }
      return text;
    }
    for (uint64_t at = 0; at < section.contents.size(); at += k_relocation_size) {
      const std::string_view relocation = slice(section.contents, at, k_relocation_size);
      text += relocation.substr(
          0, is_in_ignored_section(little_endian(relocation, 12, 4)) ? 16 : k_relocation_size);
    }
    return text;
  }

private:
  bool is_in_ignored_section(uint64_t symbol) const {
    if (symbol >= m_symbols.size() / k_symbol_size) return false;
    const auto section =
        m_section_names.find(little_endian(m_symbols, symbol * k_symbol_size + 6, 2));
    return section != m_section_names.end() && contains(m_ignored, section->second);
  }

  const Words& m_ignored;
  std::map<uint64_t, std::string_view> m_section_names;
  std::string_view m_symbols;
  std::string_view m_names;
};

void compare(std::string_view one, std::string_view other, const std::string& gpu,
             const Differences& ignored, Differences& found);

// False if no one image accounts for the difference.
bool compare_containers(std::string_view one, std::string_view other, const Differences& ignored,
                        Differences& found) {
  const std::string plain[] = {uncompressed(one), uncompressed(other)};
  std::vector<Image> images[2];
  for (const int side : {0, 1}) {
    for (const DeviceCode& container : read_containers(plain[side]))
      append(images[side], container.images);
  }
  if (names_of(images[0]) != names_of(images[1])) return false;
  bool has_difference = false;
  for (size_t at = 0; at < images[0].size(); ++at) {
    if (images[0][at].bytes == images[1][at].bytes) continue;
    has_difference = true;
    compare(uncompressed(images[0][at].bytes), uncompressed(images[1][at].bytes),
            images[0][at].name, ignored, found);
  }
  return has_difference;
}

void compare_sections(const Parts& one, const Parts& other, const std::string& gpu,
                      const Differences& ignored, Differences& found) {
  Words ignored_here;
  for (const Difference& difference : ignored) {
    if (difference.gpu == gpu)
      append(ignored_here, {difference.section, ".rela" + difference.section});
  }
  const size_t count = std::min(one.size(), other.size());
  std::vector<size_t> tables;
  for (size_t at = 0; at < count; ++at) {
    const std::string name(one[at].name);
    if (name != other[at].name) return found.push_back({gpu, name});
    if (contains(ignored_here, name) || name == ".strtab" || name == ".shstrtab") continue;
    if (name == ".symtab" || name.starts_with(".rela.")) {
      tables.push_back(at);
    } else if (one[at].contents != other[at].contents) {
      const bool are_containers =
          gpu.empty() && is_container(one[at].contents) && is_container(other[at].contents);
      if (are_containers &&
          compare_containers(one[at].contents, other[at].contents, ignored, found))
        continue;
      found.push_back({gpu, name});
      append(ignored_here, {name, ".rela" + name});
    }
  }
  if (one.size() != other.size())
    found.push_back({gpu, std::string((one.size() > count ? one : other)[count].name)});
  const ElfTables tables_of_one(one, ignored_here);
  const ElfTables tables_of_other(other, ignored_here);
  for (const size_t at : tables) {
    if (!contains(ignored_here, one[at].name) &&
        tables_of_one.comparable(one[at]) != tables_of_other.comparable(other[at]))
      found.push_back({gpu, std::string(one[at].name)});
  }
}

void compare(std::string_view one, std::string_view other, const std::string& gpu,
             const Differences& ignored, Differences& found) {
  if (one == other) return;
  try {
    const auto sections = sections_of(one);
    const auto others = sections_of(other);
    if (sections && others) return compare_sections(*sections, *others, gpu, ignored, found);
    if (gpu.empty() && is_container(one) && is_container(other) &&
        compare_containers(one, other, ignored, found))
      return;
  } catch (const Error&) {
    // What cannot be read differs as a whole.
  }
  if (!contains(ignored, Difference{gpu})) found.push_back({gpu});
}

}  // namespace

std::vector<Difference> differences(std::string_view one, std::string_view other,
                                    const std::vector<Difference>& ignored) {
  Differences found;
  compare(one, other, "", ignored, found);
  return found;
}

}  // namespace gpubuild::gpu
