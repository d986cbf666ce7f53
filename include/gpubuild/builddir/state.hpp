// The two records of a build directory. state.json has what its build was made from, and is read by
// every run. outputs.json has what builds have written, and is read only if there is work to do.
// Each is replaced in one step, and one that is damaged or of another format counts as missing.
#pragma once

#include "gpubuild/builddir/commands.hpp"
#include "gpubuild/builddir/directory.hpp"
#include "gpubuild/builddir/snapshot.hpp"
#include "gpubuild/model/project/findings.hpp"

namespace gpubuild::builddir {

// What the last configure that succeeded has shown.
struct Configured {
  Words architectures;  // empty, or a word such as "all", where the project decides
  Words variants;       // that the project adds for the same GPUs, such as their PTX
  std::vector<Path> libraries;
  std::vector<Path> programs;
  bool has_custom_objects = false;  // that a custom command makes and a target links
  bool has_gpu_code = true;         // in CMake's code model
  bool has_only_headers = false;
  Words objection;  // why the build would not be what was asked for: a message, a hint and a place
  Words doubt;      // a message and a hint, for a build whose binaries turn out to hold no GPU code
  std::string project;
  Path prefix;
  Words targets_to_install;  // and the default ones that compile nothing

  static void fields(auto& self, auto&& field) {
    field("architectures", self.architectures);
    field("variants", self.variants);
    field("libraries", self.libraries);
    field("programs", self.programs);
    field("has_custom_objects", self.has_custom_objects);
    field("has_gpu_code", self.has_gpu_code);
    field("has_only_headers", self.has_only_headers);
    field("objection", self.objection);
    field("doubt", self.doubt);
    field("project", self.project);
    field("prefix", self.prefix);
    field("targets_to_install", self.targets_to_install);
  }
};

// What that configure has read.
struct ConfigureInputs {
  Words variables;  // of the environment, that the project's files name
  TextMap scripts;  // all that CMake lists; for the project's own, a digest without the comments
  // What was seen to be opened in the sources, or is otherwise known to be read. The name of a
  // folder that was listed ends in a slash.
  std::set<std::string> files;
  bool are_files_known = false;  // else any but a source may have been read
  bool may_read_commit = true;
  Words compilers;  // also earlier ones, whose objects may be used again
  Words wrappers;   // those of them that start another
  Words include_folders;
  Path reply_index;
  bool are_globs_known = false;  // CMake has told where each file(GLOB) looks

  static void fields(auto& self, auto&& field) {
    field("variables", self.variables);
    field("scripts", self.scripts);
    field("files", self.files);
    field("are_files_known", self.are_files_known);
    field("may_read_commit", self.may_read_commit);
    field("compilers", self.compilers);
    field("wrappers", self.wrappers);
    field("include_folders", self.include_folders);
    field("reply_index", self.reply_index);
    field("are_globs_known", self.are_globs_known);
  }
};

// What was found in the binaries. It is recorded because reading them would slow a run that has
// nothing to do.
struct Built {
  std::string stamp;      // of all that the build tool may have made
  Words architectures;    // found in them
  Words lacking;          // requested, and found nowhere
  std::string failed_at;  // after a failure: the stamp of what was linked

  static void fields(auto& self, auto&& field) {
    field("stamp", self.stamp);
    field("architectures", self.architectures);
    field("lacking", self.lacking);
    field("failed_at", self.failed_at);
  }
};

// Of a member of a stack, from its last configure.
struct MemberState {
  bool is_whole = false;  // that configure succeeded
  Words provides;
  Words looks_for;
  Words given;  // the members whose stages it had

  static void fields(auto& self, auto&& field) {
    field("is_whole", self.is_whole);
    field("provides", self.provides);
    field("looks_for", self.looks_for);
    field("given", self.given);
  }
};

struct State {
  TextMap fingerprints;  // see fingerprints.hpp
  Snapshot snapshot;
  os::FileTime taken_at;
  std::string build_type;

  // Why CMake has to run. It is set before the directory is touched, and cleared after a configure,
  // so an interrupted run is never taken for a finished one.
  std::string pending;
  bool is_repeating = false;  // `pending` is for a file saved while CMake ran
  os::FileTime configured_at;
  std::optional<Configured> configured;
  ConfigureInputs inputs;
  project::Findings findings;
  std::optional<TextMap> cache_as_left;  // digests of the values that someone can set by hand
  Words set_by_hand;                     // their names, until a configure shows which are lost
  Words maybe_set_by_hand;

