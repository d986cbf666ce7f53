#include "gpubuild/builddir/directory.hpp"
#include "gpubuild/cli/commands.hpp"
#include "gpubuild/cli/report/causes.hpp"
#include "gpubuild/config/settings/resolver.hpp"
#include "members.hpp"

namespace gpubuild::cli {
namespace {

// Unless a build type is named, that of the last build is meant.
Path last_build_dir(const options::Invocation& invocation, settings::Resolver& resolver) {
  Path last = resolver.build_dir();
  if (invocation.typed("debug") != nullptr || invocation.typed("relwithdebinfo") != nullptr)
    return last;
  const auto time_of = [](const Path& build_dir) {
    return record_time(builddir::k_compiles_file, build_dir);
  };
  for (const Path& other : list_folder(last.parent_path())) {
    if (time_of(other) > time_of(last) &&
        builddir::owner_of(other).source_dir == resolver.source_dir())
      last = other;
  }
  return last;
}

// Whether `name` is the source's path from here, or the end of its path.
bool is_meant(const Path& source, const std::string& name) {
  return is_file(name) ? real_path(source) == real_path(absolute_here(name))
                       : source.generic_string().ends_with("/" + name);
}

}  // namespace

int why(const options::Invocation& invocation) {
  const std::string source = join(invocation.passed_on, "");
  const stack::Stack stack(invocation, settings::Purpose::plan);
  size_t unanswered = stack.projects().size();
  return answer_for_each(stack, [&](const options::Invocation& project) -> std::optional<Output> {
    settings::Resolver resolver(project, settings::Purpose::plan, {});
    const Path build_dir = build_or_exec_folder(builddir::k_compiles_file,
                                                last_build_dir(project, resolver), resolver);
    const auto log = read_file(builddir::state_folder(build_dir) / builddir::k_compiles_file);
    report::Compiles compiles = compiler::parse_log(log.value_or(""));
    std::erase_if(compiles, [&](const compiler::LoggedCompile& compile) {
      return !source.empty() && !is_meant(compile.source, source);
    });
    if (compiles.empty() && --unanswered > 0) return std::nullopt;
    if (compiles.empty() && log && !source.empty()) {
      throw failure(format("the last build did not compile {}", source),
                    "it was up to date, or is no source of the project; `gpubuild why` lists "
                    "what was compiled");
    }
    if (compiles.empty()) {
      throw failure(format("no compile has been recorded in {}", build_dir),
                    "build first, or give the --build_dir of that build");
    }
    const auto text = source.empty() ? report::causes_text : report::compiles_text;
    return Output{text(compiles, resolver.source_dir()), report::causes_json(compiles)};
  });
}

}  // namespace gpubuild::cli
