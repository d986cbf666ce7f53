#include "gpubuild/tree/editors.hpp"

#include "gpubuild/tree/remover.hpp"

namespace gpubuild::tree {

void link_compile_commands(const settings::Configuration& configuration) {
  const Path& root = configuration.build_root;
  if (root.empty() || root == configuration.build_dir) return;
  const Path link = root / "compile_commands.json";
  const Path target = (configuration.build_dir / link.filename()).lexically_relative(root);
  std::error_code ignored;
  const Path present = std::filesystem::read_symlink(link, ignored);
  const bool is_ours = present.filename() == link.filename() && present.is_relative() &&
                       is_within(absolute_from(root, present), root);
  if (present == target || (!is_ours && (is_link(link) || path_exists(link))) ||
      !path_exists(root / target)) {
    return;
  }
  Remover(root).remove_own(link);
  std::filesystem::create_symlink(target, link, ignored);
}

}  // namespace gpubuild::tree
