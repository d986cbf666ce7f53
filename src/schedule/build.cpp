#include "gpubuild/schedule/build.hpp"

#include "gpubuild/model/cmake/build_graph.hpp"

namespace gpubuild::schedule {

std::string file_made_by(const JobSpec& spec) {
  const bool names_its_tool = spec.role == Role::link && spec.name.ends_with(')');
  return spec.name.substr(0, names_its_tool ? spec.name.rfind(" (") : std::string::npos);
}

std::string Build::short_name(const std::string& name) const {
  return cmake::name_in_graph(m_setup.build_dir, name);
}

std::optional<Cost> Build::known_cost(const JobSpec& spec) {
  if (!m_history) m_history = read_history(m_setup.history_file);
  auto found = m_history->find(spec.name);
  if (found == m_history->end()) found = m_history->find(object_in(spec.name));
  if (found == m_history->end()) return std::nullopt;
  return found->second.for_architectures(spec.architectures);
}

double Build::seconds_behind() {
  if (!m_seconds_behind) m_seconds_behind = m_setup.seconds_behind ? m_setup.seconds_behind() : 0;
  return *m_seconds_behind;
}

void Build::note_capacity(Capacity capacity) {
  m_timeline.capacity = {capacity.cores, std::max(capacity.bytes, largest_budget())};
}

void Build::note_start(const Job& job, Capacity capacity) {
  note_capacity(capacity);
  if (job.parent == 0) m_begun.insert(file_made_by(job.spec));
}

void Build::note_end(const Job& job, Ending ending, double now, const std::optional<Cost>& cost) {
  const Progress& progress = job.progress;
  const std::string& name = job.spec.name;
  m_timeline.spans.push_back({name.empty() ? "command" : name, job.spec.role, ending,
                              progress.started - m_began, now - progress.started, progress.peak,
                              progress.threads, m_setup.member});
  m_last_end = now;
  if (ending == Ending::failed && job.parent == 0 && !m_setup.keeps_going) m_is_suspect = true;
  if (!cost || name.empty()) return;
  // Under Make each line of a custom command is a job, and they share their name.
  Cost& learned = m_learned[name];
  learned = {std::max(learned.seconds, cost->seconds), std::max(learned.bytes, cost->bytes),
             cost->architectures};
}

void Build::note_memory(double now, int64_t bytes, Capacity capacity) {
  m_timeline.add_sample({now - m_began, bytes});
  note_capacity(capacity);
}

void Build::confirm_failure(const std::string& file) {
  m_failed.insert(file);
  m_has_failed = !m_setup.keeps_going;
}

void Build::release_if_silent(double now) {
  constexpr double k_longest_silence = 2;
  if (now - m_last_end >= k_longest_silence) m_is_suspect = false;
}

// The build tool lets a command that it has begun run to its end, with all its lines and its nested
// build. A line that has no name comes before or after a link.
bool Build::can_be_cancelled(const Job& job) const {
  const bool continues = job.spec.role != Role::compile &&
                         (job.spec.name.empty() || has_begun(file_made_by(job.spec)));
  return job.parent == 0 && !continues;
}

// Sums the parts of each split file, so that it is ranked by all its work. The parts for other GPUs
// may have been hits.
void Build::add_costs_of_split_files() {
  History wholes;
  for (const auto& [name, cost] : m_learned) {
    const std::string part = part_in(name);
    if (part.empty()) continue;
    Cost& whole = wholes.try_emplace(object_in(name), Cost{0, 0, 0}).first->second;
    whole = {whole.seconds + cost.seconds, std::max(whole.bytes, cost.bytes),
             whole.architectures + (part == k_host_part ? 0 : 1)};
  }
  for (const auto& [name, cost] : wholes) {
    if (cost.architectures > 0) m_learned[name] = cost;
  }
}

// Records what each architecture costs, for `matrix`. Only a build that compiled nearly everything
// can tell.
void Build::add_processor_costs() {
  if (m_learned.empty() || m_timeline.count(Ending::hit) > 0 ||
      m_learned.size() * 3 < m_history.value_or(History()).size() * 2)
    return;
  double seconds = 0;
  for (const auto& [name, cost] : m_learned) seconds += part_in(name).empty() ? cost.seconds : 0;
  for (const std::string& processor : m_setup.processors) {
    m_learned[processor_entry(processor)] = {seconds /
                                             static_cast<double>(m_setup.processors.size())};
  }
}

Timeline Build::finish(bool is_complete) {
  // Only the build tool knows that a custom command failed. The failure goes to the command's last
  // line.
  for (auto span = m_timeline.spans.rbegin(); span != m_timeline.spans.rend(); ++span) {
    if (span->role != Role::custom || m_failed.erase(span->name) == 0) continue;
    span->ending = Ending::failed;
    m_learned.erase(span->name);
  }
  add_costs_of_split_files();
  if (is_complete) add_processor_costs();
  update_history(m_setup.history_file, m_learned);
  m_timeline.began = m_began;
  return m_timeline;
}

}  // namespace gpubuild::schedule
