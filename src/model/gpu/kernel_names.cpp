#include "gpubuild/model/gpu/kernel_names.hpp"

#include <map>
#include <numeric>

namespace gpubuild::gpu {
namespace {

constexpr std::string_view k_gap = "...";

std::string without_noise(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  return replace_all(replace_all(name, "(anonymous namespace)::", ""), "> >", ">>");
}

std::string_view without_parameters(std::string_view name) {
  if (!name.ends_with(')')) return name;
  for (size_t at = name.size(), depth = 0; at-- > 1;) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return name.substr(0, at);
  }
  return name;
}

std::string without_namespaces(std::string_view name) {
  std::string text;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name.substr(at).starts_with("::") && !text.empty() && is_name_character(text.back())) {
      while (!text.empty() && is_name_character(text.back())) text.pop_back();
      ++at;
    } else {
      text += name[at];
    }
  }
  return text;
}

// For each name, the words at which it parts from the others. Among names with the same words so
// far, that is the next one in which any two differ. One that nearly all of them have tells
// nothing.
std::vector<Words> telling_words(const Words& names) {
  std::vector<Words> words;
  for (const std::string& name : names) words.push_back(split(name, "<>(),:"));
  const auto word_at = [&](size_t name, size_t at) {
    return at < words[name].size() ? std::string_view(words[name][at]) : "";
  };
  struct Group {
    std::vector<size_t> names;
    size_t at = 0;
  };
  std::vector<Group> groups(1, {std::vector<size_t>(names.size())});
  std::iota(groups[0].names.begin(), groups[0].names.end(), 0);
  std::vector<Words> telling(names.size());
  while (!groups.empty()) {
    const Group group = std::move(groups.back());
    groups.pop_back();
    std::map<std::string_view, std::vector<size_t>> by_word;
    for (const size_t name : group.names) by_word[word_at(name, group.at)].push_back(name);
    for (auto& [word, members] : by_word) {
      if (word.empty()) continue;
      const bool tells = group.at > 0 && 4 * members.size() <= 3 * group.names.size();
      for (const size_t name : members) {
        if (tells) telling[name].emplace_back(word);
      }
      if (members.size() > 1) groups.push_back({std::move(members), group.at + 1});
    }
  }
  return telling;
}

std::string clipped(std::string_view name, size_t width) {
  if (name.size() <= width) return std::string(name);
  return std::string(name.substr(0, width - k_gap.size())).append(k_gap);
}

std::string abridged(std::string_view name, const Words& telling, size_t width) {
  if (telling.empty()) return clipped(name, width);
  return clipped(clipped(template_name(name), width * 2 / 3) + "<..." + join(telling, ", ") + ">",
                 width);
}

}  // namespace

std::string template_name(std::string_view name) {
  const std::string plain = without_noise(name);
  return plain.substr(0, plain.find_first_of("<("));
}

Words short_names(const Words& names, size_t width) {
  Words texts;
  for (const std::string& name : names) texts.push_back(without_noise(name));
  // Shortens the names that are longer than `limit`, unless two would then be the same.
  const auto shorten = [&](const auto& shorter, size_t limit) {
    std::map<std::string, size_t, std::less<>> uses;
    Words candidates;
    for (const std::string& text : texts) ++uses[candidates.emplace_back(shorter(text))];
    for (size_t at = 0; at < texts.size(); ++at) {
      if (texts[at].size() > limit && uses[candidates[at]] == 1) texts[at] = candidates[at];
    }
  };
  shorten(without_parameters, 0);
  shorten(without_namespaces, width);
  const std::vector<Words> telling = telling_words(texts);
  for (size_t at = 0; at < texts.size(); ++at) {
    if (texts[at].size() > width) texts[at] = abridged(texts[at], telling[at], width);
  }
  return texts;
}

}  // namespace gpubuild::gpu
