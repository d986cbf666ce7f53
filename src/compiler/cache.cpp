#include "gpubuild/compiler/cache.hpp"

#include "embedded.hpp"
#include "gpubuild/base/hash.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/compiler/depfile.hpp"
#include "gpubuild/compiler/portable.hpp"
#include "gpubuild/model/host/toolchain.hpp"

namespace gpubuild::compiler {
namespace {

using schedule::CacheResult;

void append_distinct(Words& list, const Words& more) {
  std::set<std::string> seen(list.begin(), list.end());
  for (const std::string& item : more) {
    if (seen.insert(item).second) list.push_back(item);
  }
}

// Waits until the file system's clock has passed `time`, so that a later write gets a later time.
void await_file_clock(os::FileTime time) {
  constexpr int k_most_milliseconds = 50;
  for (int waited = 0; waited < k_most_milliseconds && os::file_clock_now() <= time; ++waited)
    os::sleep(std::chrono::milliseconds(1));
}

std::vector<Path> all_outputs(const Step& step) {
  std::vector<Path> files = step.outputs;
  append(files, step.side_files);
  return files;
}

// Tells which of a step's files its commands have written, whatever the clocks say.
class WriteWatch {
public:
  explicit WriteWatch(const Step& step) {
    for (const Path& file : all_outputs(step)) m_before[file] = change_time(file);
  }

  // The outputs and side files, with an empty path for each side file that was not written. Empty
  // if an expected file is missing.
  std::vector<Path> files_to_store(const Step& step, const Traits& traits) const {
    const auto was_written = [&](const Path& file) {
      return is_file(file) && change_time(file) != m_before.at(file);
    };
    if (!std::all_of(step.outputs.begin(), step.outputs.end(), was_written)) return {};
    std::vector<Path> files = step.outputs;
    if (!traits.writes_side_files) return files;
    for (const Path& file : step.side_files) files.push_back(was_written(file) ? file : Path());
    return find_where(step.side_files, was_written) ? files : std::vector<Path>();
  }

private:
  static os::FileTime change_time(const Path& file) {
    return os::times_of(file).value_or(os::FileTimes()).changed;
  }

