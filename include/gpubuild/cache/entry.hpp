// The results of one command, which differ by the files that it has read.
//
// 1. Under the command's key lies an index: for each result, the names of those files.
// 2. A result's own key is made from the contents of the files, and from the other files that would
//    be found in their stead or that __has_include asks for. So a look-up makes that key anew for
//    each line of the index, and a header that has newly appeared is a miss.
// 3. A result is stored only if none of them has changed since the compile began, and if their text
//    brings in nothing else, as .incbin and __TIME__ do.
#pragma once

#include "gpubuild/cache/roots.hpp"
#include "gpubuild/cache/store.hpp"
#include "gpubuild/os/file.hpp"

namespace gpubuild::cache {

struct Result {
  Words files_read;
  std::string out;
  std::string err;
  Words contents;  // of the outputs
};

class Entry {
public:
  // The store and the roots must outlive it.
  Entry(Store& store, const Roots& roots, std::string key, std::vector<Path> include_folders);

  std::optional<Result> find();
  // Call after `find`. `is_bound`: it is right only in this place. Returns why the result cannot be
  // cached, if that is for good.
  std::string add(const Result& result, bool is_bound, os::FileTime started);

private:
  struct Line {
    std::string key;
    bool is_bound = false;
    Words files;   // marked
    Words probes;  // the names in __has_include
  };

  std::optional<Result> find_in(const std::optional<Words>& index);
  Words shadowing_files(const Line& line) const;
  std::string key_for(const Line& line, const Words& shadowing);

  Store& m_store;
  const Roots& m_roots;
  std::string m_key;
  std::vector<Path> m_include_folders;
  Words m_index;  // packed lines, the newest first
  TextMap m_digests;
};

// Why a compile that reads this text cannot be cached; empty if it can.
std::string obstacle_in(std::string_view text, bool is_the_projects);

}  // namespace gpubuild::cache
