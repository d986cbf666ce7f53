#include "gpubuild/base/json.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/builddir/tidy.hpp"
#include "gpubuild/cli/commands.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "gpubuild/driver/session.hpp"
#include "members.hpp"

namespace gpubuild::cli {
namespace {

Json removal_json(const builddir::Remover& remover, const builddir::Cleaned& cleaned) {
  const auto names = [](const std::vector<Path>& files) {
    Json list = Json::array();
    for (const Path& file : files) list.push_back(file.generic_string());
    return list;
  };
  return Json({{"schema", 1},
               {"build_dir", remover.folder().generic_string()},
               {"dry_run", remover.only_lists()},
               {"bytes", remover.bytes()},
               {"removed", names(remover.removed())},
               {"spared", names(cleaned.spared)},
               {"set_aside", names(cleaned.set_aside)}});
}

std::string removal_text(const builddir::Remover& remover) {
  std::string text;
  if (remover.only_lists()) {
    for (const Path& file : remover.removed()) text += format("{}\n", file);
  }
  return text + format("{} {} ({}) from {}\n", remover.only_lists() ? "would remove" : "removed",
                       counted(remover.removed().size(), "file"), format_size(remover.bytes()),
                       remover.folder());
}

std::string describe_spared(const std::vector<Path>& files, const Path& build_dir) {
  constexpr size_t k_most_named = 5;
  Words names;
  for (const Path& file : files) append_new(names, cmake::name_in_graph(build_dir, file));
  return format("kept, since {} changed after the build, or not made by it: {}",
                names.size() == 1 ? "it was" : "they were", first_few(names, k_most_named));
}

std::optional<Output> clean_project(const options::Invocation& invocation) {
  using Mode = builddir::Remover::Mode;
  if (!invocation.membership.is_selected) return std::nullopt;
  settings::Resolver resolver = resolver_for(invocation, settings::Purpose::plan);
  const Path build_dir = resolver.build_dir();
  builddir::check_ownership(build_dir, resolver.source_dir(), resolver.project_name());
  report::print_notices(invocation.notices);
  builddir::Remover remover(build_dir,
                            invocation.has("dry_run") ? Mode::only_lists : Mode::removes);
  builddir::Cleaned cleaned;
  if (is_folder(build_dir / "CMakeFiles")) {
    const auto lock = remover.only_lists() ? nullptr
                                           : std::make_unique<os::FileLock>(driver::lock_directory(
                                                 build_dir, report::print_notice));
    cleaned = builddir::clean(remover);
  } else {
    report::print_notice({Notice::Level::note,
                          format("nothing has been built in {}; for another build, give its -g, -k "
                                 "or --build_dir",
                                 build_dir)});
  }
  if (!cleaned.spared.empty())
    report::print_notice({Notice::Level::note, describe_spared(cleaned.spared, build_dir)});
  if (!cleaned.set_aside.empty() && !remover.only_lists())
    report::print_notice(
        {Notice::Level::note, builddir::describe_set_aside(cleaned.set_aside, build_dir)});
  return Output{removal_text(remover), removal_json(remover, cleaned)};
}

}  // namespace

int clean(const options::Invocation& invocation) {
  return answer_for_each({invocation, settings::Purpose::plan}, clean_project);
}

}  // namespace gpubuild::cli