  std::map<Path, os::FileTime> m_before;
};

// Whether the step's depfile lists a file that its passes did not read. Files are compared by
// inode, since gcc spells a header's path differently where a system header includes it.
bool has_unlisted_inputs(const Step& step, const Reads& reads, const Path& folder) {
  if (step.depfile.empty()) return false;
  const auto inode_of = [](const std::string& file) {
    const os::FileStatus status = os::status_of(file).value_or(os::FileStatus());
    return std::pair(status.device, status.inode);
  };
  std::set<std::pair<uint64_t, uint64_t>> known;
  for (const std::string& file : reads.files) known.insert(inode_of(file));
  const Words files = read_prerequisites(step.depfile);
  return find_where(files, [&](const std::string& file) {
    return !is_within(file, folder) && !known.contains(inode_of(file));
  });
}

Driver parser_of(const Identity& identity) {
  return (identity.list.driver == Driver::nvcc ? identity.host_list : identity.list).driver;
}

// A prefix map also fits a file whose folder only begins like the one that it was meant for.
bool is_mapped_by_mistake(const Words& files, const Traits& traits) {
  return find_where(traits.mapped_prefixes, [&](const std::string& prefix) {
    return !prefix.ends_with('/') && find_where(files, [&](const std::string& file) {
      return file.starts_with(prefix) && file[prefix.size()] != '/';
    });
  });
}

// What decides the paths in an object: the prefix maps, and the place or at least its shape.
std::string path_mapping_of(const Compile& compile, const Needs& needs) {
  Words naming{needs.place ? compile.place : compile.roots.marked(compile.directory)};
  for (const JobList* list : {&compile.identity.list, &compile.identity.host_list}) {
    for (const Words& job :
         jobs_for_key(list->jobs, compile.roots, compile.folders.own, {}, Paths::portable)) {
      for (const std::string& word : job) {
        if (is_prefix_map(word)) append_new(naming, word);
      }
    }
  }
  return pack(naming);
}

// clang's linker wrapper runs the clang beside it, which runs its linker.
Words programs_of(const Jobs& jobs) {
  Words programs;
  for (const Words& job : jobs) {
    append_new(programs, job[0]);
    for (const char* name : {"clang", "ld.lld", "clang-offload-bundler"}) {
      if (!is_linker_wrapper(job)) break;
      const Path beside = Path(job[0]).replace_filename(name);
      append_new(programs, is_file(beside) ? beside.string() : name);
    }
  }
  return programs;
}

StepResult uncached(const CompileResult& result, Reads reads, const std::string& reason) {
  reads.uncacheable_reason = reason;
  return {result, std::move(reads)};
}

}  // namespace

void Reads::add(const Reads& more) {
  append_distinct(files, more.files);
  append_distinct(search_path, more.search_path);
  depends_on_place = depends_on_place || more.depends_on_place;
  depends_on_time = depends_on_time || more.depends_on_time;
  if (uncacheable_reason.empty()) uncacheable_reason = more.uncacheable_reason;
}

StepResult preprocess(const Pass& pass, const Compile& compile, const RunConditions& conditions) {
  StepResult result;
  if (!pass.command.empty()) {
    result.add(run_program(pass.command, conditions.held(overlaid(compile.identity.list.environment,
                                                                  {{"LANGUAGE", "en"}}))));
    if (const auto report = read_search_report(result.err)) {
      result.err = report->messages;
      result.reads.search_path = report->folders;
    } else {
      result.reads.uncacheable_reason = "its compiler does not tell where it looks for headers";
    }
  }
  result.reads.files = {compile.command.flags.source.string()};
  const Words listed = pass.depfile.empty() ? result.reads.files : read_prerequisites(pass.depfile);
  if (listed.empty()) result.reads.uncacheable_reason = "its compiler does not list what it reads";
  append_distinct(result.reads.files, listed);
  std::erase(result.reads.files, os::null_device());
  return result;
}

Needs needs_of(const Traits& traits, const Preprocessed& text, Driver compiler, bool is_wrapped) {
  using enum Needs::Files;
  const bool is_located = traits.records_locations || text.asks_for_location;
  return {.files = traits.reads_every_byte || is_wrapped || text.changes_macros ? all
                   : traits.records_locations && compiler == Driver::clang      ? code
                   : is_located                                                 ? layout
                                                                                : none,
          .place = is_located && !traits.is_portable,
          .spelling = traits.has_fatal_warnings || text.has_fatal_warnings};
}

Cache::Cache(const Compile& compile, const CcacheSettings& settings)
    : m_compile(compile),
      m_compiler_check(settings.compiler_check),
      m_environment(overlaid(compile.environment, compile.identity.list.environment)),
      m_store(compile.cache, compile.environment, settings.has_remote, compile.folders.own),
      m_reader(compile.roots, users_memo(compile.environment, "digests")),
      m_manifests(m_store, m_reader, users_memo(compile.environment, "manifests")) {}

KeyParts Cache::key_parts(const Step& step, Preprocessing preprocessing) {
  const Flags& flags = m_compile.command.flags;
  const Path& folder = m_compile.folders.own;
  Jobs jobs = step.commands;
  append(jobs, step.behind);
  if (preprocessing == Preprocessing::left_out)
    jobs = without_preprocessor_options(std::move(jobs));
  const Paths paths = m_compile.identity.maps_roots ? Paths::portable : Paths::real;
  KeyParts parts{.jobs = jobs_for_key(jobs, m_compile.roots, folder, flags.output, paths),
                 .variables = variables_for_key(m_environment, m_compile.roots, preprocessing),
                 .setting = m_compiler_check};
  const auto add_tool = [&](const Input& input) {
    parts.tools.push_back(input.digest);
    m_tools.files.push_back(input);
  };
  for (const std::string& name : programs_of(jobs)) {
    const Path program = os::find_program(name, m_environment);
    if (program.empty()) continue;
    for (const Input& input :
         m_reader.program(host::behind_masquerade(program, m_environment), m_environment))
      add_tool(input);
  }
  for (const std::string& name : named_files(jobs, flags.source, folder)) {
    if (is_file(name)) add_tool(m_reader.file(name));
  }
  for (const Path& file : step.intermediates)
    parts.intermediates.push_back(os::content_digest(file));
  return parts;
}

std::string Cache::digest_of_jobs(const Step& step) {
  const KeyParts parts = key_parts(step, Preprocessing::included);
  return manifest_key({parts.jobs, parts.tools});
}

std::string Cache::manifest_key_of(const Step& step) {
  Step from_sources = step;
  append(from_sources.behind, step.preprocessors);
  KeyParts parts = key_parts(from_sources, Preprocessing::included);
  if (m_compile.identity.maps_roots) parts.place = m_compile.roots.marked(m_compile.directory);
  // A wrapper may hand its compiler any variable, such as CPATH, and no job list shows that.
  if (m_compile.identity.is_wrapped || m_compile.identity.host_is_wrapped)
    parts.wrapper_environment = whole_environment(m_compile.environment, m_compile.roots);
  return manifest_key(parts);
}

std::optional<StepResult> Cache::find_by_files(const Step& step) {
  const auto entry = m_manifests.restore(manifest_key_of(step), m_compile.place, all_outputs(step));
  if (!entry) return std::nullopt;
  const Roots& roots = m_compile.roots;
  StepResult result{{.out = roots.unmarked(entry->messages.out),
                     .err = roots.unmarked(entry->messages.err),
                     .cache_result = CacheResult::hit},
                    {.depends_on_place = !entry->place.empty()},
                    entry->result_key};
  for (const Input& file : entry->inputs.files)
    result.reads.files.push_back(roots.unmarked(file.path));
  for (const std::string& folder : entry->inputs.search_path)
    result.reads.search_path.push_back(roots.unmarked(folder));
  return result;
}

const Inputs& Cache::examine(const Reads& reads) {
  const auto [known, is_new] = m_examined.try_emplace({reads.files, reads.search_path});
  if (!is_new) return known->second;
  Jobs jobs = m_compile.identity.list.jobs;
  append(jobs, m_compile.identity.host_list.jobs);
  return known->second =
             m_reader.examine(reads.files, reads.search_path, directives_of_options(jobs));
}

struct Cache::Text {
  StepResult run;
  Preprocessed facts;
};

// The preprocessor's warnings go into the digest: the text lacks them, and -Werror heeds them.
Cache::Text Cache::read_text(const Step& step, const RunConditions& conditions) const {
  const Driver parser = parser_of(m_compile.identity);
  Text text;
  for (const Pass& pass : step.passes) {
    const StepResult run = preprocess(pass, m_compile, conditions);
    text.run.add(run);
    text.run.reads.add(run.reads);
    if (!run.exit.ok()) break;
    if (is_file(pass.text)) {
      text.facts.add(read_preprocessed(os::MappedFile(pass.text).bytes(), m_compile.roots, parser));
    } else {
      text.run.reads.uncacheable_reason = "its preprocessor writes nothing";
    }
  }
  if (!step.compiles_text) text.facts.digest += m_compile.roots.marked(text.run.err);
  if (!text.facts.embedded_files.empty()) {
    append_distinct(text.run.reads.files, paths_of_embedded(text.facts.embedded_files));
    text.run.reads.uncacheable_reason = k_embeds_file;
  }
  return text;
}

// A file outside the checkout seldom changes, so it goes in by its digest, which is cheaper than
// its layout.
Words Cache::files_for_key(const Inputs& inputs, Needs::Files needed) const {
  using enum Needs::Files;
  Words files;
  if (needed == none) return files;
  for (const Input& file : inputs.files) {
    const bool is_source = &file == inputs.files.data();
    if (needed == all || file.path.starts_with('/') || (needed == code && is_source)) {
      append(files, {file.path, file.digest});
    } else if (const std::string text = m_reader.layout(m_compile.roots.unmarked(file.path));
               !text.empty()) {
      append(files, {file.path, needed == code ? file.digest : strong_digest(text)});
    }
  }
  return files;
}

StepResult Cache::find_by_text_or_make(const Step& step, const Traits& traits,
                                       const RunConditions& conditions, const Make& make) {
  await_file_clock(m_compile.started);
  const Text text = read_text(step, conditions);
  // A step that reads the sources again repeats the preprocessor's messages, so they are dropped.
  StepResult result = step.compiles_text || text.run.exit.was_killed() ? text.run : StepResult();
  if (!result.exit.ok()) return result;
  const auto make_uncached = [&](const std::string& reason) {
    result.add(make(false));
    return uncached(result, text.run.reads, reason);
  };
  if (!text.run.exit.ok()) return make_uncached("it cannot be preprocessed alone");
  if (!text.run.reads.uncacheable_reason.empty())
    return make_uncached(text.run.reads.uncacheable_reason);

  const Reads& reads = text.run.reads;
  Needs needs =
      needs_of(traits, text.facts, parser_of(m_compile.identity), m_compile.identity.is_wrapped);
  const bool is_located = needs.files != Needs::Files::none;
  // A directive with an absolute path, as in a unity build, tells clang what to call a lambda.
  const bool names_lambda = m_compile.identity.list.driver == Driver::clang &&
                            text.facts.asks_for_location && text.facts.marks_root;
  const bool maps_wrongly =
      traits.is_portable && (names_lambda || is_mapped_by_mistake(reads.files, traits));
  needs.place = needs.place || (maps_wrongly && is_located);
  const bool reads_sources = !step.passes.empty() && !step.compiles_text;
  const Inputs inputs = reads_sources ? examine(reads) : Inputs();
  if (find_where(inputs.files, [](const Input& file) { return file.digest.empty(); }))
    return make_uncached("one of its headers cannot be read");
  const bool has_precompiled_header = inputs.files.size() > reads.files.size();
  if (!reads_sources) {
    needs.files = Needs::Files::none;
  } else if (has_precompiled_header || text.facts.reads_comments ||
             m_reader.has_seen_definition(text.facts.words_in_pragmas)) {
    needs.files = Needs::Files::all;
  } else if (needs.spelling) {
    needs.files = std::max(needs.files, Needs::Files::layout);
  }

  KeyParts parts = key_parts(
      step, needs.files == Needs::Files::all ? Preprocessing::included : Preprocessing::left_out);
  parts.text = text.facts.digest;
  if (traits.reads_comments && reads_sources && m_compile.identity.list.driver == Driver::gcc)
    parts.text += m_reader.fall_through_lines(reads.files);
  if (needs.spelling && reads_sources) {
    // Only the step's own options, so that a GPU's part does not depend on the list of GPUs.
    Jobs jobs = step.commands;
    append(jobs, step.behind);
    parts.text += m_reader.macros_in_use(reads.files, directives_of_options(jobs));
  }
  parts.files =
      step.copies_markers && !traits.is_portable ? reads.files : files_for_key(inputs, needs.files);
  if (is_located) parts.place = path_mapping_of(m_compile, needs);
  // nvcc's jobs have the source's portable name, but its own command names symbols by the real one.
  if (maps_line_markers(m_compile) && !traits.is_portable) parts.place += m_compile.place;
  const std::string key = result_key(parts);
  result.reads = reads;
  result.reads.depends_on_place = needs.place || text.facts.names_root || maps_wrongly ||
                                  (!traits.mapped_prefixes.empty() && !traits.is_portable);
  result.reads.depends_on_time = text.facts.names_time;

  const Roots& roots = m_compile.roots;
  if (const auto messages = m_store.get_result(key, all_outputs(step))) {
    result.add({.out = roots.unmarked(messages->out), .err = roots.unmarked(messages->err)});
    result.cache_result = CacheResult::hit;
    result.key = key;
    return result;
  }

  const WriteWatch watch(step);
  const CompileResult made = make(true);
  result.add(made);
  if (!made.exit.ok()) return result;
  const std::vector<Path> written = watch.files_to_store(step, traits);
  if (written.empty()) return uncached(result, result.reads, "it writes its files elsewhere");
  if (has_unlisted_inputs(step, result.reads, m_compile.folders.own))
    return uncached(result, result.reads, "it reads more than its preprocessor does");

  // The compile has read what the key was made of only if nothing has changed meanwhile.
  const bool time_has_moved = text.facts.names_time && !step.compiles_text &&
                              read_text(step, conditions).facts.digest != text.facts.digest;
  if (time_has_moved || !m_reader.are_older(inputs, m_compile.started) ||
      !m_reader.are_older(m_tools, m_compile.started))
    return result;
  m_store.put_result(key, {roots.marked(made.out), roots.marked(made.err)}, written);
  result.key = key;
  return result;
}

void Cache::add_to_manifest(const Step& step, const StepResult& result) {
  const Reads& reads = result.reads;
  if (result.key.empty() || reads.depends_on_time || !reads.uncacheable_reason.empty()) return;
  const std::string key = manifest_key_of(step);
  const Inputs& inputs = examine(reads);
  if (!inputs.is_complete || !m_reader.are_older(inputs, m_compile.started) ||
      !m_reader.are_older(m_tools, m_compile.started))
    return;
  const Roots& roots = m_compile.roots;
  const bool holds_only_here = reads.depends_on_place || inputs.names_root ||
                               (step.copies_markers && !m_compile.identity.maps_roots);
  m_manifests.add(key, {result.key,
                        holds_only_here ? m_compile.place : "",
                        {roots.marked(result.out), roots.marked(result.err)},
                        inputs});
}

}  // namespace gpubuild::compiler
