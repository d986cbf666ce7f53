// These readers know only the forms that CMake writes.
#include "gpubuild/model/cmake/build_graph.hpp"

#include <map>
#include <set>

#include "gpubuild/base/format.hpp"
#include "gpubuild/model/cmake/listfile.hpp"
#include "gpubuild/model/cmake/ninja_files.hpp"
#include "ninja_syntax.hpp"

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

// The only variable that CMake puts into a path is the build directory, so it is left out.
std::string ninja_unescaped(std::string_view token) {
  std::string path;
  for (size_t at = 0; at < token.size(); ++at) {
    if (token.substr(at).starts_with("${")) {
      at = std::min(token.find('}', at), token.size());
      continue;
    }
    if (token[at] == '$' && at + 1 < token.size()) ++at;
    path += token[at];
  }
  return path;
}

Words ninja_words(std::string_view list) {
  Words words;
  for (const std::string_view token : ninja_tokens(list)) words.push_back(ninja_unescaped(token));
  std::erase(words, "");
  return words;
}

std::optional<Edge> ninja_edge(const BuildLine& build, const Path& build_dir) {
  Edge edge;
  if (is_compile_rule(build.rule)) {
    edge.kind = Edge::Kind::compile;
  } else if (is_link_rule(build.rule)) {
    edge.kind = Edge::Kind::link;
  } else if (build.rule != "CUSTOM_COMMAND") {
    return std::nullopt;
  }
  std::set<Path> seen;
  for (const std::string& word : ninja_words(build.outputs)) {
    const Path file = absolute_from(build_dir, word);
    if (word != "|" && seen.insert(file).second) edge.outputs.push_back(file);
  }
  const bool is_link = edge.kind == Edge::Kind::link;
  for (const std::string& word : ninja_words(build.inputs)) {
    if (word == "||" || (word == "|" && !is_link)) break;
    if (!is_link || Path(word).is_absolute()) edge.inputs.push_back(absolute_from(build_dir, word));
  }
  return edge.outputs.empty() ? std::nullopt : std::optional(edge);
}

// Most of a large graph is the inputs of links, so those are not searched for `mentions`.
bool is_wanted(std::string_view line, std::string_view rule, const Words& mentions) {
  const auto is_mentioned = [&](const std::string& part) { return has_text(line, part); };
  return rule != "phony" &&
         (mentions.empty() || (!has_text(rule, "_LINKER__") && find_where(mentions, is_mentioned)));
}

