#include <random>

#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/compiler/deferred.hpp"
#include "gpubuild/driver/slurm/slurm.hpp"
#include "gpubuild/schedule/history.hpp"
#include "gpubuild/schedule/job.hpp"

namespace gpubuild::slurm {
namespace {

constexpr int k_exit_folder_not_shared = 66;
constexpr int64_t k_unknown_need = 2 * k_gibibyte;

struct Batch {
  std::vector<Path> files;
  Words names;  // in the history
  std::vector<double> seconds;
  int64_t bytes = 0;  // of the largest
};

Batch gather(const Path& folder, const settings::Settings& settings) {
  const schedule::History history = schedule::read_history(settings.scheduling.history_file);
  Batch batch;
  for (const Path& file : list_folder(folder)) {
    const auto compile = file.extension() == ".compile" && !path_exists(beside(file, ".sent"))
                             ? compiler::read_deferred(file)
                             : std::nullopt;
    if (!compile) continue;
    write_file(beside(file, ".sent"), "");
    batch.files.push_back(file);
    batch.names.push_back(
        compile->output.lexically_proximate(settings.configuration.build_dir).generic_string());
    if (!compile->gpu.empty())
      batch.names.back() = schedule::part_name(batch.names.back(), compile->gpu);
    const auto known = history.find(batch.names.back());
    const schedule::Cost cost =
        known != history.end() ? known->second : schedule::Cost{1, k_unknown_need};
    batch.seconds.push_back(cost.for_architectures(compile->architectures).seconds);
    batch.bytes = std::max(batch.bytes, cost.bytes);
  }
  return batch;
}

// Returns the options that make sbatch run the batch. Slurm takes nothing but a script.
Words write_tasks(const Path& folder, const Batch& batch, const settings::Settings& settings) {
  const auto shares =
      schedule::partition(batch.seconds, static_cast<size_t>(settings.distribution->tasks));
  for (size_t task = 0; task < shares.size(); ++task) {
    std::string list;
    for (const size_t index : shares[task]) list += batch.files[index].filename().string() + "\n";
    write_file(folder / format("task-{}", task), list);
  }
  write_file(folder / "task.sh",
             format(R"(#!/bin/sh
cd {} && test -x {} || exit {}
exec {} action compile-share "task-$SLURM_ARRAY_TASK_ID" >>"task-$SLURM_ARRAY_TASK_ID.log" 2>&1
)",
                    shell_quote(folder.string()), shell_quote(settings.gpubuild.string()),
                    k_exit_folder_not_shared, shell_quote(settings.gpubuild.string())));
  return {format("--array=0-{}", shares.size() - 1), (folder / "task.sh").string()};
}

os::Captured run_sbatch(const Submitter& submitter, const Words& ours, const Words& last) {
  os::Command sbatch = submitter.sbatch;
  // The user's options come after ours, and win; the name is how the job is found again.
  const std::string name = format("gpubuild-{:x}", std::random_device()());
  sbatch.argv.insert(sbatch.argv.begin() + 1, ours.begin(), ours.end());
  sbatch.argv.push_back("--job-name=" + name);
  append(sbatch.argv, last);
  try {
    return submitter.run(sbatch);
  } catch (const Error&) {
    os::run({{"scancel", "--name=" + name}},
            {.timeout = std::chrono::seconds(20), .even_if_stopping = true});
    throw;
  }
}

size_t collect(const Batch& batch, const settings::Settings& settings) {
  schedule::History learned;
  size_t delivered = 0;
  for (size_t index = 0; index < batch.files.size(); ++index) {
    const auto result = read_file(beside(batch.files[index], ".done"));
    delivered += result ? 1U : 0U;
    for (const auto& [name, cost] : schedule::parse_history(result.value_or("")))
      learned[batch.names[index]] = cost;
  }
  update_history(settings.scheduling.history_file, learned);
  return delivered;
}

}  // namespace

size_t submit_deferred(const Path& folder, const settings::Settings& settings,
                       const Submitter& submitter) {
  const Batch batch = gather(folder, settings);
  if (batch.files.empty()) return 0;
  const Words array = write_tasks(folder, batch, settings);
  // Slurm refuses --mem beside --mem-per-cpu or --mem-per-gpu.
  const bool user_sets_memory =
      find_where(settings.distribution->sbatch_options,
                 [](const std::string& word) { return word.starts_with("--mem-per-"); });
  const std::string memory =
      user_sets_memory ? "" : format("--mem={}M", batch.bytes * 5 / 4 / k_mebibyte + 256);
  submitter.say(format("submitting {}: sbatch {} {}", counted(batch.files.size(), "compile"),
                       array[0], memory));

  os::Captured answer = run_sbatch(submitter, split(memory), array);
  if (!user_sets_memory && has_text(answer.output, "Memory specification can not be satisfied")) {
    submitter.tell(
        {Notice::Level::note,
         format("no node offers {}, so the tasks ask for no particular amount", memory)});
    answer = run_sbatch(submitter, {}, array);
  }
  const size_t delivered = collect(batch, settings);
  if (delivered == 0 && answer.exit.code == k_exit_folder_not_shared) {
    throw host_error(
        format("Slurm's nodes cannot see {} or {}", folder, settings.gpubuild),
        "put the sources, the build directory and gpubuild on a file system that they share");
  }
  const Words said = split(answer.output, "\n;");
  const bool was_accepted =
      find_where(said, [](const std::string& job_id) { return parse_integer(job_id).has_value(); });
  if (!was_accepted)
    throw host_error(format("Slurm did not take the job: {}", trim(answer.output)),
                     "see --partition, --account and --sbatch-arg");
  submitter.say(format("the cluster delivered {} of {}", delivered, batch.files.size()));
  if (delivered < batch.files.size()) {
    submitter.tell(
        {Notice::Level::warning,
         format("{} did not come back from the cluster, and will be done here; the tasks' "
                "logs are in {}",
                counted(batch.files.size() - delivered, "compile"), folder)});
  }
  return batch.files.size();
}

}  // namespace gpubuild::slurm
