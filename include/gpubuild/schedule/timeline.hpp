// What ran when in one build. Times are seconds from its start, and leave out all waiting.
#pragma once

#include "gpubuild/schedule/queue.hpp"

namespace gpubuild::schedule {

struct Span {
  std::string name;
  Role role = Role::compile;
  Ending ending = Ending::done;
  double start = 0;
  double seconds = 0;
  int64_t peak = 0;
  int threads = 1;
  std::string member;  // of a stack

  std::string label() const;
};

struct MemorySample {
  double time = 0;
  int64_t bytes = 0;
};

// What the parts of split compiles cost for one GPU.
struct GpuFigures {
  std::string name;
  double seconds = 0;
  int64_t peak = 0;  // of one part
  size_t hits = 0;
  size_t compiled = 0;
};

struct Timeline {
  std::string title;
  Capacity capacity;
  std::vector<Span> spans;  // one for each attempt
  std::vector<MemorySample> memory;
  double began = 0;  // on the scheduler's clock; not stored

  double seconds() const;
  int64_t peak() const;
  size_t count(Ending ending) const;
  std::vector<GpuFigures> by_gpu() const;
  // Adds a sample. Their number stays bounded, and every peak is kept.
  void add_sample(MemorySample sample);
  // Merges in another build of the same run.
  void add(const Timeline& other);
};

void write_timeline(const Path& file, const Timeline& timeline);
// Reads a timeline; nothing for a missing or damaged file, or one of another version.
std::optional<Timeline> read_timeline(const Path& file);

// "CMakeFiles/lib.dir/src/a.cpp.o" as "src/a.cpp", after the member's name if there is one.
std::string display_name(std::string_view name, std::string_view member = {});

}  // namespace gpubuild::schedule