void add_ninja_file(const Path& build_dir, const std::string& name, const Words& mentions,
                    BuildGraph& graph) {
  if (!is_file(build_dir / name)) return;
  const os::MappedFile file(build_dir / name);
  bool is_in_edge = false;
  for (const std::string_view line : lines(file.bytes())) {
    if (const auto build = parse_build_line(line)) {
      auto edge =
          is_wanted(line, build->rule, mentions) ? ninja_edge(*build, build_dir) : std::nullopt;
      is_in_edge = edge.has_value();
      if (edge) graph.push_back(std::move(*edge));
    } else if (is_in_edge && line.starts_with("  COMMAND = ")) {
      graph.back().command = replace_all(split_once(line, " = ").second, "$$", "$");
    } else if (line.starts_with("include CMakeFiles/impl-") && name.starts_with("build")) {
      for (const std::string_view part : {line.substr(8), {"CMakeFiles/common.ninja"}})
        add_ninja_file(build_dir, std::string(part), mentions, graph);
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
  std::string built_target;  // that its recipe announces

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
      if (rules.empty()) continue;
      if (has_text(line, "-E cmake_echo_color")) {
        rules[current].built_target = trim(split_once(line, "Built target ").second, "\"");
      } else {
        rules[current].recipe.push_back(replace_all(trim(line, "\t@"), "$$", "$"));
      }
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

// Of Makefile2: the folder of the target that the rule builds. Empty for any other rule.
std::string target_folder_of(const MakeRule& rule) {
  const bool is_targets = rule.target.ends_with("/all") && !rule.recipe.empty();
  return is_targets ? rule.target.substr(0, rule.target.rfind('/')) : "";
}

// The names that lead from `start`, through `needs`, directly or not.
Words reachable(const std::string& start, const std::map<std::string, Words>& needs) {
  Words names{start};
  std::set<std::string> seen{start};
  for (size_t at = 0; at < names.size(); ++at) {
    const auto found = needs.find(names[at]);
    for (const std::string& name : found != needs.end() ? found->second : Words()) {
      if (seen.insert(name).second) names.push_back(name);
    }
  }
  return {names.begin() + 1, names.end()};
}

std::vector<MakeRule> make_targets_behind(const Path& build_dir, const std::string& start) {
  std::vector<MakeRule> rules = read_make_rules(build_dir / "CMakeFiles/Makefile2");
  std::map<std::string, Words> needs;
  for (const MakeRule& rule : rules) needs[rule.target] = rule.prerequisites;
  const Words names = reachable(start, needs);
  const std::set<std::string> behind(names.begin(), names.end());
  std::erase_if(rules, [&](const MakeRule& rule) {
    return target_folder_of(rule).empty() || !behind.contains(rule.target);
  });
  return rules;
}

void add_make_target(const Path& build_dir, const std::string& folder, const std::string& target,
                     BuildGraph& graph) {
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
    Edge edge{.kind = rule.needs(folder + "/flags.make")   ? Edge::Kind::compile
                      : rule.needs(folder + "/build.make") ? Edge::Kind::link
                                                           : Edge::Kind::custom,
              .outputs = {output},
              .target = target,
              .target_folder = folder};
    if (edge.kind == Edge::Kind::custom) edge.command = join(rule.recipe, "\n");
    for (const std::string& name : rule.prerequisites) {
      if (edge.kind != Edge::Kind::link || Path(name).is_absolute())
        edge.inputs.push_back(absolute_from(build_dir, name));
    }
    edges[rule.target] = graph.size();
    graph.push_back(std::move(edge));
  }
  std::vector<Path> rest =
      cleaned_by(build_dir / folder / "cmake_clean.cmake", build_dir / folder / "../..");
  std::erase_if(rest, [&](const Path& file) { return known.contains(file); });
  if (!rest.empty()) graph.push_back({Edge::Kind::byproducts, rest, {}, {}, target, folder});
}

}  // namespace

bool Edge::is_utility() const {
  return kind == Kind::custom && outputs[0].parent_path().filename() == "CMakeFiles";
}

BuildGraph read_build_graph(const Path& build_dir, const std::string& build_type,
                            const Words& mentions) {
  BuildGraph graph;
  if (is_for_ninja(build_dir)) {
    // An earlier generator may have left build-TYPE.ninja, so impl-TYPE.ninja is what counts.
    const bool has_own = is_file(build_dir / format("CMakeFiles/impl-{}.ninja", build_type));
    add_ninja_file(build_dir, has_own ? format("build-{}.ninja", build_type) : "build.ninja",
                   mentions, graph);
    const auto more = cleaned_by(build_dir / "CMakeFiles/clean_additional.cmake", build_dir);
    if (!more.empty()) graph.push_back({Edge::Kind::byproducts, more});
    return graph;
  }
  for (const MakeRule& rule : read_make_rules(build_dir / "CMakeFiles/Makefile2")) {
    if (const std::string folder = target_folder_of(rule); !folder.empty())
      add_make_target(build_dir, folder, rule.built_target, graph);
  }
  return graph;
}

Words default_targets(const Path& build_dir) {
  Words names;
  if (!is_for_ninja(build_dir)) {
    for (const MakeRule& rule : make_targets_behind(build_dir, "all"))
      names.push_back(rule.built_target);
    return names;
  }
  std::map<std::string, Words> needs;
  const std::string text = read_file(build_dir / "build.ninja").value_or("");
  for (const std::string_view line : lines(text)) {
    const auto build = parse_build_line(line);
    if (build && build->rule == "phony" && build->outputs.ends_with("all"))
      needs[ninja_unescaped(build->outputs)] = ninja_words(build->inputs);
  }
  for (const Path name : reachable("all", needs)) names.push_back(name.filename().string());
  return names;
}

Words targets_before(const Path& build_dir, const std::string& target_folder) {
  Words folders;
  for (const MakeRule& rule : make_targets_behind(build_dir, target_folder + "/all"))
    folders.push_back(target_folder_of(rule));
  return folders;
}

std::string name_in_graph(const Path& build_dir, const Path& file) {
  return (is_within(file, build_dir) ? file.lexically_relative(build_dir) : file).generic_string();
}

}  // namespace gpubuild::cmake
