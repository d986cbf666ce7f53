// The files that a compile read, and the folders that it looked into, each with a digest.
//
// A file's digest is of its contents. A folder's is of what the compile could learn there: which of
// the names that it may have looked for are files or folders, and where links lead. So checking a
// folder costs the same however many other files it holds.
//
// A stamp is the device, inode, size and change time that a digest was taken under. Every write
// moves the change time, and nobody can set it, so under the same stamp the digest still holds.
#pragma once

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/compiler/includes.hpp"
#include "gpubuild/compiler/preprocessed.hpp"
#include "gpubuild/compiler/record.hpp"
#include "gpubuild/compiler/roots.hpp"

namespace gpubuild::compiler {

struct Input {
  std::string path;    // marked
  std::string digest;  // empty if it is missing
  std::string stamp;   // empty if there is none that can be trusted
  std::string names;   // for a folder: those that were looked for, each with a '/' after it
};

struct Inputs {
  std::vector<Input> files;
  std::vector<Input> folders;
  Words search_path;  // marked
  // False if the compile may have looked for other names too.
  bool is_complete = true;
  // A directive spells a root out, so in another checkout it would still lead to this one.
  bool names_root = false;
};

// Stamps are dropped from shared records, since they mean nothing on another machine.
enum class Stamps { keep, drop };
std::string pack_inputs(const Inputs& inputs, Stamps stamps);
Inputs unpack_inputs(std::string_view bytes);

// Takes the digests of inputs. Each file is read once, so a digest may be as old as the reader;
// `are_older` tells whether that matters.
class InputReader {
public:
  // `memo` is for the digests of programs and large files.
  InputReader(Roots roots, Memo memo) : m_roots(std::move(roots)), m_memo(std::move(memo)) {}

  // `files` are those of a depfile, with the source first. `options` is from directives_of_options.
  Inputs examine(const Words& files, const Words& search_path, const std::string& options);
  // Whether a file that has been examined, or an option, defines one of the macros.
  bool has_seen_definition(const std::set<std::string>& macros) const;

  // The lines of those examined files that may say "fall through", with their numbers.
  std::string fall_through_lines(const Words& files) const;

  // The directives_in_use of the options and of those examined files that are not a system's or
  // another package's.
  std::string macros_in_use(const Words& files, std::string_view options) const;

  // The layout of an examined file, as preprocessed.hpp defines it.
  std::string layout(const std::string& file) const { return layout_of(m_texts.at(file)); }

  // Empty if the file has no stamp that can be trusted. Take it before reading the file.
  std::string stamp_of(const std::string& path) const;
  // The input for any one file, which need not be text.
  Input file(const std::string& path);
  // The program, and the shared libraries that it loads.
  const std::vector<Input>& program(const Path& path, const Environment& environment);

  enum class Match { no, yes, with_new_stamps };
  // Whether every input still has its digest. Brings the stamps up to date.
  Match match(Inputs& inputs);
  // The files that have other contents now. If there are none, the folders that hold other headers.
  Words differences(const Inputs& inputs);
  // Whether every input has been unchanged since `time`.
  bool are_older(const Inputs& inputs, os::FileTime time) const;

private:
  struct Look;
  Look look_into(const std::string& folder, std::string_view names) const;
  void walk(const std::string& folder, const std::vector<std::string_view>& paths, Inputs& inputs);
  const SourceFile& read_source(const std::string& name, std::string text);

  Roots m_roots;
  Memo m_memo;
  mutable std::map<uint64_t, uintmax_t> m_capacities;  // by device
  std::map<std::string, Input> m_files;
  std::map<std::string, std::string> m_texts;
  std::map<std::string, SourceFile> m_sources;
  std::map<Path, std::vector<Input>> m_programs;
};

}  // namespace gpubuild::compiler
