#include "gpubuild/builddir/builds.hpp"

#include "gpubuild/base/os/loop.hpp"
#include "gpubuild/model/cmake/listfile.hpp"
#include "invalidator.hpp"
#include "reads.hpp"
#include "scope.hpp"

namespace gpubuild::builddir {
namespace {

// The length of the command's deepest folder that holds the file; 0 if it has none.
size_t closeness(const Command& command, const std::string& name) {
  size_t longest = 0;
  for (const Words* places : {&command.outputs, &command.places}) {
    for (const std::string& place : *places) {
      // What a command declares counts for more than what another merely names.
      if (lies_in(name, place))
        longest = std::max(longest, 2 * place.size() + (places == &command.outputs ? 1 : 0));
    }
  }
  return longest;
}

class BuildRecorder {
public:
  BuildRecorder(const Path& build_dir, const BuildEnd& end, os::FileTime from, os::FileTime until)
      : m_build_dir(build_dir), m_end(end), m_from(from), m_until(until) {}

  // `is_watched`: the build has just ended under gpubuild, so outputs that changed meanwhile are
  // the build's. Returns whether the build tool has to run again.
  bool record(bool is_watched, const Tell& tell) {
    find_writers();
    if (is_watched) note_outputs();
    if (!m_writers.empty()) note_other_files();
    note_reads(tell);
    const bool runs_again = finish_commands(is_watched) ||
                            (is_watched && m_end.has_succeeded && has_outdated_compiles());
    if (is_watched && m_end.has_succeeded && !runs_again && !m_writers.empty()) drop_superseded();
    m_invalidator.finish();
    write_outputs(m_build_dir, m_outputs);
    append(m_left_aside, m_invalidator.set_aside());
    if (!m_left_aside.empty())
      tell({Notice::Level::note, describe_set_aside(m_left_aside, m_build_dir)});
    return runs_again;
  }

  // Discards the outputs that a killed build was writing. Make would take half a file for a whole
  // one, and Ninja would overwrite one that someone has edited since.
  void discard_half_written() {
    const bool is_for_ninja = cmake::is_for_ninja(m_build_dir);
    BuiltFiles built(m_build_dir, m_outputs.stamps);
    for (const Command& command : m_outputs.commands) {
      for (const std::string& name :
           command.kind == Command::Kind::download ? Words() : command.outputs) {
        const Path file = m_build_dir / name;
        if (!is_changed_since(file, m_from) || built.includes(name) ||
            (is_for_ninja && !is_file(file)))
          continue;
        m_invalidator.discard(name);
        m_invalidator.outdate(name);
      }
    }
    if (!is_for_ninja) m_invalidator.outdate_made_since(m_from);
  }

  // Counts the libraries and programs of an adopted directory as built, since nobody keeps their
  // own work under such a name.
  void adopt_links() {
    for (const Command& command : m_outputs.commands) {
      for (const std::string& name :
           command.kind == Command::Kind::link ? command.outputs : Words())
        m_outputs.stamps.emplace(name, stamp_of(m_build_dir / name));
    }
  }

  const Outputs& outputs() const { return m_outputs; }

private:
  void find_writers() {
    std::map<std::string, Writer> seen;
    for (const Run& run : m_end.runs.value_or(std::vector<Run>())) {
      // Under Make each line of a command is a run.
      Writer& writer = seen.emplace(run.output, Writer{nullptr, run.from, run.until}).first->second;
      writer = {nullptr, std::min(writer.from, run.from), std::max(writer.until, run.until)};
    }
    const auto log =
        m_end.runs ? decltype(cmake::read_ninja_log({}))() : cmake::read_ninja_log(m_build_dir);
    const auto is_changed = [&](const std::string& name) {
      return is_changed_since(m_build_dir / name, m_from);
    };
    for (Command& command : m_outputs.commands) {
      if (command.kind == Command::Kind::link || command.kind == Command::Kind::byproducts)
        continue;
      const auto is_seen = [&](const std::string& name) { return seen.contains(name); };
      if (const std::string* name = find_where(command.outputs, is_seen)) {
        m_writers.push_back({&command, seen.at(*name).from, seen.at(*name).until});
      } else if (const auto entry = log.find(command.id());
                 entry != log.end() && entry->second.latest >= m_from) {
        const auto taken =
            std::chrono::ceil<std::chrono::seconds>(os::Seconds(entry->second.seconds));
        m_writers.push_back({&command, std::max(m_from, entry->second.earliest - taken),
                             std::min(m_until, entry->second.latest + taken)});
      } else if (!m_end.runs && find_where(command.outputs, is_changed)) {
        m_writers.push_back({&command, m_from, m_until});
      }
    }
  }

