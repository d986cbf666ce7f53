#include "choices.hpp"

namespace gpubuild::settings {
namespace {

using gpu::Target;
using gpu::Targets;
using host::Backend;

std::string listed(const Targets& targets) {
  return join(gpu::target_names(targets), ";");
}

class Chooser {
public:
  explicit Chooser(Resolver& resolver)
      : m_resolver(resolver), m_scope(resolver.scope()), m_backend(resolver.backend()) {}

  Architectures choose() {
    const Setting& option = m_scope.get("core.architecture");
    const Setting& variable = m_scope.get("env.CUDAARCHS");
    const auto asked = parse_asked(
        m_backend == Backend::cuda && variable.is_given() && !option.is_given() ? variable
                                                                                : option);
    const auto filter = parse_asked(m_scope.get("core.ci_gfx"));
    const bool is_explicit = asked && asked->origin.strength >= Strength::environment;
    const bool fits =
        asked && (asked->request.targets.empty() || is_ours(asked->request.targets[0]));
    if (is_explicit && !fits) {
      throw usage_error(format("{} is not a target of the {} backend ({})",
                               asked->request.targets[0].name(), backend_name(m_backend),
                               m_scope.get("fact.backend").origin.text))
          .at(asked->origin.text);
    }
    if (m_backend == Backend::cpu || !m_scope.is_true("build.uses_architectures")) return {};

    // The user's own -D reaches CMake whatever is decided here.
    if (const Variable* definition =
            architecture_definition(m_resolver.user_arguments(), m_backend)) {
      m_result = {plain_list(definition->value), false, definition->origin};
      judge(true);
      return m_result;
    }
    const std::optional<Asked> request = fits ? asked : projects_own_list();
    if (request) expand(*request);
    const bool is_open = !request || request->request.all;
    const bool named_by_filter = filter && apply_filter(*filter, is_open) && is_open;
    judge(named_by_filter || (request && (request->request.detected || (is_explicit && !is_open))));
    if (request && request->request.all && !named_by_filter) add_newest_ptx();
    return m_result;
  }

private:
  bool is_ours(const Target& target) const { return host::backend_for(target.vendor) == m_backend; }
  const host::Toolchain& toolchain() { return m_resolver.host().toolchain(m_backend); }

  // Empty unless the text is nothing but targets of this backend.
  Targets plain_list(const std::string& text) const {
    try {
      const gpu::Request request = gpu::parse_request(text);
      gpu::check_combination(request.targets);
      return !request.targets.empty() && is_ours(request.targets[0]) && !request.detected
                 ? request.targets
                 : Targets();
    } catch (const Error&) {
      return {};
    }
  }

  bool a_file_sets_the_variable() const {
    for (const preset::Layer& layer : m_scope.preset().layers) {
      for (const preset::Assignment& variable : layer.rules.front().cmake) {
        if (variable.value.kind != preset::Expression::Kind::name &&
            contains(architecture_variables(m_backend), split_once(variable.name, ":").first)) {
          return true;
        }
      }
    }
    return false;
  }

  // Nothing if the project works its list out in ways that reading cannot follow.
  std::optional<Asked> projects_own_list() {
    const cmake::Project& project = m_resolver.project();
    const Words& lists =
        (m_backend == Backend::hip ? project.hip : project.cuda).architecture_lists;
    m_result.origin = {Strength::built_in, "the project's own list"};
    if (a_file_sets_the_variable()) return std::nullopt;
    if (lists.empty() || lists == Words{"native"})
      return Asked{{.detected = true}, {Strength::built_in, "auto"}};
    const Targets targets = lists.size() == 1 ? plain_list(lists[0]) : Targets();
    if (targets.empty()) return std::nullopt;
    return Asked{{.targets = targets}, m_result.origin};
  }

  void expand(const Asked& asked) {
    m_result = {asked.request.targets, false, asked.origin};
    if (asked.request.detected) add_detected();
    if (!asked.request.all) return;
    m_result.project_expands_all = m_scope.is_true("build.expands_all");
    if (m_result.project_expands_all) return;
    m_result.targets = gpu::all_targets(vendor_of(m_backend));
    std::erase_if(m_result.targets,
                  [&](const Target& target) { return !toolchain().can_build(target); });
  }

