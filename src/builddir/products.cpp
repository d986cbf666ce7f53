#include "products.hpp"

#include "gpubuild/base/files.hpp"
#include "gpubuild/model/cmake/cache.hpp"

namespace gpubuild::builddir {
namespace {

bool matches_any(const std::string& name, std::initializer_list<std::string_view> patterns) {
  return find_where(patterns, [&](std::string_view one) { return matches_pattern(name, one); });
}

// A suffix alone does not tell: a .so may be a linker script, and a .co anything.
bool starts_with_any(const Path& file, std::initializer_list<std::string_view> marks) {
  const std::string start = read_file(file, 32).value_or("");
  return find_where(marks, [&](std::string_view mark) { return start.starts_with(mark); });
}

void add_folder(const Path& folder, const Path& prefix, bool is_nested, Products& products) {
  for (const Path& entry : list_folder(folder)) {
    const std::string name = entry.filename().string();
    if (is_plain_folder(entry)) {
      if (entry != prefix && !holds_no_product(entry))
        add_folder(entry, prefix, is_nested || path_exists(entry / "CMakeCache.txt"), products);
    } else if (is_link(entry)) {
      continue;
    } else if (matches_any(name, {"*.hsaco", "*.cubin", "*.fatbin"}) ||
               (name.ends_with(".co") &&
                starts_with_any(entry, {"\177ELF", "__CLANG_OFFLOAD_BUNDLE__", "CCOB"}))) {
      products.kernels[folder].push_back(entry);
    } else if (is_nested && matches_any(name, {"*.a", "*.so", "*.so.*", "*.dll"})) {
      if (starts_with_any(entry, {"\177ELF", "!<", "MZ"})) products.libraries.push_back(entry);
    } else if (is_nested && !entry.has_extension() && starts_with_any(entry, {"\177ELF"})) {
      products.programs.push_back(entry);
    }
  }
}

}  // namespace

bool holds_no_product(const Path& folder) {
  if (matches_any(folder.filename().string(),
                  {".*", "CMakeFiles", "_CPack_Packages", "*_tmp", "tmp"}))
    return true;
  if (path_exists(folder / "CMakeCache.txt")) return false;
  return folder.filename().string().ends_with("-src") || path_exists(folder / "CMakeLists.txt") ||
         path_exists(folder / ".git") || path_exists(folder / "pyvenv.cfg");
}

Products find_products(const Path& build_dir) {
  Products products;
  add_folder(build_dir, absolute_from(build_dir, cmake::install_destination(build_dir, "")), false,
             products);
  return products;
}

}  // namespace gpubuild::builddir