  void note_outputs() {
    const auto note = [&](const Command& command, os::FileTime from, os::FileTime until) {
      for (const std::string& name : command.outputs) {
        const Path file = m_build_dir / name;
        if (!is_plain_folder(file) && is_changed_since(file, from) && last_change(file) <= until)
          m_outputs.stamps[name] = stamp_of(file);
      }
    };
    for (const Writer& writer : m_writers) note(*writer.command, writer.from, writer.until);
    for (const Command& command : m_outputs.commands) {
      if (command.kind == Command::Kind::link || command.kind == Command::Kind::byproducts)
        note(command, m_from, m_until);
    }
  }

  // The file's likely writers, among the commands that ran at that time: those whose folder it is
  // in, or else any that may write anywhere.
  Written written_by(const Path& file, const std::string& name) const {
    const os::FileTime time = last_change(file);
    Written written;
    size_t closest = 0;
    for (const auto& [command, from, until] : m_writers) {
      if (time > until || (time < from && !is_changed_since(file, from))) continue;
      const size_t own = closeness(*command, name);
      if (own > closest) written.commands.clear();
      closest = std::max(closest, own);
      const bool is_followed = command->is_generator() || command->kind == Command::Kind::utility;
      if (own == closest && (own > 0 ? is_followed : command->kind == Command::Kind::program))
        written.commands.push_back(command->id());
    }
    written.is_in_place = closest > 0;
    return written;
  }

  void note_other_files() {
    const std::set<std::string> declared = m_outputs.declared();
    const Contents contents = list_contents(m_build_dir);
    for (const Path& file : contents.files) {
      const std::string name = cmake::name_in_graph(m_build_dir, file);
      if (declared.contains(name) || is_build_tool_file(name) || !is_changed_since(file, m_from))
        continue;
      const auto earlier = m_outputs.generated.find(name);
      const bool is_known = earlier != m_outputs.generated.end();
      Written written = written_by(file, name);
      written.stamp = stamp_of(file);
      const auto configured = m_outputs.configured.find(name);
      if (written.commands.empty() ||
          (configured != m_outputs.configured.end() && configured->second.stamp == written.stamp)) {
        continue;
      }
      const bool is_rewritten = is_known && earlier->second.stamp != written.stamp;
      written.is_proven = m_end.runs && (is_rewritten || m_outputs.aside.contains(name) ||
                                         (is_known && earlier->second.is_proven));
      m_outputs.generated[name] = written;
      m_written.insert(name);
      const auto is_by_generator = [&](const Writer& writer) {
        return writer.command->is_generator() && contains(written.commands, writer.command->id());
      };
      if (find_where(m_writers, is_by_generator)) m_by_generators.insert(name);
    }
    for (const Path& clone : contents.clones) {
      const std::string name = cmake::name_in_graph(m_build_dir, clone);
      for (const std::string& id : written_by(clone / ".git/config", name).commands) {
        const auto is_it = [&](const Writer& writer) { return writer.command->id() == id; };
        find_where(m_writers, is_it)->command->clones = true;
        m_outputs.clones.insert(name);
      }
    }
  }

  void note_reads(const Tell& tell) {
    constexpr size_t k_most_named = 3;
    std::optional<ReadFinder> finder;
    for (const Writer& writer : m_writers) {
      Command& command = *writer.command;
      if (!command.is_generator()) continue;
      command.are_reads_known = m_end.reads && m_end.runs;
      if (!command.are_reads_known) continue;
      if (!finder) finder.emplace(m_build_dir, m_outputs, m_end, m_writers, m_from);
      auto [inputs, dropped] = finder->reads_of(writer);
      // A run that failed, or that skips what is up to date, has not opened all of its inputs.
      if (command.is_incremental || !has_finished(command))
        inputs.insert(command.reads.begin(), command.reads.end());
      if (!has_finished(command)) dropped.clear();
      for (const std::string& name : dropped) inputs.erase(name);
      command.reads.assign(inputs.begin(), inputs.end());
      if (dropped.empty()) continue;
      tell({Notice::Level::note,
            format("{} will not be made again after an edit of {}, which perhaps only the compiler "
                   "reads\n  hint: if its command reads that too, add it to the command's DEPENDS",
                   command.id(), first_few(dropped, k_most_named))});
    }
  }

