#include "gpubuild/model/cmake/ninja_order.hpp"

#include <map>
#include <set>
#include <unordered_map>

#include "gpubuild/base/error.hpp"
#include "ninja_syntax.hpp"

namespace gpubuild::cmake {
namespace {

struct Statement : BuildLine {
  bool has_build_steps = false;  // PRE_LINK or POST_BUILD commands
};

std::string ninja_escaped(std::string path) {
  for (const char* special : {"$", " ", ":"})
    path = replace_all(path, special, std::string("$") + special);
  return path;
}

std::vector<std::string_view> paths_in(std::string_view list) {
  std::vector<std::string_view> paths = ninja_tokens(list);
  std::erase_if(paths, [](std::string_view token) { return token.starts_with('|'); });
  return paths;
}

class Statements {
public:
  explicit Statements(std::string_view manifest) {
    for (const std::string_view line : lines(manifest)) {
      if (const auto build = parse_build_line(line)) {
        for (const std::string_view output : paths_in(build->outputs))
          m_by_output[output] = m_all.size();
        m_all.push_back({*build});
      } else if (!m_all.empty() && !line.ends_with(" = :") &&
                 (line.starts_with("  POST_BUILD = ") || line.starts_with("  PRE_LINK = "))) {
        m_all.back().has_build_steps = true;
      }
    }
  }

  const Statement* making(std::string_view output) const {
    const auto found = m_by_output.find(output);
    return found == m_by_output.end() ? nullptr : &m_all[found->second];
  }

private:
  std::vector<Statement> m_all;
  std::unordered_map<std::string_view, size_t> m_by_output;
};

// Follows the inputs through phony edges, compiles and links without build steps, and returns the
// outputs of the other edges that it meets. Nothing if it passes through no link.
std::optional<std::string> commands_behind(std::string_view inputs, const Statements& statements) {
  std::vector<std::string_view> paths = paths_in(inputs);
  std::set<std::string_view> seen;
  std::string needed;
  bool has_link = false;
  for (size_t at = 0; at < paths.size(); ++at) {
    const Statement* statement = statements.making(paths[at]);
    if (statement == nullptr || !seen.insert(paths[at]).second) continue;
    const std::string_view rule = statement->rule;
    const bool is_link = is_link_rule(rule);
    if (statement->has_build_steps || !(is_link || rule == "phony" || is_compile_rule(rule))) {
      needed.append(" ").append(paths[at]);
      continue;
    }
    has_link = has_link || is_link;
    append(paths, paths_in(statement->inputs));
  }
  return has_link ? std::optional(needed) : std::nullopt;
}

}  // namespace

std::optional<std::string> without_waiting_for_links(std::string_view manifest,
                                                     const Words& objects) {
  const Statements statements(manifest);
  std::map<const char*, std::pair<size_t, std::string>> changes;  // by where each starts
  for (const std::string& object : objects) {
    const Statement* statement = statements.making(ninja_escaped(object));
    const std::string_view order =
        statement == nullptr ? "" : split_once(statement->inputs, " ||").second;
    if (auto needed = commands_behind(order, statements))
      changes[order.data()] = {order.size(), std::move(*needed)};
  }
  if (changes.empty()) return std::nullopt;
  std::string text;
  const char* next = manifest.data();
  for (const auto& [start, change] : changes) {
    text.append(next, start).append(change.second);
    next = start + change.first;
  }
  return text.append(next, manifest.data() + manifest.size());
}

std::string copy_of_statement(std::string_view manifest, const std::string& object,
                              std::string_view suffix) {
  const std::string start = "\nbuild " + ninja_escaped(object);
  const size_t at = std::min(manifest.find(start + ": "), manifest.find(start + " | "));
  if (at == std::string_view::npos) throw failure(format("build.ninja does not make {}", object));
  std::string_view rest = split_once(manifest.substr(at + start.size()), ": ").second;
  std::string copy = format("{}{}: ", start, suffix);
  do {
    const auto [line, after] = split_once(rest, "\n");
    // A dyndep file lists the outputs that it is for.
    if (!line.starts_with("  dyndep = ")) copy.append(line).append("\n");
    rest = after;
  } while (rest.starts_with("  "));
  return copy;
}

}  // namespace gpubuild::cmake
