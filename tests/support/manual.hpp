// The README and the pages of docs/, as far as they can be checked.
#pragma once

#include "gpubuild/base/files.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {

inline std::vector<Path> manual_pages() {
  std::vector<Path> pages{source_file("README.md")};
  append(pages, glob(source_file("docs/*.md")));
  return pages;
}

// What stands between each `open` and the next `close`.
inline Words enclosed(const Path& page, std::string_view open, std::string_view close) {
  const std::string text = read_file(page).value();
  Words pieces;
  for (std::string_view rest = text; !(rest = split_once(rest, open).second).empty();) {
    const auto [piece, after] = split_once(rest, close);
    pieces.emplace_back(piece);
    rest = after;
  }
  return pieces;
}

struct Shown {
  std::string command;
  Words output;
};

// The commands of the page's sh and console blocks, in their order.
inline std::vector<Shown> runs_in(const Path& page) {
  std::vector<Shown> runs;
  for (const std::string& block : enclosed(page, "```", "```")) {
    const auto [kind, body] = split_once(block, "\n");
    for (const std::string_view line :
         kind == "sh" || kind == "console" ? lines(body) : lines("")) {
      if (kind == "sh" || line.starts_with("$ ")) {
        runs.push_back({std::string(line.substr(kind == "sh" ? 0 : 2))});
      } else if (line != "...") {
        runs.back().output.emplace_back(line);
      }
    }
  }
  return runs;
}

// The lines of the page's sh blocks, without their comments.
inline Words commands_in(const Path& page) {
  Words commands = split(join(enclosed(page, "```sh\n", "```"), ""), "\n");
  for (std::string& command : commands)
    command = std::string(trim(split_once(command, " # ").first));
  return commands;
}

}  // namespace gpubuild::test