  static bool is_build_tool_file(const Path& name) {
    static const Words k_names =
        split("build.ninja Makefile CMakeCache.txt cmake_install.cmake "
              "CTestTestfile.cmake compile_commands.json .ninja_log .ninja_deps");
    return contains(k_names, name.filename().string());
  }

  // The build tool has judged the compiles before a generator wrote what it had not declared.
  bool has_outdated_compiles() {
    std::map<std::string, os::FileTime> changes;
    for (const std::string& name : m_by_generators) {
      if (const Path file = m_build_dir / name; cmake::is_header(file) || cmake::is_source(file))
        changes[file.generic_string()] =
            os::times_of(file).value_or(os::FileTimes()).modified - std::chrono::nanoseconds(1);
    }
    m_invalidator.recompile_users(changes, {});
    return !changes.empty() && !m_invalidator.outdated().empty();
  }

  bool has_finished(const Command& command) const {
    return m_end.has_succeeded || contains(m_end.finished_targets, command.target);
  }

  bool finish_commands(bool is_watched) {
    std::set<std::string> to_restart;
    for (const Writer& writer : m_writers) {
      Command& command = *writer.command;
      for (const std::string& name : command.outputs) {
        // Make takes a folder that is there for one that is done. Ninja goes by its log.
        const Path folder = m_build_dir / name;
        if (!command.is_generator() || !is_plain_folder(folder) || cmake::is_for_ninja(m_build_dir))
          continue;
        if (!has_finished(command)) {
          m_invalidator.rerun(command);
        } else if (os::times_of(folder).value_or(os::FileTimes()).modified == os::k_long_ago) {
          os::set_modified(folder, writer.from);
        }
      }
      if (is_watched && command.is_generator() && m_end.has_succeeded && needs_clean_run(command))
        to_restart.insert(command.id());
    }
    if (!to_restart.empty()) m_invalidator.restart(to_restart, Invalidator::Unknown::stay);
    return !to_restart.empty();
  }

  bool needs_clean_run(Command& command) {
    if (!command.unconfirmed.empty()) {
      const auto is_back = [&](const std::string& name) { return m_written.contains(name); };
      command.is_incremental = find_where(command.unconfirmed, is_back) != nullptr;
      command.unconfirmed.clear();
      return false;
    }
    for (const auto& [name, written] : m_outputs.generated) {
      if (!command.is_incremental && written.is_in_place &&
          written.commands == Words{command.id()} && !m_written.contains(name) &&
          has_stamp(m_build_dir / name, written.stamp)) {
        command.unconfirmed.push_back(name);
      }
    }
    return !command.unconfirmed.empty();
  }

  // Deletes the copy that was set aside of each file that its command has written again, which
  // proves whose it was. The other copies stay.
  void drop_superseded() {
    std::erase_if(m_outputs.aside, [&](const auto& entry) {
      const Path aside = m_build_dir / entry.second;
      if (!m_written.contains(entry.first)) {
        if (os::times_of(aside)) m_left_aside.push_back(m_build_dir / entry.first);
        return true;
      }
      m_remover.remove_own(aside);
      m_remover.remove_empty_folders(aside.parent_path(), [](const Path&) { return true; });
      return true;
    });
  }

