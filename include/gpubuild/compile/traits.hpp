// What a command's options mean for caching it, and for dividing it.
#pragma once

#include "gpubuild/compile/command.hpp"

namespace gpubuild::compile {

struct Traits {
  // Why it cannot be cached, such as "it has -save-temps". Empty if it can.
  std::string obstacle;
  // Such as coverage notes, which lie beside the object.
  bool writes_side_files = false;
  // It compresses or encodes text, so a search of the object does not find a path.
  bool hides_text = false;
  // Also before the bundling.
  bool hides_text_in_parts = false;
  bool is_for_this_cpu = false;
  // Its GPU code is finished only by the link, or it reports from the middle of a pass.
  bool must_stay_whole = false;
  // The names in its options that may be files.
  Words names;
};

Traits traits_of(const Command& command, const Environment& environment);

// Where the side files would be.
std::vector<Path> side_files_of(const Path& object);

}  // namespace gpubuild::compile
