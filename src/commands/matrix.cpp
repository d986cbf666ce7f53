#include "gpubuild/plan/matrix.hpp"

#include "gpubuild/commands/commands.hpp"
#include "gpubuild/gpu/target_spec.hpp"
#include "gpubuild/options/command_line.hpp"
#include "gpubuild/report/messages.hpp"
#include "gpubuild/stack/stack.hpp"

namespace gpubuild::commands {

namespace {

// What the projects of a run have together.
struct Whole {
  gpu::Targets targets;
  schedule::History history;  // of the processors
  std::optional<settings::RemoteCache> remote;
  Notices notices;
};

Whole survey_projects(const options::Invocation& invocation) {
  Whole whole;
  const stack::Stack stack(invocation, settings::Purpose::plan);
  for (const options::Invocation* project : stack.projects()) {
    const settings::Settings settings =
        settings::Resolver(*project, settings::Purpose::plan).resolve();
    if (settings.no_architectures) throw stack::in_member(*project, *settings.no_architectures);
    gpu::Targets targets = settings.architectures.targets;
    if (project == stack.projects()[0]) whole.notices = settings.notices;
    if (settings.architectures.word == "all") {
      targets = gpu::all_targets(vendor_of(settings.toolchain.backend));
      if (whole.targets.empty()) {
        whole.notices.note("only the project knows its `all`, so gpubuild's list is split; -a or "
                           "--ci_gfx names another");
      }
    }
    for (const gpu::Target& target : targets) append_new(whole.targets, target);
    for (const auto& [name, cost] : schedule::read_history(settings.scheduling.history_file))
      whole.history[name].seconds += cost.seconds;
    if (settings.cache.remote) whole.remote = settings.cache.remote;
  }
  return whole;
}

}  // namespace

int matrix(const options::Invocation& invocation) {
  settings::Resolver resolver(invocation, settings::Purpose::plan, {});
  Whole whole = survey_projects(invocation);
  const gpu::Targets& targets = whole.targets;
  const std::string style = invocation.has("json") ? "json" : resolver.scope().text("core.format");
  if (!contains(Words{"", "json", "github", "gitlab"}, style)) {
    throw usage_error(format("a matrix cannot be written as {}", style),
                      "choose from: json, github, gitlab");
  }

  std::vector<preset::Key> left_out{"core.json",    "core.format",    "core.output", "core.split",
                                    "core.dry_run", "core.host_file", "core.again"};
  if (!targets.empty()) left_out.push_back(preset::Key("core.architecture"));
  if (const auto& remote = whole.remote;
      remote && remote->printable_setting() != remote->secret_setting()) {
    left_out.push_back(preset::Key("core.remote_cache"));
    if (invocation.has("remote_cache"))
      whole.notices.note("the jobs get the remote cache only through GPUBUILD_REMOTE_CACHE, "
                         "since it has a password");
  }
  const std::string text = plan::matrix_text(
      plan::split_build(targets, resolver.scope().text("core.split"), whole.history,
                        options::canonical_words(invocation.flags, invocation.preset, left_out)),
      style);
  report::print_notices(whole.notices);
  if (const Path file = output_file(resolver); !file.empty()) {
    write_through(file, text);
  } else {
    print(text);
  }
  return 0;
}

}  // namespace gpubuild::commands
