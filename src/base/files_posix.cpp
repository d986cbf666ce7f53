#include "gpubuild/base/error.hpp"
#include "gpubuild/base/files.hpp"

namespace gpubuild {

namespace fs = std::filesystem;

bool is_link(const Path& path) {
  std::error_code ignored;
  return fs::is_symlink(path, ignored);
}

Path real_path(const Path& path) {
  std::error_code error;
  const Path resolved = fs::weakly_canonical(path, error);
  return error ? path : resolved;
}

void remove_tree(const Path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (error) throw failure(format("cannot remove {}: {}", path, error.message()));
}

}  // namespace gpubuild
