// A step that is killed outright can leave half a file that looks newer than its inputs. Ninja
// notices that; Make and `cmake --install` do not.
#pragma once

#include "gpubuild/util/files.hpp"

namespace gpubuild::tree {

// A file in the state folder, which stands from the start of a step until it is known to be over.
class StepMark {
public:
  StepMark(const Path& build_dir, std::string_view step);

  bool is_set() const { return path_exists(m_file); }
  void set() const { write_file(m_file, ""); }
  void clear() const { remove_tree(m_file); }
  // Whether the file was written after the mark was set.
  bool precedes(const Path& file) const;

private:
  Path m_file;
};

// Removes those of Make's outputs that were written since the build step's mark, and the mark.
void discard_unfinished(const Path& build_dir);

}  // namespace gpubuild::tree
