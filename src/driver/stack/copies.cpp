#include "copies.hpp"

#include "gpubuild/base/files.hpp"

namespace gpubuild::stack {
namespace {

bool has_library(const Path& prefix, const std::string& name) {
  const std::vector<Path> files = glob(prefix / "lib*" / "*");
  return find_where(files, [&](const Path& file) { return cmake::library_of(file) == name; });
}

}  // namespace

bool check_copies(const Supplier& supplier, const Words& packages,
                  const std::vector<cmake::Lookup>& lookups, Review& review) {
  using Kind = cmake::Lookup::Kind;
  bool has_taken = false;
  for (const cmake::Lookup& lookup : lookups) {
    const bool is_concerned =
        (lookup.kind == Kind::package && contains(packages, lookup.name)) ||
        (lookup.kind == Kind::library && has_library(supplier.prefix, lookup.name));
    if (!is_concerned || lookup.found.empty()) continue;
    const Path own = supplier.build_dir.empty() ? supplier.prefix : supplier.build_dir;
    if (is_within(lookup.found, own) || is_within(real_path(lookup.found), real_path(own))) {
      append_new(review.taken,
                 format("-- {} {}: {} ({})", lookup.kind == Kind::package ? "Package" : "Library",
                        lookup.name, supplier.description, lookup.found));
      has_taken = true;
      continue;
    }
    const std::vector<Path> files = cmake::package_files(supplier.prefix);
    const bool has_it = lookup.kind == Kind::library || find_where(files, [&](const Path& file) {
                          return cmake::package_of(file) == lookup.name;
                        });
    throw failure(
        format("CMake took {} from {}, not from {}", lookup.name, lookup.found,
               supplier.description),
        has_it
            ? format("remove the variable or the path that names that copy, such as {}_DIR; or "
                     "see whether the version that is asked for fits {}",
                     lookup.name, supplier.prefix)
            : format("it installs no {}-config.cmake; give it install(EXPORT) rules", lookup.name));
  }
  return has_taken;
}

}  // namespace gpubuild::stack
