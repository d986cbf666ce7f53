// What each job of a project cost the last time that it really ran, and sharing work out by cost.
//
// A text file: the line "gpubuild history 1", then for each job its milliseconds, bytes, number of
// architectures and name, separated by tabs. Names are relative to the build directory, so the
// file serves every checkout.
#pragma once

#include <map>
#include <vector>

#include "gpubuild/base/environment.hpp"
#include "gpubuild/base/files.hpp"

namespace gpubuild::schedule {

// What a job needs when it runs on one thread.
struct Cost {
  double seconds = 0;
  int64_t bytes = 0;
  int architectures = 1;

  // A compiler takes the architectures one after the other, so only the time grows with them.
  Cost for_architectures(int count) const {
    return {seconds * count / architectures, bytes, count};
  }
};

using History = std::map<std::string, Cost>;

// The name of the entry for what one architecture of that processor adds to a whole build.
inline std::string processor_entry(const std::string& processor) {
  return "processor " + processor;
}

// A file of another version counts as empty, and a damaged line is left out.
History parse_history(std::string_view text);
std::string history_text(const History& history);
// How long a build of all its jobs takes, roughly. 0 if it is empty.
double build_seconds(const History& history, int cores);
History read_history(const Path& file);
// Adds to what the file holds now, which another build may have changed. Never throws.
void update_history(const Path& file, const History& learned);

// Shares the costs out evenly, as indices in at most `count` groups, none empty: each cost in turn,
// the largest first, goes to the group that has least so far.
std::vector<std::vector<size_t>> partition(const std::vector<double>& costs, size_t count);

}  // namespace gpubuild::schedule
