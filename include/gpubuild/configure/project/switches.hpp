// Which of a project's cache entries may turn on its GPU code or its tests, or take its targets.
// These are candidates, judged by their names: only configuring again shows what one does.
#pragma once

#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/cmake/project.hpp"
#include "gpubuild/model/gpu/target.hpp"

namespace gpubuild::project {

// How well a name fits; the first is the best.
enum class Fit {
  exact,          // USE_CUDA, MYLIB_BUILD_TESTS
  general,        // MYLIB_ENABLE_GPU, MYLIB_UNIT_TESTS
  other_prefix,   // OTHER_ENABLE_CUDA
  other_general,  // OTHER_ENABLE_GPU
  described,      // only its help text or its choices fit, or its twin names the language
  guard           // it stands in the if() around enable_language()
};

struct Switch {
  std::string name;
  std::string value;  // that turns it on
  Fit fit = Fit::exact;
  bool is_on = false;
};

using Switches = std::vector<Switch>;

struct ListVariable {
  std::string name;
  Words spellings;  // examples for gpu::spelled_like, the likeliest first
  Fit fit = Fit::exact;
};

// These three return their candidates best first. `project` is the project's name.
Switches gpu_switches(const cmake::Cache& cache, const std::string& project, gpu::Vendor vendor,
                      const std::vector<cmake::LanguageSite>& sites = {});
Switches test_switches(const cmake::Cache& cache, const std::string& project);
std::vector<ListVariable> list_variables(const cmake::Cache& cache, const std::string& project,
                                         gpu::Vendor vendor);

// The switches for the tests, examples and benchmarks.
Switches client_switches(const cmake::Cache& cache, const std::string& project);

// For a project that has one switch for each GPU: the settings that leave exactly the targets' on.
// Empty unless each target has one.
Switches processor_switches(const cmake::Cache& cache, const gpu::Targets& targets);

// For a project that is told its GPU by a product's name, such as A100: that entry, or null.
const cmake::CacheEntry* product_variable(const cmake::Cache& cache, gpu::Vendor vendor);
// The variable's choice for the targets, or else one whose code runs on them. Empty if it has
// neither.
std::string product_for(const cmake::CacheEntry& variable, const gpu::Targets& targets);

// Whether the site is in the library itself: not in its tests or examples, nor in dead code.
bool is_in_library(const cmake::LanguageSite& site);

bool uses_toolkit(const cmake::Cache& cache, gpu::Vendor vendor);

}  // namespace gpubuild::project
