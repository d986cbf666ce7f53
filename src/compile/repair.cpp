#include "gpubuild/compile/repair.hpp"

#include <set>

#include "gpubuild/compile/depfile.hpp"
#include "gpubuild/util/error.hpp"

namespace gpubuild::compile {
namespace {

// A file that cannot be examined may well be there.
bool may_exist(const Path& file) {
  std::error_code error;
  const auto type = std::filesystem::status(file, error).type();
  return type != std::filesystem::file_type::not_found &&
         type != std::filesystem::file_type::directory;
}

// Empty if there is no such file.
std::string resolve(const std::string& name, const Flags& flags) {
  // Nine names in ten are the system's headers, and looking at each would double the launcher's
  // cost.
  if (name.starts_with("/usr/") || may_exist(name) || flags.lists_missing_headers) return name;
  if (has_drive_letter(name) && !Path(name).is_absolute())
    return name;  // not for this system to judge
  // nvcc does not double a dollar sign, so two of them may have been meant.
  if (std::string doubled = replace_all(name, "$", "$$"); doubled != name && may_exist(doubled))
    return doubled;
  for (const Path& folder : flags.include_folders) {
    if (may_exist(folder / name)) return std::filesystem::absolute(folder / name).generic_string();
  }
  return {};
}

Depfile repaired(Depfile depfile, const Flags& flags, const Repair& repair) {
  const auto repair_names = [&](Words& names) {
    std::set<std::string> seen;
    Words kept;
    for (std::string name : names) {
      if (repair.resolve_names) name = resolve(name, flags);
      if (repair.rename && !name.empty()) name = repair.rename(name);
      if (!name.empty() && seen.insert(name).second) kept.push_back(std::move(name));
    }
    names = std::move(kept);
  };
  append(depfile[0].prerequisites, repair.more_prerequisites);
  for (DependencyRule& rule : depfile) {
    // The later rules of -MP have the headers as their targets.
    repair_names(rule.prerequisites.empty() && &rule != &depfile[0] ? rule.targets
                                                                    : rule.prerequisites);
  }
  std::erase_if(depfile, [](const DependencyRule& rule) { return rule.targets.empty(); });

  return depfile;
}

}  // namespace

bool repair_depfile(const Flags& flags, const Repair& repair) {
  const std::string text = is_file(flags.depfile) ? read_file(flags.depfile).value_or("") : "";
  const std::optional<Depfile> original = parse_depfile(text);
  if (!original || original->empty()) return false;
  try {
    const Depfile depfile = repaired(*original, flags, repair);
    const bool may_lack_escapes = text.find_first_of("#$") != std::string::npos;
    if (depfile != *original || may_lack_escapes) write_file(flags.depfile, depfile_text(depfile));
    return true;
  } catch (const std::runtime_error&) {
    return false;  // on Windows, also for a name that is not UTF-8
  }
}

}  // namespace gpubuild::compile
