#include "parts.hpp"

#include <set>

#include "gpubuild/compile/depfile.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/util/format.hpp"
#include "gpubuild/util/hash.hpp"

namespace gpubuild::launch {
namespace {

using compile::Stage;
using schedule::CacheResult;

void add_to(Attempt& total, const Attempt& more) {
  total.exit = more.exit;
  total.out += more.out;
  total.err += more.err;
}

Attempt naming_gpu(Attempt attempt, const compile::Part& part) {
  if (!attempt.exit.ok())
    attempt.err += format("gpubuild: that was in the code for {}\n", part.gpu);
  return attempt;
}

// C text names its files in the lines that start with '#'.
std::string changing_line_marks(std::string_view text,
                                const std::function<std::string(std::string_view)>& change) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const bool is_mark = text.starts_with('#');
    const size_t end = std::min(text.size() - 1, text.find(is_mark ? "\n" : "\n#")) + 1;
    is_mark ? result.append(change(text.substr(0, end))) : result.append(text.substr(0, end));
    text.remove_prefix(end);
  }
  return result;
}

bool is_c_text(const Path& file) {
  return file.extension() == ".ii" || file.extension() == ".c";
}

class PartMaker {
public:
  PartMaker(const compile::Division& division, const PartCache& cache, const Conditions& conditions)
      : m_division(division), m_cache(cache), m_conditions(conditions) {}

  Attempt make_gpu_part(const compile::Part& part) const {
    if (m_cache.store == nullptr || m_division.is_cuda) return make_stages(part);
    std::vector<Words> commands = part.stages[0].commands;
    commands.push_back(part.front);
    return through_entry(commands, part.listing, part.stages.back().outputs[0],
                         [&] { return make_stages(part); });
  }

  Attempt make_host_part(const Path& object) const {
    const std::vector<Words>& commands = m_division.after;
    if (m_cache.store == nullptr || m_division.is_cuda || commands.size() != 2)
      return run(commands);
    Attempt attempt = run({commands[0]});
    if (attempt.exit.ok())
      add_to(attempt, through_entry({commands[1]}, m_division.listing, object,
                                    [&] { return run({commands[1]}); }));
    return attempt;
  }

private:
  Attempt run(const std::vector<Words>& commands) const {
    return run_commands(commands, m_division, m_conditions);
  }

  // For HIP, by the files that are read. The last command is clang's pass over the source.
  Attempt through_entry(const std::vector<Words>& commands, const Path& listing, const Path& output,
                        const std::function<Attempt()>& make) const {
    const os::FileTime started = std::chrono::system_clock::now();
    cache::Entry entry(*m_cache.store, m_cache.roots,
                       key_for(commands, os::content_digest(commands.back().back())),
                       m_cache.include_folders);
    if (const auto result = entry.find(); result && result->contents.size() == 1) {
      write_file(output, result->contents[0]);
      write_file(listing, compile::depfile_text({{{"part"}, result->files_read}}));
      return {.out = result->out, .err = result->err, .cache_result = CacheResult::hit};
    }
    Attempt attempt = make();
    const std::string made = attempt.exit.ok() ? read_file(output).value_or("") : "";
    // A host's object that has kernels holds the bundle, which is in no key.
    if (made.starts_with("\177ELF") && !has_text(made, ".hip_fatbin")) {
      entry.add({compile::files_in(listing), attempt.out, attempt.err, {made}},
                m_cache.hides_text || m_cache.roots.are_named_in(made), started);
    }
    return attempt;
  }

  Attempt make_stages(const compile::Part& part) const {
    const bool is_halved = !part.in_one_pass.empty();
    if (is_halved && m_cache.store == nullptr) return naming_gpu(run(part.in_one_pass), part);
    Attempt attempt = run({part.front});
    const bool is_cached = m_cache.store != nullptr && (m_division.is_cuda || !embeds_a_file(part));
    size_t hits = 0;
    for (const Stage& stage : part.stages) {
      if (!attempt.exit.ok()) break;
      const Attempt more = is_cached ? make_stage(stage) : run(stage.commands);
      const bool has_messages = !more.exit.was_killed() && (!more.exit.ok() || !more.err.empty());
      if (has_messages && is_halved) {
        attempt = run(part.in_one_pass);
        break;
      }
      hits += more.cache_result == CacheResult::hit ? 1 : 0;
      add_to(attempt, more);
    }
    attempt.is_unmeasured = hits > 0;
    if (m_division.is_cuda && hits == part.stages.size()) attempt.cache_result = CacheResult::hit;
    return naming_gpu(attempt, part);
  }

