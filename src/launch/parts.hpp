// Makes one GPU's code. No key names another GPU, unless the code itself reads the list.
//
// A stage is cached by its input, so an edit that leaves the bitcode or the PTX as it was generates
// no code. A HIP part is also cached whole, by the files that it reads, since its front is slow.
// So is the host's part of a HIP file without kernels, which is the same for every list.
#pragma once

#include "gpubuild/cache/entry.hpp"
#include "gpubuild/cache/key.hpp"
#include "gpubuild/compile/division.hpp"
#include "gpubuild/launch/attempt.hpp"

namespace gpubuild::launch {

struct PartCache {
  cache::Store* store;  // null for none
  cache::ToolFingerprints* tools;
  const cache::Roots& roots;
  std::vector<Path> include_folders;
  Path folder;  // of the intermediate files
  bool hides_text = false;
};

// Up to the first that fails, holding their output back.
Attempt run_commands(const std::vector<Words>& commands, const compile::Division& division,
                     const Conditions& conditions);

// Its cache result is `hit` if no code was compiled, and otherwise not asked.
Attempt make_part(const compile::Division& division, const compile::Part& part,
                  const PartCache& cache, const Conditions& conditions);

// Bundles the GPUs' code, and compiles the host's into `object`.
Attempt make_host_part(const compile::Division& division, const Path& object,
                       const PartCache& cache, const Conditions& conditions);

// Call once it is made: before it is bundled, nothing is compressed.
bool code_names_roots(const compile::Part& part, const cache::Roots& roots);

}  // namespace gpubuild::launch
