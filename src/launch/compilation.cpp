#include "gpubuild/launch/compilation.hpp"

#include <set>

#include "gpubuild/compile/depfile.hpp"
#include "gpubuild/os/process_tree.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/util/error.hpp"
#include "gpubuild/util/hash.hpp"
#include "parts.hpp"
#include "sccache.hpp"

namespace gpubuild::launch {
namespace {

using compile::Command;
using compile::CompilerKind;
using schedule::CacheResult;

constexpr std::string_view k_job_list_file = "job-list";

Command with_arguments(Command command, const Words& arguments, const Environment& environment) {
  Command changed = compile::read_command(with({command.compiler[0]}, arguments), environment,
                                          {command.identity});
  changed.wrappers = std::move(command.wrappers);
  return changed;
}

// Into its own depfile, if it has one.
Command listing_every_header(const Command& command, const Path& depfile,
                             const Environment& environment) {
  if (command.flags.lists_every_header) return command;
  const Words arguments = rewrite(command.arguments, [](const compile::Argument& argument) {
    return argument.meaning == compile::Meaning::lists_own_headers ? Words() : argument.words;
  });
  const Path& file = command.flags.depfile.empty() ? depfile : command.flags.depfile;
  return with_arguments(command, with(arguments, {"-MD", "-MF", file.string()}), environment);
}

void merge_output(Attempt& attempt, const std::vector<Attempt>& all) {
  Words messages;
  attempt.out.clear();
  for (const Attempt& one : all) {
    attempt.out += one.out;
    messages.push_back(one.err);
  }
  attempt.err = compile::merge_messages(messages);
}

}  // namespace

std::string object_id(const Path& object, const Path& source, CompilerKind kind,
                      const cache::Roots& roots) {
  const std::string names =
      roots.marked(format("{}\n{}", absolute_here(object), absolute_here(source)));
  const size_t digits = kind == CompilerKind::nvcc ? 8 : 15;
  return std::to_string(std::stoull(strong_digest(names).substr(0, digits), nullptr, 16));
}

Compilation::Compilation(Command command, const Context& context, Environment environment)
    : m_command(std::move(command)),
      m_context(context),
      m_environment(std::move(environment)),
      m_cache(m_command.cache.empty() ? context.cache.string() : m_command.cache),
      m_roots(context.source_dir, context.build_dir, context.stack_dir) {
  if (!m_cache.empty() && !is_sccache(m_cache) && m_command.wrappers.empty())
    m_command.wrappers = split(lookup(m_environment, "CCACHE_PREFIX"));
  m_running = m_command;
  if (m_cache.empty() && m_command.is_plain_host_compile()) return;
  m_traits = traits_of(m_command, m_environment);
  if (m_traits.obstacle.empty())
    m_traits.obstacle = cache::obstacle_in(join(m_command.compiler, " "), true);
  if (!m_cache.empty() && os::find_program(m_cache, m_environment).empty())
    m_traits.obstacle = format("there is no {}", m_cache);
  m_is_cached = !m_cache.empty() && !is_sccache(m_cache) && m_traits.obstacle.empty();
  m_may_divide = context.is_per_gpu && is_worth_dividing() && has_divisible_form();
}

Compilation::~Compilation() {
  std::error_code ignored;
  if (m_owns_folder) std::filesystem::remove_all(m_folder, ignored);
}

// The build removes what a launcher that was killed leaves in its folder.
const Path& Compilation::folder() {
  if (!m_folder.empty()) return m_folder;
  const Path builds = m_context.socket_file.parent_path();
  if (!is_folder(builds)) return m_folder = m_private_folder.emplace().path();
  m_folder = builds / std::to_string(os::current_process());
  m_owns_folder = true;
  remove_tree(m_folder);
  make_folder(m_folder);
  return m_folder;
}

// For the parts' own cache entries, or else to run several at once.
bool Compilation::is_worth_dividing() const {
  const compile::Flags& flags = m_command.flags;
  const bool has_several_gpus =
      flags.architectures.size() > 1 || has_text(flags.hipcc_targets, ",");
  return m_is_cached || (m_context.takes_turns && m_cache.empty() && has_several_gpus);
}

bool Compilation::has_divisible_form() const {
  const compile::Identity& identity = m_command.identity;
  const bool is_gpu_compile =
      identity.kind == CompilerKind::nvcc || m_command.is_offloading_clang();
  const bool options_allow =
      m_traits.obstacle.empty() && !m_traits.must_stay_whole && !m_traits.writes_side_files;
  if (os::family() == "windows" || !is_gpu_compile || !options_allow) return false;

  // A launcher must see the command, and so must a script that is not the compiler's own.
  const bool is_users_script =
      compile::kind_by_name(identity.program) != identity.kind &&
      compile::is_script(os::find_program(identity.program, m_environment));
  return m_command.wrappers.empty() && !is_users_script;
}

void Compilation::write_into(const Path& folder) {
  const auto redirect = [&](const compile::Argument& argument) {
    const bool is_written = argument.meaning == compile::Meaning::output ||
                            argument.meaning == compile::Meaning::depfile;
    return is_written ? argument.with_value((folder / Path(argument.value).filename()).string())
                      : argument.words;
  };
  m_running = with_arguments(m_command, rewrite(m_command.arguments, redirect), m_environment);
}

void Compilation::open_cache(const Conditions& conditions, const std::string& subfolder) {
  if (!m_is_cached) return;
  const Path own = folder() / subfolder;
  make_folder(own);
  const Path builds = m_context.socket_file.parent_path();
  m_store.emplace(m_cache, conditions.environment, own);
  m_tools.emplace(&*m_store, is_folder(builds) ? builds : own, m_environment);
}

Attempt Compilation::counted_as_bypass(Attempt attempt, const std::string& reason) const {
  return m_cache.empty() ? attempt : bypassed(std::move(attempt), reason);
}

// Its contents are the object and then each side file, which may be empty.
std::optional<Attempt> Compilation::take_from_cache() {
  const std::string key =
      key_of(m_command, m_traits, m_roots, *m_tools) + (may_divide() ? " parts" : "");
  auto result =
      m_entry.emplace(*m_store, m_roots, key, cache::include_folders_of(m_command, m_environment))
          .find();
  if (!result || result->contents.empty()) return std::nullopt;
  write_file(m_running.flags.output, result->contents[0]);
  const std::vector<Path> side_files = compile::side_files_of(m_running.flags.output);
  for (size_t at = 1; at < result->contents.size() && at <= side_files.size(); ++at) {
    if (!result->contents[at].empty()) write_file(side_files[at - 1], result->contents[at]);
  }
  write_depfile(m_running, result->files_read);
  return Attempt{.out = result->out, .err = result->err, .cache_result = CacheResult::hit};
}

Attempt Compilation::stored(Attempt attempt, const Words& files_read, bool is_bound) {
  if (!m_is_cached) return attempt;
  attempt.cache_result = CacheResult::miss;
  const auto is_new = [&](const Path& file) {
    const auto times = os::times_of(file);
    return times && times->changed >= m_started && is_file(file);
  };
  std::string obstacle;
  if (attempt.exit.ok()) {
    cache::Result result{
        files_read, attempt.out, attempt.err, {read_file(m_running.flags.output).value_or("")}};
    for (const Path& file : m_traits.writes_side_files
                                ? compile::side_files_of(m_running.flags.output)
                                : std::vector<Path>())
      result.contents.push_back(is_new(file) ? read_file(file).value_or("") : "");
    if (files_read.empty() || result.contents[0].empty()) {
      obstacle = "its compiler does not list what it reads";
    } else if (find_where(m_traits.names, is_new)) {
      obstacle = "it writes a file that an option names";
    } else {
      obstacle = m_entry->add(
          result,
          is_bound || m_traits.writes_side_files || m_roots.are_named_in(result.contents[0]),
          m_started);
    }
  }
  attempt.remote_failed = m_store->remote_failed();
  if (m_store->is_broken()) obstacle = "ccache failed";
  return obstacle.empty() ? attempt : counted_as_bypass(attempt, obstacle);
}

Attempt Compilation::compile_whole(const Conditions& conditions) {
  if (!m_is_cached) return compile_directly(m_running, conditions);
  // The assembler lists nothing, and reads nothing else without a directive that the entry refuses.
  const bool is_assembly = m_command.flags.source.extension() == ".s" &&
                           m_command.flags.depfile.empty() &&
                           !has_text(join(m_command.compiler, " "), "-with-cpp");
  const Command listing =
      is_assembly ? m_running
                  : listing_every_header(m_running, folder() / "whole.d", m_environment);
  const Compiled compiled = compile_directly(listing, held_and_uncached(conditions));
  if (is_assembly) return stored(compiled, {m_command.flags.source.string()}, m_traits.hides_text);
  return stored(compiled,
                compiled.repaired ? compile::read_prerequisites(listing.flags.depfile) : Words(),
                m_traits.hides_text);
}

// Older releases of nvcc take no ID.
bool Compilation::ask_for_division(const Conditions& conditions) {
  if (!may_divide()) return false;
  Conditions asking = held_and_uncached(conditions);
  asking.environment["TMPDIR"] = folder().string();
  const std::string id =
      object_id(m_command.flags.output, m_command.flags.source, m_command.identity.kind, m_roots);
  Attempt job_list = run_program(job_list_command(m_running, m_folder, id), asking);
  if (!job_list.exit.ok() && m_command.identity.kind == CompilerKind::nvcc)
    job_list = run_program(job_list_command(m_running, m_folder, ""), asking);
  const auto division = job_list.exit.ok() ? compile::divide(job_list.err, m_folder) : std::nullopt;
  if (!division) return false;
  m_division = *division;
  if (m_division.parts.size() > 1) write_file(m_folder / k_job_list_file, job_list.err);
  return true;
}

Attempt Compilation::begin(const Conditions& conditions) {
  m_started = std::chrono::system_clock::now();
  if (!m_cache.empty() && !m_traits.obstacle.empty())
    return counted_as_bypass(compile_directly(m_running, uncached(conditions)), m_traits.obstacle);
  if (is_sccache(m_cache))
    return compile_with_sccache(m_cache, m_running, m_context, conditions, folder());

  open_cache(conditions);
  std::optional<Attempt> attempt = m_is_cached ? take_from_cache() : std::nullopt;
  if (!attempt && m_is_cached && conditions.only_looks)
    attempt = Attempt{.exit = {k_exit_failed}, .was_left_out = true};
  if (!attempt && !ask_for_division(conditions)) return compile_whole(conditions);
  if (!attempt) {
    attempt = m_before = run_commands(m_division.before, m_division, conditions);
    m_before.err.insert(0, m_division.messages);
    attempt->is_divided = attempt->exit.ok();
  }
  attempt->remote_failed = m_store && m_store->remote_failed();
  return *attempt;
}

void Compilation::resume(const Path& folder) {
  m_folder = folder;
  const auto division = compile::divide(read_file(folder / k_job_list_file).value_or(""), folder);
  if (!division) throw failure(format("there is no divided compile in {}", folder));
  m_division = *division;
}

Words Compilation::gpus() const {
  Words names;
  for (const compile::Part& part : m_division.parts) names.push_back(part.gpu);
  return names;
}

PartCache Compilation::part_cache() {
  return {m_store ? &*m_store : nullptr,
          m_tools ? &*m_tools : nullptr,
          m_roots,
          cache::include_folders_of(m_command, m_environment),
          m_folder,
          m_traits.hides_text_in_parts};
}

Attempt Compilation::run_part(size_t index, const Conditions& conditions) {
  if (!m_entry) open_cache(conditions, format("store-{}", index));
  Attempt attempt = make_part(m_division, m_division.parts.at(index), part_cache(), conditions);
  attempt.remote_failed = m_store && m_store->remote_failed();
  return attempt;
}

Attempt Compilation::with_all_messages(const std::vector<Attempt>& parts) const {
  Attempt attempt = parts.back();
  std::vector<Attempt> all{m_before};
  append(all, parts);
  merge_output(attempt, all);
  return attempt;
}

Attempt Compilation::finish(const std::vector<Attempt>& parts, const Conditions& conditions) {
  std::vector<Attempt> all = parts;
  all.push_back(make_host_part(m_division, m_running.flags.output, part_cache(), conditions));
  Attempt attempt = with_all_messages(all);
  if (!attempt.exit.ok()) return stored(attempt, {}, true);

  Words files_read{m_command.flags.source.string()};
  std::set<std::string> seen{files_read[0]};
  const auto add_files_in = [&](const Path& listing) {
    for (std::string& file : listing.empty() ? Words() : compile::files_in(listing)) {
      if (seen.insert(file).second) files_read.push_back(std::move(file));
    }
  };
  add_files_in(m_division.listing);
  bool is_bound = m_traits.hides_text_in_parts;
  for (const compile::Part& part : m_division.parts) {
    add_files_in(part.listing);
    is_bound = is_bound || (m_is_cached && code_names_roots(part, m_roots));
  }
  Words present = files_read;
  std::erase_if(present, [](const std::string& file) { return !is_file(file); });
  write_depfile(m_running, present);
  return stored(attempt, files_read, is_bound);
}

Attempt Compilation::finish_here(const Conditions& conditions) {
  std::vector<Attempt> parts;
  for (size_t index = 0; index < m_division.parts.size(); ++index) {
    if (!parts.emplace_back(run_part(index, conditions)).exit.ok()) return with_all_messages(parts);
  }
  Attempt attempt = finish(parts, conditions);
  attempt.is_unmeasured = find_where(parts, [](const Attempt& part) {
    return part.is_unmeasured || part.cache_result == CacheResult::hit;
  });
  return attempt;
}

}  // namespace gpubuild::launch
