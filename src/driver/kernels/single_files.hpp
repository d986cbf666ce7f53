// What --file asks of the build tool.
#pragma once

#include "gpubuild/base/environment.hpp"
#include "gpubuild/base/error.hpp"
#include "gpubuild/model/cmake/build_graph.hpp"

namespace gpubuild::driver {

// One run of the build tool.
struct ToolRun {
  Words arguments;
  Environment environment;

  bool operator==(const ToolRun&) const = default;
};

using ToolRuns = std::vector<ToolRun>;

// A source has one of these for each target that compiles it.
struct FileCompile {
  cmake::Edge edge;
  Path source;
  Words flags;  // that are added
  Path object;  // the build's own, unless this is a variant: see compiler/variant.hpp
  bool keeps_ptx = false;

  const Path& own_object() const { return edge.outputs[0]; }
  bool is_variant() const { return object != own_object(); }
  // CMake's name for it.
  std::string target() const;
  // The same compile with more flags, and with its object in that folder.
  FileCompile variant(const Words& more, const Path& folder) const;
  // Of a variant that has been compiled. Empty if its compiler writes no depfile.
  Words files_read() const;
};

// Whether gpubuild's launcher stands before the edge's compiler, as a variant needs.
bool takes_flags(const Path& build_dir, const cmake::Edge& edge);

// The build directory, and how its build tool is run.
struct SingleFiles {
  Path build_dir;
  std::function<void(const ToolRuns&)> build;
  std::function<void(const Notice&)> tell;
  cmake::BuildGraph graph;  // as much as `compile` has read

  // Compiles these sources and no others. For a file that is not compiled itself, it compiles the
  // sources that are generated from it, or one that includes it, and tells which. Throws a failure
  // if there is none.
  std::vector<FileCompile> compile(const std::vector<Path>& files, const Words& flags);
  // Takes compiles that `compile` has returned, or variants of them.
  void run(const std::vector<FileCompile>& compiles) const;
  // Where gpubuild keeps what it has made or shown for the edge's object.
  Path folder_for(const cmake::Edge& edge) const;
};

}  // namespace gpubuild::driver