  Path m_build_dir;
  const BuildEnd& m_end;
  os::FileTime m_from;
  os::FileTime m_until;
  Outputs m_outputs = outputs_or_graph(m_build_dir);
  Remover m_remover{m_build_dir};
  Invalidator m_invalidator{m_remover, m_outputs};
  std::vector<Writer> m_writers;
  std::set<std::string> m_written;
  std::set<std::string> m_by_generators;
  std::vector<Path> m_left_aside;
};

}  // namespace

std::vector<Command> reread_graph(const Path& build_dir, Outputs& outputs, int jobs,
                                  const cmake::BuildGraph& graph) {
  std::vector<Command> earlier = std::exchange(
      outputs.commands, commands_of(graph, owner_of(build_dir).source_dir, build_dir, jobs));
  std::map<std::string, const Command*> by_id;
  for (const Command& command : earlier) by_id[command.id()] = &command;
  for (Command& command : outputs.commands) {
    const auto known = by_id.find(command.id());
    if (known == by_id.end()) continue;
    command.clones = known->second->clones;
    command.is_incremental = known->second->is_incremental;
    command.unconfirmed = known->second->unconfirmed;
    command.reads = known->second->reads;
    command.are_reads_known = known->second->are_reads_known;
  }
  std::erase_if(outputs.objects,
                [&](const std::string& name) { return !path_exists(build_dir / name); });
  outputs.objects.merge(objects_of(build_dir, graph));
  outputs.graph = graph_stamp(build_dir);
  return earlier;
}

Outputs outputs_or_graph(const Path& build_dir) {
  Outputs outputs = read_outputs(build_dir);
  if (outputs.graph.empty()) {
    const auto state = read_state(build_dir);
    reread_graph(build_dir, outputs, state->findings.jobs.value_or(0),
                 cmake::read_build_graph(build_dir, state->build_type));
  }
  return outputs;
}

Words folders_for_generators(const Path& build_dir, bool is_whole) {
  const auto state = read_state(build_dir);
  if (is_whole && state->is_settled) return {};
  const std::vector<Command> commands = read_outputs(build_dir).commands;
  if (!find_where(commands, [](const Command& one) { return one.is_generator(); })) return {};
  Words folders = folders_to_watch(state->snapshot);
  std::set<std::string> others;  // a script may lie outside the sources
  for (const Command& command : commands) {
    for (const std::string& name : with(command.scripts, command.reads)) {
      const std::string folder = name.substr(0, name.rfind('/'));
      if (!state->snapshot.sources.contains(folder) && others.insert(folder).second)
        folders.push_back(folder);
    }
  }
  return folders;
}

void begin_build(const Path& build_dir) {
  write_file(state_folder(build_dir) / k_building_marker, "");
}

bool end_build(const Path& build_dir, const BuildEnd& end, const Tell& tell) {
  const auto started = os::times_of(state_folder(build_dir) / k_building_marker);
  const std::string log = os::file_stamp(cmake::ninja_log(build_dir));
  const bool was_idle =
      end.has_succeeded && !log.empty() && log == read_state(build_dir)->ninja_log;
  bool runs_again = false;
  if (started && !was_idle) {
    const os::FileTime now = std::chrono::system_clock::now();
    BuildRecorder recorder(build_dir, end, started->modified, now);
    runs_again = recorder.record(true, tell);
    update_state(build_dir, [&](State& state) {
      widen_to_build(build_dir, recorder.outputs(), started->modified, state);
      state.built_at = now;
      state.is_settled = end.is_whole && end.has_succeeded && !runs_again;
    });
  } else if (was_idle && end.is_whole && !read_state(build_dir)->is_settled) {
    update_state(build_dir, [](State& state) { state.is_settled = true; });
  }
  remove_state(build_dir, k_building_marker);
  return runs_again;
}

void catch_up(const Path& build_dir, const Tell& tell) {
  const auto state = read_state(build_dir);
  const auto killed = os::times_of(state_folder(build_dir) / k_building_marker);
  const auto log = os::times_of(cmake::ninja_log(build_dir));
  const bool is_new = state->snapshot.sources.empty() && !graph_stamp(build_dir).empty();
  if (!killed && !is_new && os::file_stamp(cmake::ninja_log(build_dir)) == state->ninja_log) return;

  const BuildEnd end{.has_succeeded = !killed};
  const os::FileTime from = killed   ? killed->modified
                            : is_new ? os::FileTime::max()
                                     : state->built_at;
  const os::FileTime until = killed || !log ? std::chrono::system_clock::now() : log->modified;
  BuildRecorder recorder(build_dir, end, from, until);
  if (killed) recorder.discard_half_written();
  if (is_new) recorder.adopt_links();
  recorder.record(false, tell);
  update_state(build_dir, [&](State& changed) {
    widen_to_build(build_dir, recorder.outputs(), is_new ? os::FileTime() : from, changed);
    changed.built_at = until;
    changed.is_settled = false;
  });
  remove_state(build_dir, k_building_marker);
}

}  // namespace gpubuild::builddir
