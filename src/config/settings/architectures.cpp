// Which GPU architectures a build is for: those that were requested, or else the project's own or
// this machine's, narrowed by --ci_gfx and by what the toolchain can build.
#include "architecture_lists.hpp"
#include "gpubuild/model/project/patterns.hpp"

namespace gpubuild::settings {
namespace {

using gpu::Target;
using gpu::Targets;
using host::Backend;

constexpr std::string_view k_all_major = "all-major";

std::string listed(const Targets& targets) {
  return join(gpu::target_names(targets), ";");
}

// Whether the value is CMake's or the project's own name for a list. On the command line only known
// names count, or a typo would go unnoticed.
bool is_projects_word(const Setting& setting) {
  const std::string text = setting.value.text();
  if (text == k_all_major) return true;
  if (setting.origin.strength == Strength::command_line) return false;
  return !text.empty() && is_letter(text[0]) && nearest(text, gpu::known_spellings()).empty() &&
         std::all_of(text.begin(), text.end(),
                     [](char c) { return is_letter(c) || c == '-' || c == '_'; });
}

class ArchitectureChooser {
public:
  ArchitectureChooser(Scope& scope, host::Host& host, KnownProject& project,
                      const BackendChoice& backend, Notices& notices)
      : m_scope(scope),
        m_host(host),
        m_project(project),
        m_backend(backend.backend),
        m_backend_origin(backend.origin),
        m_notices(notices) {}

  ArchitectureChoice choose() {
    const std::optional<RequestedList> requested = requested_list();
    const std::optional<RequestedList> filter = parse_requested(m_scope.get("core.ci_gfx"));
    if (m_backend == Backend::cpu || !m_scope.is_true("build.uses_architectures")) return {};

    // The user's own -D reaches CMake whatever is decided here.
    const UserArguments arguments = read_user_arguments(m_scope);
    if (const Variable* definition = arguments.architecture_definition(m_backend)) {
      m_result = {.targets = plain_list(definition->value), .origin = definition->origin};
      refuse_unbuildable();
      apply_slice_of();
      return m_choice;
    }
    if (requested) {
      expand(*requested);
    } else {
      leave_open(filter.has_value());
    }
    const bool is_all = requested && requested->spec.all;
    const bool filter_may_name = is_all || m_result.targets.empty();
    const bool is_named_by_filter =
        filter && apply_filter(*filter, filter_may_name) && filter_may_name;
    const bool is_typed =
        requested && requested->origin.strength >= Strength::environment && !is_all;
    if (is_named_by_filter || is_typed || m_result.is_detected) {
      refuse_unbuildable();
    } else {
      drop_unbuildable();
    }
    if (is_all && !is_named_by_filter) add_newest_ptx();
    if (m_result.targets.empty()) take_buildable_part();
    apply_slice_of();
    return m_choice;
  }

private:
  bool is_ours(const Target& target) const { return host::backend_for(target.vendor) == m_backend; }
  const host::Toolchain& toolchain() { return m_host.toolchain(m_backend); }

  // The requested list; nothing if there is none, or only a default for the other vendor.
  std::optional<RequestedList> requested_list() {
    const Setting& option = m_scope.get("core.architecture");
    const Setting& variable = m_scope.variable("CUDAARCHS");
    const bool variable_counts =
        m_backend == Backend::cuda && variable.is_given() && !option.is_given();
    auto requested = parse_requested(variable_counts ? variable : option);
    if (!requested) return std::nullopt;
    const Targets& targets = requested->spec.targets;
    const bool fits = requested->word == k_all_major ? m_backend == Backend::cuda
                                                     : targets.empty() || is_ours(targets[0]);
    if (fits) return requested;
    if (requested->origin.strength < Strength::environment) return std::nullopt;
    throw usage_error(format("{} is not a target of the {} backend ({})",
                             targets.empty() ? requested->word : targets[0].name(),
                             backend_name(m_backend), m_backend_origin.text),
                      "one build is for one vendor; change the list or --backend")
        .at(requested->origin.text);
  }

  // The targets in the text; empty unless it is nothing but targets of this backend.
  Targets plain_list(const std::string& text) const {
    try {
      const gpu::TargetSpec spec = gpu::parse_target_spec(text);
      gpu::check_combination(spec.targets);
      return !spec.targets.empty() && is_ours(spec.targets[0]) && !spec.detected ? spec.targets
                                                                                 : Targets();
    } catch (const Error&) {
      return {};
    }
  }