  void add_detected() {
    host::Host& host = m_resolver.host();
    const gpu::Vendor vendor = vendor_of(m_backend);
    if (host.gpus(vendor).gpus.empty()) host.distrust_remembered_gpus();
    const host::GpuSurvey& survey = host.gpus(vendor);
    m_resolver.notices().add(survey.notices);
    if (survey.gpus.empty()) return report_no_gpu();

    const bool has_card =
        find_where(survey.gpus, [](const host::Gpu& gpu) { return !gpu.integrated; });
    for (const host::Gpu& gpu : survey.gpus) {
      const std::string& processor = gpu.target.processor;
      if (gpu.integrated && has_card) {
        m_resolver.notices().note(
            format("leaving out the integrated GPU {0}; -a auto,{0} builds for it too", processor));
      } else if (vendor == gpu::Vendor::nvidia ||
                 !find_where(m_result.targets,
                             [&](const Target& t) { return t.processor == processor; })) {
        append_new(m_result.targets, gpu.target);
      }
    }
    m_result.origin.text = format("{} (found by {})", m_result.origin.text, survey.source);
  }

  // If nothing but the host spoke for this backend, the other vendor's probes failed as well.
  void report_no_gpu() {
    host::Host& host = m_resolver.host();
    std::vector<host::Attempt> attempts = host.gpus(vendor_of(m_backend)).attempts;
    const Backend other = m_backend == Backend::hip ? Backend::cuda : Backend::hip;
    if (host.has_surveyed(vendor_of(other)) && host.gpus(vendor_of(other)).gpus.empty()) {
      append(attempts, host.gpus(vendor_of(other)).attempts);
    }
    const Error error = host::no_gpu_error(attempts);
    const bool has_cpu = contains(m_scope.preset().backends, "cpu");
    m_resolver.report_no_architectures(host_error(
        error.what(), error.hint() + (has_cpu ? "; --backend cpu builds without one" : "")));
  }

  // With an open list, which is `all` or the project's to decide, the filter names the targets.
  bool apply_filter(const Asked& filter, bool is_open) {
    Targets wanted = filter.request.targets;
    std::erase_if(wanted, [&](const Target& target) { return !is_ours(target); });
    if (filter.request.all || (m_result.targets.empty() && !is_open)) return false;
    const Targets kept = is_open ? wanted : gpu::select_targets(m_result.targets, wanted);
    if (kept.empty()) {
      m_resolver.notices().warn(format("--ci_gfx ({}) has nothing in common with the architectures "
                                       "({}), so all of those are built",
                                       listed(filter.request.targets),
                                       join(m_result.names(), ";")));
      return false;
    }
    at_place(filter.origin.text, [&] { gpu::check_combination(kept); });
    m_result = {kept,
                false,
                {std::max(m_result.origin.strength, filter.origin.strength),
                 format("{} filtered by {}", m_result.origin.text, filter.origin.text)}};
    return true;
  }

  // A default list is trimmed to what the compiler can build; an explicit one is refused.
  void judge(bool is_explicit) {
    Targets buildable;
    Targets refused;
    for (const Target& target : m_result.targets)
      (toolchain().can_build(target) ? buildable : refused).push_back(target);
    if (refused.empty()) return;
    if (is_explicit || buildable.empty()) {
      Words told;
      for (const Target& target : refused) {
        if (!contains(told, target.processor))
          m_resolver.report_unbuildable(cannot_build_error(toolchain(), target));
        told.push_back(target.processor);
      }
      return;
    }
    m_resolver.notices().note(
        format("leaving out {} of the default architectures: {} cannot build {}", listed(refused),
               toolchain().describe(), refused.size() == 1 ? "it" : "them"));
    m_result.targets = buildable;
  }

  void add_newest_ptx() {
    if (m_backend != Backend::cuda || m_result.targets.empty()) return;
    Target newest = m_result.targets.back();
    newest.ptx = true;
    m_result.targets.push_back(newest);
  }

  Resolver& m_resolver;
  Scope& m_scope;
  Backend m_backend;
  Architectures m_result;
};

}  // namespace

std::optional<Asked> parse_asked(const Setting& setting) {
  // An empty -a is a mistake, but pipelines pass an empty filter when they have none.
  const bool is_filter = setting.value.is_list();
  if (!setting.value.is_true() && (is_filter || !setting.is_given())) return std::nullopt;
  return at_place(setting.origin.text, [&] {
    const gpu::Request request = gpu::parse_request(setting.value.text());
    if (!is_filter) gpu::check_combination(request.targets);
    return Asked{request, setting.origin};
  });
}

Architectures choose_architectures(Resolver& resolver) {
  return Chooser(resolver).choose();
}

}  // namespace gpubuild::settings
