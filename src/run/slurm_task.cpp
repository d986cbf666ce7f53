#include "action_list.hpp"
#include "gpubuild/launch/deferred.hpp"
#include "gpubuild/launch/tally.hpp"
#include "gpubuild/launch/variables.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/os/process_tree.hpp"
#include "gpubuild/os/system.hpp"
#include "slurm.hpp"

namespace gpubuild::run {

void compile_share(const Words& arguments, const Say& say) {
  const os::PrivateFolder scratch;
  const launch::Tally tally(scratch.path() / "tally");
  for (const std::string& name : split(read_file(arguments[0]).value_or(""))) {
    const Path file = std::filesystem::absolute(name);
    const auto compile = launch::read_deferred(file);
    if (!compile) continue;
    os::Command command{
        {os::own_path().string(), "launch"},
        compile->cwd,
        {{"CCACHE_REMOTE_ONLY", "1"}, {launch::k_tally_variable, tally.file().string()}}};
    for (const std::string& word : compile->words) {
      const bool is_output = command.argv.back() == "-o" || command.argv.back() == "-MF";
      command.argv.push_back(is_output ? (scratch.path() / Path(word).filename()).string() : word);
    }
    tally.clear();

    schedule::Cost cost{0, 0, compile->architectures};
    const auto measure = [&] {
      int64_t bytes = 0;
      for (const os::ProcessId process : os::descendants(os::current_process()))
        bytes += os::resident_bytes(process);
      cost.bytes = std::max(cost.bytes, bytes);
    };
    say(compile->output.string());
    const auto started = std::chrono::steady_clock::now();
    const os::Exit exit = os::run(command, {.on_tick = measure});
    cost.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    if (!exit.ok() || tally.count(launch::CacheResult::bypass) > 0 || tally.has_remote_failure())
      continue;
    const bool has_compiled = tally.count(launch::CacheResult::miss) > 0;
    write_file(beside(file, ".done"),
               has_compiled ? schedule::history_text({{"compile", cost}}) : "");
  }
}

}  // namespace gpubuild::run