  bool preset_sets_list_variable() const {
    for (const preset::Layer& layer : m_scope.preset().layers) {
      for (const preset::Assignment& variable : layer.rules.front().cmake) {
        if (variable.value.kind != preset::Expression::Kind::name &&
            contains(project::standard_variables(vendor_of(m_backend)),
                     split_once(variable.name, ":").first)) {
          return true;
        }
      }
    }
    return false;
  }

  // With no list requested, the project's default holds. If it has none, this machine's GPUs are
  // used, since the compiler would only guess.
  void leave_open(bool has_filter) {
    m_result.origin = {Strength::built_in, "the project's own list"};
    if (preset_sets_list_variable()) return;
    m_result.is_open = true;
    if (m_project.has_own_list(m_backend)) return;
    m_result.origin.text = "auto";
    m_result.fallback_is_requested = m_project.findings().must_be_told_list;
    if (add_detected() || has_filter) return;
    if (const auto list = list_in_environment(m_scope, vendor_of(m_backend))) {
      m_result.targets = list->spec.targets;
      m_result.origin = list->origin;
      m_notices.note(
          format("there is no GPU here, so the architectures are those of {}", list->origin.text));
      return;
    }
    m_choice.no_architectures = no_gpu_error(m_host, m_scope.preset(), {m_backend});
    m_choice.host_problem = m_choice.no_architectures;
  }

  void expand(const RequestedList& requested) {
    m_result = {requested.spec.targets, requested.word, requested.origin};
    if (requested.spec.detected && !add_detected())
      m_choice.no_architectures = no_gpu_error(m_host, m_scope.preset(), {m_backend});
    if (!requested.spec.all) return;
    if (m_scope.is_true("build.expands_all")) {
      m_result.word = "all";
      return;
    }
    m_result.targets = all_buildable();
  }

  Targets all_buildable() {
    Targets targets = gpu::all_targets(vendor_of(m_backend));
    std::erase_if(targets, [&](const Target& target) { return !toolchain().can_build(target); });
    return targets;
  }

