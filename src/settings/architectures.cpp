#include "choices.hpp"
#include "gpubuild/gpu/coverage.hpp"
#include "gpubuild/project/patterns.hpp"

namespace gpubuild::settings {
namespace {

using gpu::Target;
using gpu::Targets;
using host::Backend;

constexpr std::string_view k_cmake_word = "all-major";

std::string listed(const Targets& targets) {
  return join(gpu::target_names(targets), ";");
}

// What was typed must be something that gpubuild knows, or a slip would go unnoticed.
bool is_projects_word(const Setting& setting) {
  const std::string text = setting.value.text();
  if (text == k_cmake_word) return true;
  if (setting.origin.strength == Strength::command_line) return false;
  return !text.empty() && is_letter(text[0]) && nearest(text, gpu::known_spellings()).empty() &&
         std::all_of(text.begin(), text.end(),
                     [](char c) { return is_letter(c) || c == '-' || c == '_'; });
}

class Chooser {
public:
  explicit Chooser(Resolver& resolver)
      : m_resolver(resolver), m_scope(resolver.scope()), m_backend(resolver.backend()) {}

  Architectures choose() {
    const std::optional<Asked> asked = asked_list();
    const std::optional<Asked> filter = parse_asked(m_scope.get("core.ci_gfx"));
    if (m_backend == Backend::cpu || !m_scope.is_true("build.uses_architectures")) return {};

    // The user's own -D reaches CMake whatever is decided here.
    if (const Variable* definition =
            architecture_definition(m_resolver.user_arguments(), m_backend)) {
      m_result = {.targets = plain_list(definition->value), .origin = definition->origin};
      refuse_unbuildable();
      return m_result;
    }
    if (asked) {
      expand(*asked);
    } else {
      leave_open(filter.has_value());
    }
    const bool is_all = asked && asked->request.all;
    const bool filter_may_name = is_all || m_result.targets.empty();
    const bool is_named_by_filter =
        filter && apply_filter(*filter, filter_may_name) && filter_may_name;
    const bool is_typed = asked && asked->origin.strength >= Strength::environment && !is_all;
    if (is_named_by_filter || is_typed || m_result.is_detected) {
      refuse_unbuildable();
    } else {
      drop_unbuildable();
    }
    if (is_all && !is_named_by_filter) add_newest_ptx();
    if (m_result.targets.empty()) take_buildable_part();
    return m_result;
  }

private:
  bool is_ours(const Target& target) const { return host::backend_for(target.vendor) == m_backend; }
  const host::Toolchain& toolchain() { return m_resolver.host().toolchain(m_backend); }

  // Nothing if there is none, or only a default for the other vendor.
  std::optional<Asked> asked_list() {
    const Setting& option = m_scope.get("core.architecture");
    const Setting& variable = m_scope.get("env.CUDAARCHS");
    const bool variable_counts =
        m_backend == Backend::cuda && variable.is_given() && !option.is_given();
    auto asked = parse_asked(variable_counts ? variable : option);
    if (!asked) return std::nullopt;
    const Targets& targets = asked->request.targets;
    const bool fits = asked->word == k_cmake_word ? m_backend == Backend::cuda
                                                  : targets.empty() || is_ours(targets[0]);
    if (fits) return asked;
    if (asked->origin.strength < Strength::environment) return std::nullopt;
    throw usage_error(format("{} is not a target of the {} backend ({})",
                             targets.empty() ? asked->word : targets[0].name(),
                             backend_name(m_backend), m_scope.get("fact.backend").origin.text))
        .at(asked->origin.text);
  }