  os::FileTime built_at;  // the end of the last build that did any work
  std::string ninja_log;  // its stamp then
  Built built;
  bool is_settled = false;  // the default target was built, and nothing has changed since

  std::optional<MemberState> member;
  Words members;  // of a workspace, in its top build folder
  std::string staged;
  std::string staged_names;
  Words packages;          // of the last run that made any, from the build directory
  Words earlier_packages;  // that are still in their places
  TextMap reports;  // digests of the manifest and the like, which tell ours from a project's own

  static void fields(auto& self, auto&& field) {
    field("fingerprints", self.fingerprints);
    field("taken_at", self.taken_at);
    field("build_type", self.build_type);
    field("pending", self.pending);
    field("is_repeating", self.is_repeating);
    field("configured_at", self.configured_at);
    field("configured", self.configured);
    field("inputs", self.inputs);
    field("findings", self.findings);
    field("cache_as_left", self.cache_as_left);
    field("set_by_hand", self.set_by_hand);
    field("maybe_set_by_hand", self.maybe_set_by_hand);
    field("built_at", self.built_at);
    field("ninja_log", self.ninja_log);
    field("built", self.built);
    field("is_settled", self.is_settled);
    field("member", self.member);
    field("members", self.members);
    field("staged", self.staged);
    field("staged_names", self.staged_names);
    field("packages", self.packages);
    field("earlier_packages", self.earlier_packages);
    field("reports", self.reports);
    field("snapshot", self.snapshot);
  }
};

// A file that no graph names, and that appeared while CMake or a custom command ran.
struct Written {
  std::string stamp;
  Words commands;            // that ran then, by their ids
  bool is_in_place = false;  // in a folder that they declare or name
  // It has been written twice. Until then it may be a file that someone saved at that moment, so
  // it is only ever set aside.
  bool is_proven = false;
  bool is_written_once = false;  // by CMake, which does not write it again while a stamp exists

  static void fields(auto& self, auto&& field) {
    field("stamp", self.stamp);
    field("commands", self.commands);
    field("is_in_place", self.is_in_place);
    field("is_proven", self.is_proven);
    field("is_written_once", self.is_written_once);
  }
};

// One destination's files, by their paths.
struct Installed {
  std::string scripts;  // a digest of the install scripts
  TextMap stamps;
  TextMap source_stamps;
  TextMap copies;  // the stamps that an install which has not ended may have given them
  std::set<std::string> foreign;  // were there, with the same bytes, before an install listed them

  static void fields(auto& self, auto&& field) {
    field("scripts", self.scripts);
    field("stamps", self.stamps);
    field("source_stamps", self.source_stamps);
    field("copies", self.copies);
    field("foreign", self.foreign);
  }
};

// Files have the names that the graph gives them.
struct Outputs {
  std::string graph;  // the stamp of the file that the next two were read from
  std::vector<Command> commands;
  std::set<std::string> objects;  // also those of earlier configurations

  TextMap stamps;  // of the commands' outputs, as builds left them
  std::map<std::string, Written> generated;
  std::map<std::string, Written> configured;
  std::set<std::string> empty_folders;  // that a configure has made
  std::set<std::string> clones;         // that custom commands have made
  TextMap aside;  // where generated files are, until their command has written them again
  std::map<std::string, Installed> installed;

  // The outputs of all commands.
  std::set<std::string> declared() const;
  bool has_nested_builds() const;

  static void fields(auto& self, auto&& field) {
    field("graph", self.graph);
    field("commands", self.commands);
    field("objects", self.objects);
    field("stamps", self.stamps);
    field("generated", self.generated);
    field("configured", self.configured);
    field("empty_folders", self.empty_folders);
    field("clones", self.clones);
    field("aside", self.aside);
    field("installed", self.installed);
  }
};

// Both also read the records of earlier releases, which the first write replaces. The state is
// parsed once for as long as its file stays the same.
std::shared_ptr<const State> read_state(const Path& build_dir);
Outputs read_outputs(const Path& build_dir);

// The caller holds the directory's lock.
void update_state(const Path& build_dir, const std::function<void(State&)>& change);
void write_outputs(const Path& build_dir, const Outputs& outputs);

// Changes whenever CMake writes the build graph. Empty if there is none.
std::string graph_stamp(const Path& build_dir);
// Changes when any of the project's libraries and programs is linked again.
std::string link_stamp(const Configured& configured);

}  // namespace gpubuild::builddir
