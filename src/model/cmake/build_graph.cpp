// These readers know only the forms that CMake writes.
#include "gpubuild/model/cmake/build_graph.hpp"

#include <map>
#include <set>

#include "gpubuild/model/cmake/listfile.hpp"

namespace gpubuild::cmake {
namespace {

std::vector<Path> cleaned_by(const Path& script, const Path& folder) {
  std::vector<Path> files;
  for (const Call& call : parse_listfile(read_file(script).value_or(""))) {
    for (size_t at = 1; call.name == "file" && at < call.arguments.size(); ++at)
      files.push_back(absolute_from(folder, call.arguments[at]));
  }
  return files;
}

// With ":", "|" and "||" as words of their own.
Words ninja_words(std::string_view text) {
  Words words(1);
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("${")) {
      at = std::min(text.find('}', at), text.size());  // the build directory
    } else if (text[at] == '$' && at + 1 < text.size()) {
      words.back() += text[++at];
    } else if (text[at] == ':') {
      append(words, {":", ""});
    } else if (text[at] == ' ') {
      words.emplace_back();
    } else {
      words.back() += text[at];
    }
  }
  std::erase(words, "");
  return words;
}

std::optional<Edge> ninja_edge(std::string_view line, const Path& build_dir) {
  const Words words = ninja_words(line);
  const auto colon = std::find(words.begin(), words.end(), ":");
  if (colon == words.begin() || words.end() - colon < 2) return std::nullopt;
  const std::string& rule = colon[1];
  Edge edge;
  if (has_text(rule, "_COMPILER__")) {
    edge.kind = Edge::Kind::compile;
  } else if (has_text(rule, "_LINKER__") || rule.starts_with("CMAKE_SYMLINK_")) {
    edge.kind = Edge::Kind::link;
  } else if (rule != "CUSTOM_COMMAND") {
    return std::nullopt;
  }
  std::set<Path> seen;
  for (auto word = words.begin(); word != colon; ++word) {
    const Path file = absolute_from(build_dir, *word);
    if (*word != "|" && seen.insert(file).second) edge.outputs.push_back(file);
  }
  for (auto word = colon + 2; edge.kind != Edge::Kind::link && word != words.end(); ++word) {
    if (word->starts_with('|')) break;
    edge.inputs.push_back(absolute_from(build_dir, *word));
  }
  return edge.outputs.empty() ? std::nullopt : std::optional(edge);
}

void add_ninja_file(const Path& build_dir, const std::string& name, BuildGraph& graph) {
  const std::string text = read_file(build_dir / name).value_or("");
  bool is_in_edge = false;
  for (const std::string_view line : lines(text)) {
    if (line.starts_with("build ")) {
      auto edge = has_text(line, ": phony") ? std::nullopt : ninja_edge(line.substr(6), build_dir);
      is_in_edge = edge.has_value();
      if (edge) graph.push_back(std::move(*edge));
    } else if (is_in_edge && line.starts_with("  COMMAND = ")) {
      graph.back().command = replace_all(split_once(line, " = ").second, "$$", "$");
    } else if (line.starts_with("include CMakeFiles/impl-") && name == "build.ninja") {
      add_ninja_file(build_dir, std::string(line.substr(8)), graph);
    }
  }
}

std::string make_name(std::string_view text) {
  std::string name = replace_all(trim(text), "$(EQUALS)", "=");
  for (const char* escape : {"\\ ", "\\#", "\\\\", "$$"})
    name = replace_all(name, escape, escape + 1);
  return name;
}

struct MakeRule {
  std::string target;
  Words prerequisites;
  Words recipe;
  bool is_phony = false;

  bool needs(std::string_view ending) const {
    return find_where(prerequisites, [&](const auto& name) { return name.ends_with(ending); });
  }
};

