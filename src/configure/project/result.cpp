#include "gpubuild/configure/project/result.hpp"

#include "gpubuild/model/project/patterns.hpp"

namespace gpubuild::project {

size_t ConfigureResult::source_count() const {
  size_t count = 0;
  for (const cmake::BuildTarget& target : reply.targets) {
    for (const cmake::CompileGroup& group : target.groups) count += group.sources.size();
  }
  return count;
}

bool ConfigureResult::uses_known_compiler() const {
  const std::vector known{real_path(request.toolchain.compiler),
                          real_path(request.toolchain.device_compiler)};
  std::vector<Path> compilers = reply.compilers;
  // Those of FindCUDA and FindHIP.
  for (const char* name : {"CUDA_NVCC_EXECUTABLE", "HIP_HIPCC_EXECUTABLE"}) {
    if (const auto* entry = find_named(cache, name); entry != nullptr && !entry->value.empty())
      compilers.emplace_back(entry->value);
  }
  return find_where(compilers, [&](const Path& used) { return contains(known, real_path(used)); });
}

bool ConfigureResult::failure_mentions(const Words& words) const {
  // A path says nothing of what went wrong.
  Words said;
  for (const std::string& word : split(failure ? failure->what() : "")) {
    if (std::count(word.begin(), word.end(), '/') < 2) append(said, words_of(word));
  }
  return find_where(words, [&](const std::string& word) { return contains(said, word); });
}

std::string language_of(gpu::Vendor vendor) {
  return upper(backend_name(host::backend_for(vendor)));
}

}  // namespace gpubuild::project
