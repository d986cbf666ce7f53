#include "gpubuild/driver/plan.hpp"

#include "gpubuild/base/secrets.hpp"

namespace gpubuild::plan {
namespace {

std::vector<Node> steps_in_order(const steps::SharedSettings& settings,
                                 builddir::Staleness staleness) {
  const settings::Work& work = settings->work;
  std::vector<Node> all;
  Phase phase = Phase::prepare;
  const auto add_alone = [&](const steps::StepPointer& step) {
    all.push_back({.phase = phase, .step = step});
  };
  // With the preset's own steps around it.
  const auto add = [&](const steps::StepPointer& step) {
    const auto add_extras = [&](bool before) {
      for (const settings::ExtraStep& extra : work.extra_steps) {
        if (extra.anchor == step->listing().name && extra.runs_before == before)
          add_alone(steps::preset_step(settings, extra));
      }
    };
    add_extras(true);
    add_alone(step);
    add_extras(false);
  };
  if (work.only_tests) {
    phase = Phase::deliver;
    add(steps::test_step(settings));
    return all;
  }
  if (work.dependencies) {
    for (const steps::StepPointer& step : steps::dependency_steps(settings)) add_alone(step);
  }
  phase = Phase::build;
  if (staleness.build_was_killed) add_alone(steps::recover_step(settings));
  const auto readies_configure = [](const settings::ExtraStep& extra) {
    return extra.anchor == "configure" && extra.runs_before;
  };
  if (staleness.reset > builddir::Reset::nested &&
      find_where(work.extra_steps, readies_configure)) {
    add_alone(steps::reset_step(settings, staleness));
    staleness.reset = builddir::Reset::cache;
  }
  add(steps::configure_step(settings, staleness));
  if (work.configure_only) return all;
  if (settings->distribution) add_alone(steps::distribute_step(settings));
  add(steps::build_step(settings));
  if (settings->membership.is_needed) add_alone(steps::stage_step(settings));
  phase = Phase::deliver;
  if (work.test) add(steps::test_step(settings));
  if (work.install) add(steps::install_step(settings));
  if (!work.package_formats.empty()) add(steps::package_step(settings));
  if (!work.system_install.empty()) add(steps::system_install_step(settings));
  if (work.cleanup) add(steps::cleanup_step(settings));
  return all;
}

}  // namespace

// A step that a new plan has gained before one that is done has missed its time.
std::vector<Node> Plan::ready(const std::set<StepId>& done) const {
  std::set<StepId> past = done;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (past.contains(node->id)) past.insert(node->after.begin(), node->after.end());
  }
  const auto is_to_come = [&](const StepId& id) { return !past.contains(id); };
  std::vector<Node> found;
  for (const Node& node : nodes) {
    if (is_to_come(node.id) && !find_where(node.after, is_to_come)) found.push_back(node);
  }
  return found;
}

steps::Listing Plan::listing_of(const Node& node) const {
  steps::Listing listing = node.step->listing();
  if (!skip.empty()) listing.skip = skip;
  os::Command& command = listing.recipe.command;
  command.argv = redacted_arguments(command.argv);
  for (auto& [name, value] : command.env) value = redacted_value(name, value);
  for (Words& argv : listing.recipe.alternatives) argv = redacted_arguments(argv);
  return listing;
}

void Plan::add_member(const Plan& member) {
  overview.add_member(member.overview);
  gpubuild = member.gpubuild;
  if (member.skip.empty()) append(nodes, member.nodes);
  std::stable_sort(nodes.begin(), nodes.end(),
                   [](const Node& a, const Node& b) { return a.phase < b.phase; });
}

Plan make_plan(const settings::Settings& settings, const builddir::Staleness& staleness) {
  Plan plan{report::overview_of(settings), settings.gpubuild, settings.skip};
  std::map<std::string, int> occurrences;
  for (Node& node : steps_in_order(std::make_shared<settings::Settings>(settings), staleness)) {
    const std::string& name = node.step->listing().name;
    node.id = {settings.membership.name, name, occurrences[name]++};
    if (!plan.nodes.empty()) node.after = {plan.nodes.back().id};
    plan.nodes.push_back(std::move(node));
  }
  return plan;
}

}  // namespace gpubuild::plan
