// The words by which a project's switches are recognised, from toolchains/switches.toml, which
// explains each list.
#pragma once

#include "gpubuild/base/environment.hpp"
#include "gpubuild/model/gpu/table.hpp"

namespace gpubuild::project {

struct VendorPatterns {
  Words names;
  Words toolkit_entries;
  Words spellings;
  TextMap module_variables;
  Words package_results;
  Words environment;
};

struct Patterns {
  Words fillers;
  Words negations;
  Words gpu;
  Words choice;
  Words tests;
  Words test_kinds;
  Words clients;
  Words programs;
  Words modifiers;
  Words list;
  Words list_fillers;
  Words about_targets;
  Words about_backends;
  Words ambiguous;
  Words other_folders;
  Words launches;
  Words clang_flags;
  Words providers;
  VendorPatterns cuda;
  VendorPatterns hip;

  const VendorPatterns& of(gpu::Vendor vendor) const {
    return vendor == gpu::Vendor::amd ? hip : cuda;
  }
};

const Patterns& patterns();

// The variables through which CMake and the vendor's own packages take the targets.
const Words& standard_variables(gpu::Vendor vendor);

// The runs of letters and digits, in lower case.
Words words_of(std::string_view text);

}  // namespace gpubuild::project
