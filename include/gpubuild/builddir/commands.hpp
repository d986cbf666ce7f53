// The links and custom commands of a build graph, with what their text tells of them. The text
// only ever adds reasons to run a command again, or to leave one alone that downloads.
#pragma once

#include "gpubuild/model/cmake/build_graph.hpp"

namespace gpubuild::builddir {

// Files have the names that the graph gives them: relative inside the build directory.
struct Command {
  enum class Kind {
    program,       // which may run a compiler, and write anywhere
    file_tools,    // such as cp, and nothing else
    utility,       // a custom target's own command, which always runs
    download,      // or a virtual environment
    nested_build,  // an ExternalProject's configure, and the steps after it
    link,
    byproducts  // files that are only listed as ones to clean
  };

  Kind kind = Kind::program;
  Words outputs;       // never empty
  std::string digest;  // of its text, without the launcher
  std::string target;  // under Make
  Words depends_on;    // its declared inputs that are folders, or may be made as such
  Words names;         // the files and folders of the sources that its text names
  Words scripts;       // in Python, which may import the modules beside them
  Words places;        // what its text names in the build directory
  bool has_inputs = false;
  bool runs_git = false;
  bool installs_packages = false;  // with pip
  bool takes_jobs = false;         // the job count is one of its words

  // These are learned from its runs.
  bool clones = false;
  bool is_incremental = false;  // it leaves its files alone that are up to date
  Words unconfirmed;            // its files that a run did not write, until a clean run tells why
  Words reads;  // what it opened without declaring it; a folder that it listed ends in a slash
  bool are_reads_known = false;  // its last run was watched

  const std::string& id() const { return outputs[0]; }
  bool is_generator() const { return kind == Kind::program || kind == Kind::file_tools; }
  // Whether the file is in the folder of one of `scripts`, or below it.
  bool has_script_above(const std::string& file) const;

  static void fields(auto& self, auto&& field) {
    field("kind", self.kind);
    field("outputs", self.outputs);
    field("digest", self.digest);
    field("target", self.target);
    field("depends_on", self.depends_on);
    field("names", self.names);
    field("scripts", self.scripts);
    field("places", self.places);
    field("has_inputs", self.has_inputs);
    field("runs_git", self.runs_git);
    field("installs_packages", self.installs_packages);
    field("takes_jobs", self.takes_jobs);
    field("clones", self.clones);
    field("is_incremental", self.is_incremental);
    field("unconfirmed", self.unconfirmed);
    field("reads", self.reads);
    field("are_reads_known", self.are_reads_known);
  }
};

const Words& names_for(Command::Kind kind);

std::vector<Command> commands_of(const cmake::BuildGraph& graph, const Path& source_dir,
                                 const Path& build_dir, int jobs);

}  // namespace gpubuild::builddir