  // The intermediate files have other names for each list of GPUs.
  std::string key_for(const std::vector<Words>& commands, const std::string& input) const {
    const Environment environment = overlaid(m_conditions.environment, m_division.environment);
    Words parts{"part 1", input,
                m_cache.roots.marked(std::filesystem::current_path().generic_string())};
    for (const char* name : {"LANG", "LC_ALL", "LC_MESSAGES"})
      parts.push_back(lookup(environment, name));
    for (const Words& argv : commands) {
      parts.push_back(m_cache.tools->of_file(os::find_program(argv[0], environment)));
      for (auto word = argv.begin() + 1; word != argv.end(); ++word) {
        const bool is_intermediate = has_text(*word, m_cache.folder.string());
        parts.push_back(is_intermediate ? "" : m_cache.roots.marked(*word));
        // The source counts elsewhere, and the object is the result.
        const bool is_no_input = contains(Words{"hip", "-main-file-name", "-o"}, word[-1]) ||
                                 word[-1].starts_with("--orig_src");
        const Path file = word->starts_with('-') ? split_once(*word, "=").second : *word;
        if (is_intermediate || is_no_input || !is_file(file)) continue;
        parts.push_back(file.extension() == ".bc" ? m_cache.tools->of_file(file)
                                                  : os::content_digest(file));
      }
    }
    return strong_digest(cache::pack(parts));
  }

  std::string portable(const Path& file) const {
    std::string bytes = read_file(file).value_or("");
    if (!is_c_text(file)) return bytes;
    return changing_line_marks(bytes, [&](std::string_view line) {
      return m_cache.roots.marked(replace_all(line, m_cache.folder.string(), "."));
    });
  }

  void restore(const Path& file, const std::string& bytes) const {
    const auto unmark = [&](std::string_view line) { return m_cache.roots.unmarked(line); };
    write_file(file, is_c_text(file) ? changing_line_marks(bytes, unmark) : bytes);
  }

  // Its record is the two streams and then the outputs. Its key is the narrowest of three that it
  // needs: for any place; for the same module ID, which starts with a hash of the source's path;
  // and for this place only.
  Attempt make_stage(const Stage& stage) const {
    const std::string id =
        is_c_text(stage.input) ? read_file(m_division.module_id).value_or("") : "";
    const std::string anywhere = key_for(stage.commands, strong_digest(portable(stage.input)));
    const std::string with_id = anywhere + id;
    // Any other input is not marked, so it already differs by each name that could reach the
    // output.
    const std::string here = is_c_text(stage.input) ? with_id + m_cache.roots.place() : anywhere;
    for (const std::string& key : std::set{anywhere, with_id, here}) {
      const auto record = m_cache.store->get(key);
      if (!record || record->size() != stage.outputs.size() + 2) continue;
      for (size_t at = 0; at < stage.outputs.size(); ++at)
        restore(stage.outputs[at], (*record)[at + 2]);
      return {.out = m_cache.roots.unmarked((*record)[0]),
              .err = m_cache.roots.unmarked((*record)[1]),
              .cache_result = CacheResult::hit};
    }

    Attempt attempt = run(stage.commands);
    if (!attempt.exit.ok()) return attempt;
    constexpr size_t k_start_of_id = 9;
    Words record{m_cache.roots.marked(attempt.out), m_cache.roots.marked(attempt.err)};
    bool names_place = m_cache.hides_text;
    bool names_id = false;
    for (const Path& file : stage.outputs) {
      const std::string& bytes = record.emplace_back(portable(file));
      names_place = names_place || m_cache.roots.are_named_in(bytes);
      names_id = names_id || has_text(bytes, id.substr(0, k_start_of_id));
    }
    m_cache.store->put(names_place ? here : names_id ? with_id : anywhere, record);
    return attempt;
  }

  // The bitcode would hold only that file's name.
  static bool embeds_a_file(const compile::Part& part) {
    const Words files = compile::files_in(part.listing);
    return find_where(files, [](const std::string& file) {
      return !file.starts_with("/usr/") &&
             !cache::obstacle_in(read_file(file).value_or(""), false).empty();
    });
  }

  const compile::Division& m_division;
  const PartCache& m_cache;
  const Conditions& m_conditions;
};

}  // namespace

Attempt run_commands(const std::vector<Words>& commands, const compile::Division& division,
                     const Conditions& conditions) {
  const Conditions holding =
      held_and_uncached({.environment = overlaid(conditions.environment, division.environment),
                         .on_tick = conditions.on_tick});
  Attempt attempt;
  for (auto argv = commands.begin(); argv != commands.end() && attempt.exit.ok(); ++argv) {
    // Some releases of clang remove the folders of their job list.
    if (const Path output = word_after(*argv, "-o"); output.is_absolute())
      make_folder(output.parent_path());
    add_to(attempt, run_program(*argv, holding));
    if (attempt.exit.signal != 0 && !attempt.exit.was_killed())
      attempt.err += format("gpubuild: {} ended with {}\n", argv->front(), attempt.exit.describe());
  }
  return attempt;
}

Attempt make_part(const compile::Division& division, const compile::Part& part,
                  const PartCache& cache, const Conditions& conditions) {
  return PartMaker(division, cache, conditions).make_gpu_part(part);
}

Attempt make_host_part(const compile::Division& division, const Path& object,
                       const PartCache& cache, const Conditions& conditions) {
  return PartMaker(division, cache, conditions).make_host_part(object);
}

bool code_names_roots(const compile::Part& part, const cache::Roots& roots) {
  return find_where(part.stages, [&](const Stage& stage) {
    return roots.are_named_in(read_file(stage.outputs[0]).value_or(""));
  });
}

}  // namespace gpubuild::launch
