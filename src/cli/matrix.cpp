#include "gpubuild/driver/matrix.hpp"

#include "gpubuild/cli/commands.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "gpubuild/config/options/command_line.hpp"
#include "gpubuild/driver/stack/stack.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"

namespace gpubuild::cli {

namespace {

// What the projects of a run have together.
struct Whole {
  gpu::Targets targets;
  schedule::History history;  // of the processors
  std::optional<settings::RemoteCache> remote;
  bool makes_packages = false;
  Notices notices;
};

Whole survey_projects(const options::Invocation& invocation) {
  Whole whole;
  const stack::Stack stack(invocation, settings::Purpose::plan);
  for (const options::Invocation* project : stack.projects()) {
    const settings::Settings settings = resolver_for(*project, settings::Purpose::plan).resolve();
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
    whole.makes_packages = whole.makes_packages || !settings.work.package_formats.empty();
  }
  return whole;
}

// The options that every job has.
Words common_words(const options::Invocation& invocation, Whole& whole) {
  std::vector<preset::Key> left_out{
      "core.json",      "core.format", "core.output", "core.split",          "core.dry_run",
      "core.host_file", "core.again",  "core.fat",    "core.package_suffix", "core.slice_of"};
  if (!whole.targets.empty()) left_out.push_back(preset::Key("core.architecture"));
  if (const auto& remote = whole.remote;
      remote && remote->printable_setting() != remote->secret_setting()) {
    left_out.push_back(preset::Key("core.remote_cache"));
    if (invocation.has("remote_cache"))
      whole.notices.note("the jobs get the remote cache only through GPUBUILD_REMOTE_CACHE, "
                         "since it has a password");
  }
  Words words = options::canonical_words(invocation.flags, invocation.preset, left_out);
  for (const std::string& word : options::take_out_secrets(words))
    whole.notices.warn(format("{} holds a secret, so the pipeline must add it to each job", word));
  return words;
}

void add_suffix(driver::MatrixJob& job, Words parts, const preset::Preset& preset) {
  std::erase(parts, "");
  if (!parts.empty() && !preset.option(preset::Key("core.package_suffix").text())->taken_over)
    job.args.push_back("--package-suffix=" + join(parts, "-"));
}

driver::MatrixJob fat_job(Whole& whole, const Words& words) {
  if (whole.targets.empty())
    throw usage_error("there are no architectures to bring together", "name them with -a")
        .at("--fat");
  if (!whole.remote) {
    whole.notices.note("the fat job compiles everything again, unless all jobs share a cache, as "
                       "through GPUBUILD_REMOTE_CACHE");
  }
  driver::MatrixJob job{"fat", gpu::target_names(whole.targets), words};
  if (!whole.makes_packages) job.args.emplace_back("--package=host");
  job.args.push_back("--architecture=" + join(job.architectures, ","));
  return job;
}

}  // namespace

int matrix(const options::Invocation& invocation) {
  settings::Resolver resolver(invocation, settings::Purpose::plan, {});
  Whole whole = survey_projects(invocation);
  const std::string style = invocation.has("json") ? "json" : resolver.scope().text("core.format");
  if (!contains(Words{"", "json", "github", "gitlab"}, style)) {
    throw usage_error(format("a matrix cannot be written as {}", style),
                      "choose from: json, github, gitlab");
  }

  const Words words = common_words(invocation, whole);
  const std::string suffix = resolver.scope().text("core.package_suffix");
  std::vector<driver::MatrixJob> jobs =
      driver::split_build(whole.targets, resolver.scope().text("core.split"), whole.history, words);
  const bool has_fat_job = resolver.scope().is_true("core.fat");
  const std::string whole_list = has_fat_job && jobs.size() > 1
                                     ? join(gpu::target_names(whole.targets), ",")
                                     : resolver.scope().text("core.slice_of");
  for (driver::MatrixJob& job : jobs) {
    if (!whole_list.empty() &&
        !invocation.preset.option(preset::Key("core.slice_of").text())->taken_over)
      job.args.push_back("--slice-of=" + whole_list);
    const bool needs_own = whole.makes_packages && !job.architectures.empty();
    add_suffix(job, {suffix, needs_own ? job.name : ""}, invocation.preset);
  }
  std::optional<driver::MatrixJob> fat;
  if (has_fat_job) add_suffix(fat.emplace(fat_job(whole, words)), {suffix}, invocation.preset);
  const std::string text = driver::matrix_text(jobs, fat, style);
  report::print_notices(whole.notices);
  if (const Path file = output_file(resolver); !file.empty()) {
    write_through(file, text);
  } else {
    print(text);
  }
  return 0;
}

}  // namespace gpubuild::cli