  // Adds this machine's GPUs. Returns false if there is none.
  bool add_detected() {
    const gpu::Vendor vendor = vendor_of(m_backend);
    if (m_host.gpus(vendor).gpus.empty()) m_host.distrust_remembered_gpus();
    const host::GpuSurvey& survey = m_host.gpus(vendor);
    m_notices.add(survey.notices);
    if (survey.gpus.empty()) return false;
    const bool has_card =
        find_where(survey.gpus, [](const host::Gpu& gpu) { return !gpu.integrated; });
    for (const host::Gpu& gpu : survey.gpus) {
      const std::string& processor = gpu.target.processor;
      if (gpu.integrated && has_card) {
        m_notices.note(
            format("leaving out the integrated GPU {0}; -a auto,{0} builds for it too", processor));
        continue;
      }
      if (gpu.integrated) {
        m_notices.note(format(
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

  // Narrows the list by --ci_gfx, and returns whether it did. Where the list is `all` or the
  // project's to decide, the filter names the targets.
  bool apply_filter(const RequestedList& filter, bool names_targets) {
    Targets wanted = filter.spec.targets;
    std::erase_if(wanted, [&](const Target& target) { return !is_ours(target); });
    if (filter.spec.all) return false;
    const Targets kept = names_targets ? wanted : gpu::select_targets(m_result.targets, wanted);
    if (kept.empty()) {
      m_notices.warn(format("--ci_gfx ({}) has nothing in common with the architectures "
                            "({}), so all of those are built",
                            listed(filter.spec.targets), join(m_result.names(), ";")));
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
    if (const Targets refused = unbuildable(); !refused.empty()) {
      const std::string first = toolchain().describe();
      if (m_host.prefer_toolchain_for(m_backend, m_result.targets))
        m_notices.note(format("{} cannot build {}, so {} is used", first, listed(refused),
                              toolchain().describe()));
    }
    Words reported;
    for (const Target& target : unbuildable()) {
      if (!contains(reported, target.processor))
        m_choice.unbuildable.push_back(cannot_build_error(toolchain(), target));
      reported.push_back(target.processor);
    }
  }

  // Leaves out of a default list what the toolchain cannot build, unless that is all of it.
  void drop_unbuildable() {
    const Targets refused = unbuildable();
    if (refused.size() == m_result.targets.size()) return refuse_unbuildable();
    if (refused.empty()) return;
    m_notices.note(format("leaving out {} of the default architectures: {} cannot build {}",
                          listed(refused), toolchain().describe(),
                          refused.size() == 1 ? "it" : "them"));
    std::erase_if(m_result.targets,
                  [&](const Target& target) { return contains(refused, target); });
  }

  void take_buildable_part() {
    const Targets part = gpu::parse_target_names(m_project.findings().buildable);
    if (part.empty() || !is_ours(part[0])) return;
    m_result = {
        .targets = part,
        .origin = {Strength::built_in, "what the compiler can build of the project's list"}};
  }

  void apply_slice_of() {
    const Setting& option = m_scope.get("core.slice_of");
    const auto whole = parse_requested(option);
    if (!whole || m_choice.no_architectures) return;
    const auto refuse = [&](const std::string& text, const std::string& hint) {
      throw usage_error(text, hint).at(option.origin.text);
    };
    if (!whole->word.empty() || whole->spec.detected)
      refuse(format("'{}' is not the same list on every machine", option.value.text()),
             "name the GPUs of the whole build");
    if (m_result.targets.empty() || m_result.is_open)
      refuse("a slice needs a list of its own", "name its GPUs with -a");
    const Targets targets = whole->spec.all ? all_buildable() : whole->spec.targets;
    if (const Targets others = gpu::for_other_gpus(targets, m_result.targets); !others.empty()) {
      refuse(format("{} is not among the GPUs of the whole build, {}", listed(others),
                    listed(targets)),
             "add it to --slice-of, or leave that option out");
    }
    if (!gpu::for_other_gpus(m_result.targets, targets).empty()) m_result.slice_of = targets;
  }

  void add_newest_ptx() {
    if (m_backend != Backend::cuda || m_result.targets.empty()) return;
    Target newest = m_result.targets.back();
    newest.ptx = true;
    m_result.targets.push_back(newest);
  }

  Scope& m_scope;
  host::Host& m_host;
  KnownProject& m_project;
  Backend m_backend;
  const Origin& m_backend_origin;
  Notices& m_notices;
  ArchitectureChoice m_choice;
  Architectures& m_result = m_choice.architectures;
};

}  // namespace

std::optional<RequestedList> parse_requested(const Setting& setting) {
  // An empty -a is a mistake, but pipelines pass an empty filter when they have none.
  const bool is_filter = setting.value.is_list();
  if (!setting.value.is_true() && (is_filter || !setting.is_given())) return std::nullopt;
  try {
    const gpu::TargetSpec spec = gpu::parse_target_spec(setting.value.text());
    if (!is_filter) gpu::check_combination(spec.targets);
    return RequestedList{spec, setting.origin};
  } catch (const Error& error) {
    if (is_filter || !is_projects_word(setting)) throw error.at(setting.origin.text);
    return RequestedList{.origin = setting.origin, .word = setting.value.text()};
  }
}

std::optional<Backend> backend_of(const std::optional<RequestedList>& requested) {
  if (requested && requested->word == k_all_major) return Backend::cuda;
  if (!requested || requested->spec.targets.empty()) return std::nullopt;
  return host::backend_for(requested->spec.targets[0].vendor);
}

std::optional<RequestedList> list_in_environment(Scope& scope, gpu::Vendor vendor) {
  for (const std::string& name : project::patterns().of(vendor).environment) {
    auto list = parse_requested(scope.variable(name));
    if (backend_of(list) == host::backend_for(vendor)) return list;
  }
  return std::nullopt;
}

// If nothing but the host spoke for a backend, the other vendor's probes failed as well.
Error no_gpu_error(host::Host& host, const preset::Preset& preset, std::vector<Backend> backends) {
  for (const Backend other : {Backend::hip, Backend::cuda}) {
    if (host.has_surveyed(vendor_of(other)) && host.gpus(vendor_of(other)).gpus.empty())
      append_new(backends, other);
  }
  std::vector<host::FailedProbe> failed_probes;
  for (const Backend backend : backends)
    append(failed_probes, host.gpus(vendor_of(backend)).failed_probes);
  const Error error = host::no_gpu_error(failed_probes);
  const bool has_cpu = contains(preset.backends, "cpu");
  return host_error(error.what(),
                    error.hint() + (has_cpu ? "; --backend cpu builds without one" : ""));
}

ArchitectureChoice choose_architectures(Scope& scope, host::Host& host, KnownProject& project,
                                        const BackendChoice& backend, Notices& notices) {
  return ArchitectureChooser(scope, host, project, backend, notices).choose();
}

}  // namespace gpubuild::settings