  // Empty unless the text is nothing but targets of this backend.
  Targets plain_list(const std::string& text) const {
    try {
      const gpu::TargetSpec request = gpu::parse_target_spec(text);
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

  // The project's own default holds. Without one, a compiler would guess, so this machine's GPUs
  // do.
  void leave_open(bool has_filter) {
    m_result.origin = {Strength::built_in, "the project's own list"};
    if (a_file_sets_the_variable()) return;
    m_result.is_open = true;
    if (project_has_own_list(m_resolver)) return;
    m_result.origin.text = "auto";
    if (add_detected() || has_filter) return;
    if (const auto list = list_in_environment(m_resolver, vendor_of(m_backend))) {
      m_result.targets = list->request.targets;
      m_result.origin = list->origin;
      m_resolver.notices().note(
          format("there is no GPU here, so the architectures are those of {}", list->origin.text));
      return;
    }
    const Error problem = no_gpu_error(m_resolver, {m_backend});
    m_resolver.report_no_architectures(problem);
    m_resolver.report_if_gpu_code(problem);
  }

  void expand(const Asked& asked) {
    m_result = {asked.request.targets, asked.word, asked.origin};
    if (asked.request.detected && !add_detected())
      m_resolver.report_no_architectures(no_gpu_error(m_resolver, {m_backend}));
    if (!asked.request.all) return;
    if (m_scope.is_true("build.expands_all")) {
      m_result.word = "all";
      return;
    }
    m_result.targets = gpu::all_targets(vendor_of(m_backend));
    std::erase_if(m_result.targets,
                  [&](const Target& target) { return !toolchain().can_build(target); });
  }

  // False if there is no GPU.
  bool add_detected() {
    host::Host& host = m_resolver.host();
    const gpu::Vendor vendor = vendor_of(m_backend);
    if (host.gpus(vendor).gpus.empty()) host.distrust_remembered_gpus();
    const host::GpuSurvey& survey = host.gpus(vendor);
    m_resolver.notices().add(survey.notices);
    if (survey.gpus.empty()) return false;
    const bool has_card =
        find_where(survey.gpus, [](const host::Gpu& gpu) { return !gpu.integrated; });
    for (const host::Gpu& gpu : survey.gpus) {
      const std::string& processor = gpu.target.processor;
      if (gpu.integrated && has_card) {
        m_resolver.notices().note(
            format("leaving out the integrated GPU {0}; -a auto,{0} builds for it too", processor));
        continue;
      }
      if (gpu.integrated) {
        m_resolver.notices().note(format(
            "the only GPU found is the integrated {}; for a card, name it with -a", processor));
      }
      const auto is_same = [&](const Target& named) { return named.processor == processor; };
      if (vendor == gpu::Vendor::nvidia || !find_where(m_result.targets, is_same))
        append_new(m_result.targets, gpu.target);
    }
    m_result.origin.text = format("{} (found by {})", m_result.origin.text, survey.source);
    m_result.is_detected = true;
    return true;
  }

  // Where the list is `all` or the project's to decide, the filter names the targets.
  bool apply_filter(const Asked& filter, bool names_targets) {
    Targets wanted = filter.request.targets;
    std::erase_if(wanted, [&](const Target& target) { return !is_ours(target); });
    if (filter.request.all) return false;
    const Targets kept = names_targets ? wanted : gpu::select_targets(m_result.targets, wanted);
    if (kept.empty()) {
      m_resolver.notices().warn(format("--ci_gfx ({}) has nothing in common with the architectures "
                                       "({}), so all of those are built",
                                       listed(filter.request.targets),
                                       join(m_result.names(), ";")));
      return false;
    }
    at_place(filter.origin.text, [&] { gpu::check_combination(kept); });
    m_result = {.targets = kept,
                .origin = {std::max(m_result.origin.strength, filter.origin.strength),
                           format("{} filtered by {}", m_result.origin.text, filter.origin.text)},
                .is_detected = m_result.is_detected};
    return true;
  }

  Targets unbuildable() {
    Targets refused = m_result.targets;
    std::erase_if(refused, [&](const Target& target) { return toolchain().can_build(target); });
    return refused;
  }

  void refuse_unbuildable() {
    Words told;
    for (const Target& target : unbuildable()) {
      if (!contains(told, target.processor))
        m_resolver.report_unbuildable(cannot_build_error(toolchain(), target));
      told.push_back(target.processor);
    }
  }

  // For a default list.
  void drop_unbuildable() {
    const Targets refused = unbuildable();
    if (refused.size() == m_result.targets.size()) return refuse_unbuildable();
    if (refused.empty()) return;
    m_resolver.notices().note(
        format("leaving out {} of the default architectures: {} cannot build {}", listed(refused),
               toolchain().describe(), refused.size() == 1 ? "it" : "them"));
    std::erase_if(m_result.targets,
                  [&](const Target& target) { return contains(refused, target); });
  }

  void take_buildable_part() {
    const Targets part = gpu::parse_target_names(m_resolver.findings().buildable);
    if (part.empty() || !is_ours(part[0])) return;
    m_result = {
        .targets = part,
        .origin = {Strength::built_in, "what the compiler can build of the project's list"}};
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
  try {
    const gpu::TargetSpec request = gpu::parse_target_spec(setting.value.text());
    if (!is_filter) gpu::check_combination(request.targets);
    return Asked{request, setting.origin};
  } catch (const Error& error) {
    if (is_filter || !is_projects_word(setting)) throw error.at(setting.origin.text);
    return Asked{.origin = setting.origin, .word = setting.value.text()};
  }
}

std::optional<Backend> backend_of(const std::optional<Asked>& asked) {
  if (asked && asked->word == k_cmake_word) return Backend::cuda;
  if (!asked || asked->request.targets.empty()) return std::nullopt;
  return host::backend_for(asked->request.targets[0].vendor);
}

std::optional<Asked> list_in_environment(Resolver& resolver, gpu::Vendor vendor) {
  for (const std::string& name : project::patterns().of(vendor).environment) {
    auto list = parse_asked(resolver.scope().get("env." + name));
    if (backend_of(list) == host::backend_for(vendor)) return list;
  }
  return std::nullopt;
}

bool project_has_own_list(Resolver& resolver) {
  if (const auto known = resolver.findings().has_own_list) return *known;
  const cmake::Project& text = resolver.project();
  return (resolver.backend() == Backend::hip ? text.hip : text.cuda).has_own_list;
}

// If nothing but the host spoke for a backend, the other vendor's probes failed as well.
Error no_gpu_error(Resolver& resolver, std::vector<Backend> backends) {
  host::Host& host = resolver.host();
  for (const Backend other : {Backend::hip, Backend::cuda}) {
    if (host.has_surveyed(vendor_of(other)) && host.gpus(vendor_of(other)).gpus.empty())
      append_new(backends, other);
  }
  std::vector<host::FailedProbe> failed_probes;
  for (const Backend backend : backends)
    append(failed_probes, host.gpus(vendor_of(backend)).failed_probes);
  const Error error = host::no_gpu_error(failed_probes);
  const bool has_cpu = contains(resolver.scope().preset().backends, "cpu");
  return host_error(error.what(),
                    error.hint() + (has_cpu ? "; --backend cpu builds without one" : ""));
}

Architectures choose_architectures(Resolver& resolver) {
  return Chooser(resolver).choose();
}

}  // namespace gpubuild::settings