// CMake gives each prerequisite a line of its own.
std::vector<MakeRule> read_make_rules(const Path& file) {
  std::vector<MakeRule> rules;
  std::map<std::string, size_t> indices;
  size_t current = 0;
  const std::string text = read_file(file).value_or("");
  for (const std::string_view line : lines(text)) {
    if (line.starts_with('\t')) {
      if (!rules.empty() && !has_text(line, "-E cmake_echo_color"))
        rules[current].recipe.push_back(replace_all(trim(line, "\t@"), "$$", "$"));
      continue;
    }
    const size_t colon = line.ends_with(':') ? line.size() - 1 : line.find(": ");
    if (line.starts_with('#') || colon == std::string_view::npos) continue;
    const std::string left = make_name(line.substr(0, colon));
    const std::string right = make_name(line.substr(colon + 1));
    const bool is_phony = left == ".PHONY";
    const auto [entry, is_new] = indices.try_emplace(is_phony ? right : left, rules.size());
    if (is_new) rules.push_back({entry->first});
    MakeRule& rule = rules[current = entry->second];
    rule.is_phony = rule.is_phony || is_phony;
    if (!is_phony && !right.empty()) rule.prerequisites.push_back(right);
  }
  return rules;
}

void add_make_target(const Path& build_dir, const std::string& folder, BuildGraph& graph) {
  std::map<std::string, size_t> edges;
  std::set<Path> known;
  for (const MakeRule& rule : read_make_rules(build_dir / folder / "build.make")) {
    if (rule.is_phony || rule.recipe.empty() || rule.needs("cmake_force")) continue;
    const Path output = *known.insert(absolute_from(build_dir, rule.target)).first;
    const bool is_further_output = has_text(rule.recipe[0], "-E touch_nocreate") &&
                                   rule.prerequisites.size() == 1 &&
                                   edges.contains(rule.prerequisites[0]);
    if (is_further_output) {
      graph[edges.at(rule.prerequisites[0])].outputs.push_back(output);
      continue;
    }
    Edge edge{.kind = rule.needs(".dir/flags.make")   ? Edge::Kind::compile
                      : rule.needs(".dir/build.make") ? Edge::Kind::link
                                                      : Edge::Kind::custom,
              .outputs = {output},
              .target_folder = folder};
    if (edge.kind == Edge::Kind::custom) edge.command = join(rule.recipe, "\n");
    for (const std::string& name : edge.kind == Edge::Kind::link ? Words() : rule.prerequisites)
      edge.inputs.push_back(absolute_from(build_dir, name));
    edges[rule.target] = graph.size();
    graph.push_back(std::move(edge));
  }
  std::vector<Path> rest =
      cleaned_by(build_dir / folder / "cmake_clean.cmake", build_dir / folder / "../..");
  std::erase_if(rest, [&](const Path& file) { return known.contains(file); });
  if (!rest.empty()) graph.push_back({Edge::Kind::byproducts, rest, {}, {}, folder});
}

}  // namespace

bool Edge::is_utility() const {
  return kind == Kind::custom && outputs[0].parent_path().filename() == "CMakeFiles";
}

BuildGraph read_build_graph(const Path& build_dir) {
  BuildGraph graph;
  if (is_file(build_dir / "build.ninja")) {
    add_ninja_file(build_dir, "build.ninja", graph);
    const auto more = cleaned_by(build_dir / "CMakeFiles/clean_additional.cmake", build_dir);
    if (!more.empty()) graph.push_back({Edge::Kind::byproducts, more});
    return graph;
  }
  constexpr std::string_view k_ending = "/all";
  for (const MakeRule& rule : read_make_rules(build_dir / "CMakeFiles/Makefile2")) {
    if (rule.target.ends_with(".dir/all"))
      add_make_target(build_dir, rule.target.substr(0, rule.target.rfind(k_ending)), graph);
  }
  return graph;
}

Words targets_before(const Path& build_dir, const std::string& target_folder) {
  std::map<std::string, Words> needs;
  for (const MakeRule& rule : read_make_rules(build_dir / "CMakeFiles/Makefile2"))
    needs[rule.target] = rule.prerequisites;
  Words folders{target_folder};
  for (size_t at = 0; at < folders.size(); ++at) {
    for (const std::string& name : needs[folders[at] + "/all"]) {
      if (name.ends_with(".dir/all")) append_new(folders, name.substr(0, name.rfind('/')));
    }
  }
  return {folders.begin() + 1, folders.end()};
}

std::string name_in_graph(const Path& build_dir, const Path& file) {
  return (is_within(file, build_dir) ? file.lexically_relative(build_dir) : file).generic_string();
}

}  // namespace gpubuild::cmake
