#include "gpubuild/compiler/identity.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/model/host/toolchain.hpp"

namespace gpubuild::compiler {
namespace {

const std::string k_probe_stem = "gpubuild-source";
const std::string k_probe_seed = "-frandom-seed=1234567";

// The stand-in files with which the compiler is asked for its jobs.
struct Probe {
  Path source;
  Path object;
  Path temporaries;

  Probe(const Path& folder, const Path& source_name)
      : source(folder / source_name),
        object(folder / "gpubuild-object.o"),
        temporaries(folder / "tmp") {}
};

Path find_compiler(const std::string& name, const Environment& environment) {
  const Path found = os::find_program(name, environment);
  return found.empty()
             ? found
             : real_path(absolute_here(".") / host::behind_masquerade(found, environment));
}

// nvcc's seed has only 32 bits, so its ID is shortened.
std::string id_for(Driver driver, const std::string& unit_id) {
  return driver == Driver::nvcc ? unit_id.substr(0, 9) : unit_id;
}

bool has_own_unit_id(const Command& command, const Environment& environment) {
  const Words words =
      with(flatten(command.arguments, [](const Argument& one) { return one.words; }),
           flags_from_environment(command.kind, environment));
  return find_where(words, [](const std::string& word) {
    return word.starts_with("-cuid=") || has_text(word, "-frandom-seed");
  });
}

// gcc would hand the contents of a response file on in files of its own, which it does not show.
enum class ResponseFiles { keep, write_out };

Words probe_argv(const Command& command, const Probe& probe, ResponseFiles files) {
  const auto change = [&](const Argument& argument) {
    using enum Meaning;
    const bool is_left_out = is_about_depfile(argument) || argument.meaning == output ||
                             argument.meaning == inner_jobs || argument.meaning == hipcc_targets;
    return argument.meaning == source ? Words{probe.source.string()}
           : is_left_out              ? Words()
                                      : argument.words;
  };
  const Words arguments =
      (files == ResponseFiles::keep ? rewrite : flatten)(command.arguments, change);
  return with(with(with(command.launchers, {command.compiler[0]}), arguments),
              {"-o", probe.object.string()});
}

std::optional<JobList> query_jobs(const Command& command, const Probe& probe,
                                  const Environment& environment) {
  make_folder(probe.temporaries);
  make_folder(probe.source.parent_path());
  os::append_to_file(probe.source, "");
  const Words dry_run{"--dryrun", "--keep", "--keep-dir", probe.temporaries.string()};
  // Older releases of nvcc take no seed.
  std::vector<Words> forms{dry_run, {"-###"}};
  if (!has_own_unit_id(command, environment))
    forms.insert(forms.begin(), with(dry_run, {k_probe_seed}));
  if (command.kind != CompilerKind::nvcc) std::rotate(forms.begin(), forms.end() - 1, forms.end());
  const Environment probe_environment =
      overlaid(environment, {{"TMPDIR", probe.temporaries.string()},
                             {"TMP", probe.temporaries.string()},
                             {"LANGUAGE", "en"},
                             {"CCACHE_DISABLE", "1"}});
  const bool may_be_gcc =
      command.kind == CompilerKind::gcc || command.kind == CompilerKind::unknown;
  const Words words =
      probe_argv(command, probe, may_be_gcc ? ResponseFiles::write_out : ResponseFiles::keep);
  for (const Words& form : forms) {
    const os::Command query{with(words, form), {}, probe_environment, false};
    os::Captured reply = os::capture(query, {});
    // The scheduler may have killed it to make room, which must not be remembered as a failure.
    if (reply.exit.was_killed()) reply = os::capture(query, {});
    if (auto list = reply.exit.ok() ? parse_job_list(reply.output) : std::nullopt) return list;
  }
  return std::nullopt;
}

// A site may put its wrapper in hipcc's place, so the contents decide. ROCm's is a binary or a Perl
// script that prints "hipcc-cmd: " when verbose, or the Perl script that chooses between those.
bool is_rocms_hipcc(const Path& program) {
  constexpr size_t k_largest = 32 << 20;
  const std::string text = read_file(program, k_largest).value_or("");
  if (!text.starts_with("#!")) return has_text(text, "hipcc-cmd: ");
  return has_text(split_once(text, "\n").first, "perl") &&
         (has_text(text, "hipcc-cmd: ") || has_text(text, "_USE_PERL_SCRIPT"));
}

// ROCm's hipcc and amdclang only add options to the clang that they come with.
bool starts_driver_itself(const Command& command, const JobList& list,
                          const Environment& environment) {
  constexpr size_t k_longest_forwarder = 4096;
  const Path program = find_compiler(command.compiler[0], environment);
  const Path driver = find_compiler(list.program, environment);
  const std::string start = read_file(program, k_longest_forwarder).value_or("");
  if (!command.launchers.empty() || start.empty()) return false;
  if (command.kind == CompilerKind::hipcc && is_rocms_hipcc(program)) return true;
  if (start.starts_with("#!"))
    return start.size() < k_longest_forwarder && only_forwards_to(start, driver);
  return program == driver ||
         (command.kind == CompilerKind::clang && program.parent_path() == driver.parent_path());
}

std::optional<Identity> query_identity(const Command& command, const Probe& probe,
                                       const Environment& environment) {
  const auto list = query_jobs(command, probe, environment);
  if (!list) return std::nullopt;
  Identity identity{.list = *list,
                    .is_wrapped = !starts_driver_itself(command, *list, environment)};
  if (list->driver != Driver::nvcc) return identity;

  const Environment host_environment = overlaid(environment, list->environment);
  const Command host = read_command(list->jobs.back(), host_environment);
  const Probe host_probe(probe.temporaries / "host", k_probe_stem + ".cpp");
  const auto host_list =
      host.flags.makes_one_object ? query_jobs(host, host_probe, host_environment) : std::nullopt;
  if (!host_list) return std::nullopt;
  identity.host_list = *host_list;
  identity.host_is_wrapped = !starts_driver_itself(host, *host_list, host_environment);
  return identity;
}

// A memoized identity is dropped if the driver or its configuration is replaced during the build.
std::optional<Identity> query_identity_memoized(const Command& command, const Probe& probe,
                                                const Environment& environment, const Memo& memo) {
  const std::string key =
      command_memo_key(probe_argv(command, probe, ResponseFiles::write_out), environment);
  const auto state_of = [&](const std::optional<Identity>& identity) {
    Words files{os::find_program(command.compiler[0], environment).string()};
    if (identity) append(files, with(identity->list.configuration_files, {identity->list.program}));
    std::string state;
    for (const std::string& file : files)
      state += format(
          "{} ", os::status_of(file).value_or(os::FileStatus()).changed.time_since_epoch().count());
    return state;
  };
  if (const auto record = memo.recall(key); record && record->size() == 2) {
    auto identity = unpack_identity(record->front());
    if (state_of(identity) == record->back()) return identity;
  }
  auto identity = query_identity(command, probe, environment);
  memo.remember(key, {identity ? pack_identity(*identity) : "", state_of(identity)});
  return identity;
}

// nvcc names the host's stub file after the last GPU of the list, and cudafe++ writes that name
// into its output. With one name for all lists, they share that output.
Jobs with_fixed_stub_name(Jobs jobs) {
  const Words* front_end =
      find_where(jobs, [](const Words& job) { return program_name(job[0]) == "cudafe++"; });
  if (front_end == nullptr) return jobs;
  const std::string fixed = k_probe_stem + ".cudafe1.stub.c";
  const std::string stub = Path(word_after(*front_end, "--stub_file_name")).filename().string();
  for (Words& job : jobs) {
    for (std::string& word : job) {
      if (!stub.empty() && word.ends_with(stub)) word = replace_all(word, stub, fixed);
    }
  }
  return jobs;
}

// Rewrites the probe's jobs for the real source and object. Temporary files get numbers in place of
// their random names, except nvcc's, whose names refer to each other.
Jobs jobs_for(const Command& command, const JobList& list, const Probe& probe, const Path& folder,
              const std::string& unit_id) {
  const Path& source = command.flags.source;
  Jobs jobs = rename_temporaries(
      with_fixed_stub_name(list.jobs), probe.temporaries,
      [&](std::string_view name, size_t number) {
        return (folder / (list.driver == Driver::nvcc
                              ? Path(name)
                              : Path(format("{}{}", number, Path(name).extension()))))
            .string();
      });
  const std::string_view seed = split_once(k_probe_seed, "=").second;
  for (Words& job : jobs) {
    for (size_t at = 1; at < job.size(); ++at) {
      std::string& word = job[at];
      if (job[at - 1] == "--orig_src_path_name") {
        word = real_path(absolute_here(".") / source).string();
      } else if (word == k_probe_seed || (word.starts_with("-cuid=") && !unit_id.empty())) {
        word.replace(word.find('=') + 1, std::string::npos, unit_id);
      } else if (job[at - 1] == "--frandom-seed" && word == seed) {
        word = unit_id;
      } else if (has_text(word, probe.source.string())) {
        word = replace_all(word, probe.source.string(), source.string());
      } else if (names_output(word, probe.object)) {
        word = replace_all(word, probe.object.string(), command.flags.output.string());
      } else {
        // What is left of the probe's folder is in the names of side files, which are never run.
        word = replace_all(replace_all(word, probe.object.parent_path().string(), "."),
                           k_probe_stem, source.stem().string());
      }
    }
  }
  return jobs;
}

std::string pack_job_list(const JobList& list) {
  Words jobs;
  for (const Words& job : list.jobs) jobs.push_back(pack(job));
  return pack({std::to_string(static_cast<int>(list.driver)), list.program, pack(jobs),
               pack_map(list.environment), pack(list.configuration_files), list.messages});
}

JobList unpack_job_list(std::string_view bytes) {
  const Words record = unpacked(bytes);
  if (record.size() != 6) return {};
  JobList list{.driver = static_cast<Driver>(parse_integer(record[0]).value_or(0)),
               .program = record[1],
               .environment = unpacked_map<Environment>(record[3]),
               .configuration_files = unpacked(record[4]),
               .messages = record[5]};
  for (const std::string& job : unpacked(record[2])) {
    if (list.jobs.emplace_back(unpacked(job)).empty()) return {};
  }
  return list;
}

}  // namespace

std::string pack_identity(const Identity& identity) {
  return pack({pack_job_list(identity.list), pack_job_list(identity.host_list),
               identity.is_wrapped ? "wrapped" : "", identity.host_is_wrapped ? "wrapped" : "",
               identity.maps_roots ? "mapped" : ""});
}

std::optional<Identity> unpack_identity(std::string_view bytes) {
  const Words record = unpacked(bytes);
  if (record.size() != 5) return std::nullopt;
  Identity identity{unpack_job_list(record[0]), unpack_job_list(record[1]), !record[2].empty(),
                    !record[3].empty(), !record[4].empty()};
  return identity.list.jobs.empty() ? std::nullopt : std::optional(std::move(identity));
}

std::optional<Identity> identify(const Command& command, const Environment& environment,
                                 const Folders& folders, const std::string& unit_id) {
  const Path& source = command.flags.source;
  Probe probe((folders.build.empty() ? folders.own : folders.build) / "probe",
              k_probe_stem + source.extension().string());
  auto identity = query_identity_memoized(command, probe, environment, folders.answers());
  if (identity && identity->is_wrapped) {
    probe = Probe(folders.own / "named-probe", "sources" / absolute_here(source).relative_path());
    identity = query_identity(command, probe, environment);
  }
  if (!identity) return std::nullopt;
  const std::string id =
      has_own_unit_id(command, environment) ? "" : id_for(identity->list.driver, unit_id);
  identity->list.jobs = jobs_for(command, identity->list, probe, folders.own, id);
  identity->host_list.jobs = jobs_for(command, identity->host_list, probe, folders.own, id);
  identity->list.messages =
      replace_all(identity->list.messages, probe.source.string(), source.string());
  return identity;
}

Words harmless_command(const Command& command, const Path& folder) {
  const Probe probe(folder, k_probe_stem + command.flags.source.extension().string());
  if (!is_file(probe.source)) write_file(probe.source, "");
  return probe_argv(command, probe, ResponseFiles::write_out);
}

std::string unit_id_option(const JobList& list, const std::string& unit_id) {
  std::string option =
      (list.driver == Driver::nvcc ? "-frandom-seed=" : "-cuid=") + id_for(list.driver, unit_id);
  return find_where(list.jobs, [&](const Words& job) { return contains(job, option); }) ? option
                                                                                        : "";
}

bool only_forwards_to(std::string_view script, const Path& program) {
  std::vector<std::string_view> commands = lines(script);
  std::erase_if(commands, [](std::string_view line) {
    return trim(line).empty() || trim(line).starts_with('#');
  });
  const Words words = commands.size() == 1 ? split(commands[0]) : Words();
  return words.size() == 3 && words[0] == "exec" && words[2] == "\"$@\"" &&
         real_path(trim(words[1], "\"")) == program;
}

}  // namespace gpubuild::compiler
