// The source and the build directory. The cache knows them by marks, so that another checkout hits;
// but a result that holds one of their names is for this place only.
#pragma once

#include "gpubuild/util/files.hpp"

namespace gpubuild::cache {

class Roots {
public:
  // All are empty outside a build. `stack_dir` holds the builds of a stack's members.
  Roots(const Path& source_dir, const Path& build_dir, const Path& stack_dir = {});

  std::string marked(std::string_view text) const;
  std::string unmarked(std::string_view text) const;
  // As text, or as PTX writes the bytes of a string.
  bool are_named_in(std::string_view bytes) const;
  // Tells this place from others.
  std::string place() const;

private:
  struct Root {
    std::string name;
    std::string mark;
  };
  std::vector<Root> m_roots;  // the longer first
};

}  // namespace gpubuild::cache
