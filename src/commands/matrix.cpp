#include "gpubuild/plan/matrix.hpp"

#include "gpubuild/commands/commands.hpp"
#include "gpubuild/gpu/target_spec.hpp"
#include "gpubuild/options/command_line.hpp"
#include "gpubuild/report/messages.hpp"

namespace gpubuild::commands {

int matrix(const options::Invocation& invocation) {
  settings::Resolver resolver(invocation, settings::Purpose::plan);
  settings::Settings settings = resolver.resolve();
  if (settings.no_architectures) throw Error(*settings.no_architectures);
  gpu::Targets targets = settings.architectures.targets;
  if (settings.architectures.word == "all") {
    targets = gpu::all_targets(vendor_of(settings.toolchain.backend));
    settings.notices.note("only the project knows its `all`, so gpubuild's list is split; -a or "
                          "--ci_gfx names another");
  }
  const std::string style = invocation.has("json") ? "json" : resolver.scope().text("core.format");
  if (!contains(Words{"", "json", "github", "gitlab"}, style)) {
    throw usage_error(format("a matrix cannot be written as {}", style),
                      "choose from: json, github, gitlab");
  }

  std::vector<preset::Key> left_out{"core.json",    "core.format",    "core.output", "core.split",
                                    "core.dry_run", "core.host_file", "core.again"};
  if (!targets.empty()) left_out.push_back(preset::Key("core.architecture"));
  if (const auto& remote = settings.cache.remote;
      remote && remote->printable_setting() != remote->secret_setting()) {
    left_out.push_back(preset::Key("core.remote_cache"));
    if (invocation.has("remote_cache"))
      settings.notices.note("the jobs get the remote cache only through GPUBUILD_REMOTE_CACHE, "
                            "since it has a password");
  }
  const std::string text = plan::matrix_text(
      plan::split_build(targets, resolver.scope().text("core.split"),
                        schedule::read_history(settings.scheduling.history_file),
                        options::canonical_words(invocation.flags, invocation.preset, left_out)),
      style);
  report::print_notices(settings.notices);
  if (const Path file = output_file(resolver); !file.empty()) {
    write_through(file, text);
  } else {
    print(text);
  }
  return 0;
}

}  // namespace gpubuild::commands
