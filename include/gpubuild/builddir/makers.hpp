// What kind of work makes an output. That decides which changes can make it stale.
#pragma once

#include "gpubuild/model/cmake/build_graph.hpp"

namespace gpubuild::builddir {

enum class Maker {
  compiler,
  linker,
  any_command,   // which may run a compiler
  file_tools,    // such as cp, and nothing else
  download,      // or a virtual environment
  nested_build,  // an ExternalProject's configure, and the steps after it
  unknown        // of a file that is only listed as one to clean
};

inline const Words k_maker_names{"compiler", "linker",       "command", "file-tools",
                                 "download", "nested-build", "unknown"};

// One for each edge.
std::vector<Maker> makers_of(const cmake::BuildGraph& graph);

// A custom command as the simple commands that it is made of, without gpubuild's own.
std::vector<Words> simple_commands(std::string_view text);

}  // namespace gpubuild::builddir
