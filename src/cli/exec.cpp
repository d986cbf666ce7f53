#include "gpubuild/driver/exec/exec.hpp"

#include "gpubuild/cli/commands.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "gpubuild/cli/report/summary.hpp"

namespace gpubuild::cli {
namespace {

constexpr int k_exit_no_command = 127;

void check_usage(const options::Invocation& invocation) {
  if (os::family() == "windows")
    throw usage_error("exec does not work on Windows", "run it under WSL, or build with CMake");
  if (invocation.passed_on.empty())
    throw usage_error("exec takes a command after --", "as in: gpubuild exec -a auto -- make -j");
  static const Words k_options = split(
      "architecture backend target_check jobs memory scheduler cache per_gpu portable_paths "
      "slice_of audit_cache ci_gfx remote_cache remote_cache_read_only src_path profile json");
  for (const options::Flag& flag : invocation.flags) {
    const std::string& key = invocation.preset.options[flag.option].key;
    if (!key.starts_with("core.") || !contains(k_options, key.substr(key.find('.') + 1))) {
      throw usage_error(format("{} is for builds that gpubuild runs with CMake", flag.typed),
                        "leave it out; the command's own options go after --");
    }
  }
}

}  // namespace

int execute(const options::Invocation& invocation) {
  check_usage(invocation);
  const settings::Settings settings =
      settings::Resolver(invocation, settings::Purpose::build, {}).resolve_for_exec();
  report::print_notices(settings.notices);
  const Words& argv = invocation.passed_on;
  if (os::find_program(argv[0], os::environment()).empty())
    throw Error(k_exit_no_command, format("there is no program {}", argv[0]),
                "exec starts no shell; for one, write: -- sh -c '...'");

  // Standard output is the command's, unless it is wanted for the JSON.
  const bool as_json = invocation.has("json");
  exec::Streams streams{.tell = report::print_notice};
  if (as_json)
    streams.on_output = [](std::string_view text) { os::print(os::Channel::error, text); };
  report::Outcome outcome{report::overview_of(settings)};
  outcome.overview.build_dir.clear();
  os::Exit exit;
  try {
    exit = exec::run_command(settings, argv, streams, outcome);
  } catch (const std::exception& exception) {
    report::print_error(outcome.error.emplace(as_error(exception)));
  }
  if (!exit.ok()) {
    outcome.error.emplace(exit.signal != 0 ? k_exit_signal + exit.signal : exit.code,
                          format("{} failed ({})", argv[0], exit.describe()));
  }
  if (!outcome.error)
    report::print_text(os::Channel::error, report::summary(outcome, os::Channel::error));
  report::write_step_summary(outcome);
  if (as_json) print(json_text(report::outcome_json(outcome)));
  if (exit.signal != 0) os::die_of(exit.signal);
  return outcome.exit_status();
}

}  // namespace gpubuild::cli
