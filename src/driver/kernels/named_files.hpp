// Which sources to compile for a file that the user names and the build does not compile as it is:
// one that is yet to be generated, one that sources are generated from, or a header.
#pragma once

#include <map>
#include <set>

#include "gpubuild/model/cmake/build_graph.hpp"

namespace gpubuild::driver {

// FindCUDA and FindHIP compile through custom commands.
bool makes_object(const cmake::Edge& edge);

// Files are real paths.
class NamedFiles {
public:
  // `graph` is the whole of the build directory's, and must outlive this.
  NamedFiles(const Path& build_dir, const cmake::BuildGraph& graph);

  // The file itself if it exists, and else the generated one whose path ends with this name. Throws
  // a usage error unless there is exactly one.
  Path locate(const Path& name) const;
  // The file itself if it is compiled, and else the compiled sources that are generated from it.
  std::vector<Path> sources_for(const Path& file) const;
  // Compiled sources that seem to include the file, the best first: those that did when they were
  // last compiled, and then those whose #include lines lead to it.
  std::vector<Path> likely_includers(const Path& file) const;
  // Whether the source's last compile read the file. True if the build tool has no record of that.
  bool has_read(const Path& source, const Path& file) const;
  // The same for a compile that has read these files. True if there are none.
  bool is_among(const Path& file, const Words& files_read) const;
  // The compiled sources with the same name, but for its folder and its extensions.
  std::vector<Path> namesakes(const Path& file) const;

private:
  std::set<Path> with_generated(const Path& file) const;
  // For each source that has been compiled: how many files it read, or 0 if the file was not one.
  std::map<Path, size_t> recorded_reads(const Path& file) const;
  std::vector<Path> includers_by_text(const Path& file) const;

  Path m_build_dir;
  std::map<Path, std::string> m_objects;  // one for each compiled source, as the graph names it
  std::multimap<Path, const cmake::Edge*> m_generators;  // by each of their inputs
  std::set<Path> m_generated;
};

}  // namespace gpubuild::driver
