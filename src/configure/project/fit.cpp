// Projects do not agree on how their GPU code is turned on or told its targets, so this finds out.
// Each stage looks at the last configure's result, may propose a change of the findings, configures
// with it, and keeps it only if the new result shows that it worked:
//
//   1. Forget the adjustments whose entries the project no longer has.
//   2. If tests are wanted, turn on the project's switch for them. This comes first, because a
//      header-only library has GPU code nowhere else.
//   3. If a GPU is wanted and nothing is compiled for one, turn on the switch for that, and look
//      again for tests that depend on it.
//   4. Correct what was assumed from the project's text: its backend, its C++ compiler and its
//      default list.
//   5. If the code is compiled for other targets, or for the compiler's default, set the project's
//      own variable or switches.
//   6. Judge the result.
//
// A variable that the user or a preset has set is never changed. Custom commands and nested
// projects are not in the code model; what they make is checked in the binaries, after the build.
#include "gpubuild/configure/project/fit.hpp"

#include "gpubuild/configure/project/switches.hpp"
#include "gpubuild/model/gpu/spelling.hpp"
#include "gpubuild/model/gpu/target.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"
#include "gpubuild/model/project/patterns.hpp"
#include "remedies.hpp"

namespace gpubuild::project {
namespace {

using Kind = Adjustment::Kind;

constexpr gpu::Vendor k_vendors[] = {gpu::Vendor::nvidia, gpu::Vendor::amd};

bool builds_more(const ConfigureResult& after, const ConfigureResult& before) {
  return after.reply.targets.size() > before.reply.targets.size() ||
         after.source_count() > before.source_count() || after.tests > before.tests;
}

Error tie_error(const Switches& tied, std::string_view what) {
  return failure(
      format("{} fit equally as the project's switch for {}", join(names_of(tied), " and "), what),
      format("choose one, as in --cmake-darg {}={}", tied[0].name, tied[0].value));
}

class Fitter {
public:
  explicit Fitter(const Configurator& configurator) : m_configurator(configurator) {}

  Fitted run(const Findings& findings) {
    accept(configure(findings));
    forget_vanished_adjustments();
    m_now = recovered(m_now);
    throw_if_failed(m_now);
    if (request().requested.tests) reach_tests();
    if (request().backend_is_guess && !request().host_problem) correct_backend();
    if (m_now.result.has_gpu_backend()) {
      const Findings without_gpu_switch = m_now.findings;
      request().requested.gpu ? reach_gpu_code() : mention_gpu_switch();
      if (request().requested.tests && m_now.findings != without_gpu_switch) reach_tests();
      if (needs_hip_cxx(m_now.result)) accept(recovered(with_hip_cxx(m_now)));
      throw_if_failed(m_now);
      // The host's compiler may have got the project to configure only by leaving its GPU code out.
      if (m_failure_with_hip_cxx && request().requested.gpu &&
          !has_gpu_code(m_now.result.own_compiles()))
        throw_if_failed(*m_failure_with_hip_cxx);
      if (is_only_host_code(m_now.result)) {
        leave_cxx_to_host("calls HIP only from host code");
      } else if (may_keep_to_hip_language(m_now.result)) {
        leave_cxx_to_host("can use CMake's HIP language");
      }

      if (request().list_is_open) correct_own_list();
      drop_unbuildable();
      request().list_is_open ? fit_fallback() : fit_targets();
    }
    if (m_last_configured != m_now.findings) accept(configure(m_now.findings));
    throw_if_failed(m_now);
    throw_if_host_problem_matters();
    if (!m_now.result.has_gpu_backend()) return {m_now.findings, m_now.result, m_objection};
    add_objection(wrong_targets(m_now.result));
    add_objection(unbuildable_target(m_now.result));
    for (const std::string& text : pinned_files(m_now.result)) warn(text);
    const std::string other_list = other_list_that_runs(m_now.result);
    if (!other_list.empty() && !m_objection) note(other_list);
    return {m_now.findings,      m_now.result, m_objection, targets_of(m_now.result.own_compiles()),
            !other_list.empty(), m_doubt};
  }

private:
  struct State {
    Findings findings;
    ConfigureResult result;
  };

  const Request& request() const { return m_now.result.request; }
  void accept(State state) { m_now = std::move(state); }
  void note(const std::string& text) const { m_configurator.tell({Notice::Level::note, text}); }

  void warn(const std::string& text) {
    if (!contains(m_warnings, text))
      m_configurator.tell({Notice::Level::warning, m_warnings.emplace_back(text)});
  }

  void add_objection(const std::optional<Error>& error) {
    if (!m_objection) m_objection = error;
  }

  State configure(const Findings& findings) {
    m_last_configured = findings;
    return {findings, m_configurator.configure(findings)};
  }

  State configure_with(const State& base, const Adjustments& adjustments) {
    Findings findings = base.findings;
    Words settings;
    for (const Adjustment& adjustment : adjustments) {
      std::erase_if(findings.adjustments, [&](const Adjustment& known) {
        return known.name == adjustment.name && known.backend == adjustment.backend;
      });
      findings.adjustments.push_back(adjustment);
      settings.push_back(format("{}={}", adjustment.name,
                                value_for(adjustment, base.result.request.requested).value_or("")));
    }
    note(format("setting {}, {}", join(settings, " and "), adjustments[0].role()));
    return configure(findings);
  }

  void throw_if_failed(const State& state) const {
    const Request& request = state.result.request;
    if (!state.result.failure) return;
    if (const auto cause = refused_list(state.result)) throw Error(*cause);
    if (request.host_problem && failed_for_targets(state.result))
      throw Error(*request.host_problem);
    std::string message = state.result.failure->what();
    for (const Adjustment& adjustment : state.findings.adjustments) {
      if (const auto value = value_for(adjustment, request.requested);
          value && !request.fixed.contains(adjustment.name))
        message +=
            format("\n  gpubuild had set {}={}, {}", adjustment.name, *value, adjustment.role());
    }
    throw failure(message, state.result.failure->hint());
  }

  void forget_vanished_adjustments() {
    if (m_now.result.failure) return;
    Findings findings = m_now.findings;
    std::erase_if(findings.adjustments, [&](const Adjustment& adjustment) {
      const cmake::CacheEntry* entry = find_named(m_now.result.cache, adjustment.name);
      return value_for(adjustment, request().requested) && !adjustment.respells() &&
             (entry == nullptr || !entry->is_setting()) &&
             !contains(undeclared_variables(m_now.result), adjustment.name);
    });
    if (findings != m_now.findings) accept(configure(findings));
  }

  // Tries to get past a failed configure: a project may refuse to configure until it has a backend,
  // and targets that it can build.
  State recovered(State state) {
    if (!state.result.failure || !state.result.has_gpu_backend()) return state;
    if (const auto adjustment = demanded_switch(state.result))
      state = configure_with(state, {*adjustment});
    if (needs_hip_cxx(state.result)) state = with_hip_cxx(state);
    if (may_have_failed_for_cxx(state.result) && !state.findings.needs_host_cxx) {
      if (State next = with_hip_cxx(state); !next.result.failure) return next;
    }
    if (state.result.failure && state.result.request.cxx_may_be_hosts &&
        !failed_for_targets(state.result))
      state = with_host_cxx(state);
    if (!failed_for_targets(state.result)) return state;
    if (state.result.request.requested.targets.empty())
      return without_unbuildable(state, named_list(state.result));
    for (const Adjustments& adjustments : list_candidates(state.result, state.findings)) {
      State next = configure_with(state, adjustments);
      if (!failed_for_targets(next.result)) return next;
    }
    return state;
  }

  // The switches that are off and free to be set. The first that someone has turned off goes into
  // `conflict`.
  Switches free_switches(Switches switches, Fit fit, std::string& conflict) const {
    // Guards must all be on, so one that is on settles nothing. Other switches are alternatives.
    std::erase_if(switches, [&](const Switch& one) {
      return one.fit != fit || (fit == Fit::guard && one.is_on);
    });
    if (find_where(switches, [](const Switch& one) { return one.is_on; })) return {};
    std::erase_if(switches, [&](const Switch& one) {
      const std::string setter = lookup(request().fixed, one.name);
      if (!setter.empty() && conflict.empty()) {
        conflict = format("{} sets {}={}", setter, one.name,
                          find_named(m_now.result.cache, one.name)->value);
      }
      return !setter.empty();
    });
    return switches;
  }

  void reach_tests() {
    const Switches all = test_switches(m_now.result.cache, request().project);
    const bool has_tests = m_now.result.tests > 0;
    if (all.empty() || (has_tests && all[0].fit != Fit::exact)) return;
    std::string conflict;
    const Switches best = free_switches(all, all[0].fit, conflict);
    if (!conflict.empty()) return warn(format("the tests stay off, because {}", conflict));
    if (best.size() > 1 && !has_tests) add_objection(tie_error(best, "its tests"));
    if (best.size() != 1) return;
    State next = recovered(configure_with(m_now, {{Kind::tests, "", best[0].name, best[0].value}}));
    throw_if_failed(next);
    if (builds_more(next.result, m_now.result)) return accept(std::move(next));
    note(format("{} adds nothing to the build, so it is left as it was", best[0].name));
  }

  // The lines that lead to the library's GPU code: those that enable the language or, once the
  // toolkit is found, those that name GPU sources.
  std::vector<cmake::LanguageSite> library_sites(const cmake::Project& text) const {
    const gpu::Vendor vendor = m_now.result.vendor();
    const cmake::GpuUse& use = vendor == gpu::Vendor::amd ? text.hip : text.cuda;
    auto sites = uses_toolkit(m_now.result.cache, vendor) ? use.source_sites : use.sites;
    std::erase_if(sites, [](const cmake::LanguageSite& site) { return !is_in_library(site); });
    return sites;
  }

  void reach_gpu_code() {
    if (has_gpu_code(m_now.result.own_compiles())) return reach_library_code();
    const gpu::Vendor vendor = m_now.result.vendor();
    const cmake::Project text = cmake::read_project(request().source_dir, cmake::Depth::whole_tree);
    // A project may need both its vendor's switch and its general one, so these add up.
    State confirmed = m_now;
    std::string conflict;
    Words unconfirmed;
    for (const Fit fit : {Fit::exact, Fit::general, Fit::other_prefix, Fit::other_general,
                          Fit::described, Fit::guard}) {
      const bool is_own = fit <= Fit::general;
      const Switches all =
          gpu_switches(m_now.result.cache, request().project, vendor, library_sites(text));
      const bool own_is_on = !all.empty() && all[0].fit == Fit::exact && all[0].is_on;
      if (!conflict.empty()) break;
      // The project may only call the vendor's libraries, so a name alone is too weak a sign.
      if (!is_own && fit != Fit::guard && own_is_on && uses_toolkit(m_now.result.cache, vendor))
        continue;
      const Switches best = free_switches(all, fit, conflict);
      if (best.size() > 1 && fit != Fit::guard)
        add_objection(tie_error(best, language_of(vendor) + " code"));
      if (best.size() > 1) break;
      if (best.empty()) continue;
      State next = recovered(configure_with(
          m_now, {{Kind::gpu, request().requested.backend, best[0].name, best[0].value}}));
      throw_if_failed(next);
      if (has_gpu_code(next.result.own_compiles())) return accept(std::move(next));
      // The code may be a nested project's, or only call the vendor's libraries.
      const bool took_toolkit =
          uses_toolkit(next.result.cache, vendor) && !uses_toolkit(m_now.result.cache, vendor);
      if (is_own && (took_toolkit || (fit == Fit::exact && builds_more(next.result, m_now.result))))
        confirmed = next;
      if (is_own) accept(std::move(next));
      if (confirmed.findings != m_last_configured) unconfirmed.push_back(best[0].name);
    }
    accept(std::move(confirmed));
    if (!unconfirmed.empty()) {
      note(format("{} brought no {} code, and stays as it was", join(unconfirmed, " and "),
                  language_of(vendor)));
    }
    if (!conflict.empty() && request().gpu_is_only_default) {
      note(format("the project compiles no {} code, because {}", language_of(vendor), conflict));
    } else {
      add_objection(unreached_gpu_code(m_now.result, conflict, library_sites(text)));
      if (!m_objection) judge_unbuilt_code();
    }
  }

  void judge_unbuilt_code() {
    const auto sign = sign_of_unbuilt_code(m_now.result);
    if (!sign) return;
    if (request().gpu_is_only_default) return warn(sign->what());
    // The verdict waits for the binaries where CMake may not show all the code. It also does for a
    // project of headers alone, which are enough for some runs and cost nothing to build.
    (may_make_unseen_code(m_now.result) || m_now.result.source_count() == 0 ? m_doubt
                                                                            : m_objection) = sign;
  }

  // GPU code in the tests does not stand in for that of the library, whose switch may be off.
  void reach_library_code() {
    const auto has_library_code = [](const ConfigureResult& result) {
      const GpuCompiles compiles = result.own_compiles();
      return find_where(compiles, std::mem_fn(&GpuCompile::is_in_library)) != nullptr;
    };
    if (has_library_code(m_now.result)) return;
    const Switches all = gpu_switches(m_now.result.cache, request().project, m_now.result.vendor());
    if (all.empty() || all[0].fit > Fit::general) return;
    std::string conflict;
    const Switches best = free_switches(all, all[0].fit, conflict);
    if (best.size() != 1) return;
    State next = recovered(configure_with(
        m_now, {{Kind::gpu, request().requested.backend, best[0].name, best[0].value}}));
    throw_if_failed(next);
    if (has_library_code(next.result)) return accept(std::move(next));
    note(format("{} brought no {} code, and stays as it was", best[0].name,
                language_of(m_now.result.vendor())));
  }

  void mention_gpu_switch() const {
    const gpu::Vendor vendor = m_now.result.vendor();
    const Switches all = gpu_switches(m_now.result.cache, request().project, vendor);
    if (has_gpu_code(m_now.result.own_compiles()) || all.empty() || all[0].is_on ||
        request().fixed.contains(all[0].name)) {
      return;
    }
    note(format("the project's {} is off; with -a, gpubuild turns it on", all[0].name));
  }

  void correct_backend() {
    for (const gpu::Vendor vendor : k_vendors) {
      if (!has_gpu_code(compiles_for(m_now.result.compiles, vendor))) continue;
      Findings findings = m_now.findings;
      findings.backend = backend_name(host::backend_for(vendor));
      note(format("the project compiles {} code, so that is the backend", language_of(vendor)));
      accept(recovered(configure(findings)));
      return throw_if_failed(m_now);
    }
  }

  State with_hip_cxx(const State& state) {
    Findings findings = state.findings;
    findings.compiles_cxx_as_hip = true;
    note("the project may compile C++ files as HIP; configuring with the HIP compiler for those");
    return configure(findings);
  }

  // The HIP compiler may lack what the host's has, such as OpenMP.
  State with_host_cxx(const State& state) {
    Findings findings = state.findings;
    findings.needs_host_cxx = true;
    note("the project can use CMake's HIP language; trying with the host's compiler for its C++");
    State next = configure(findings);
    if (next.result.failure || needs_hip_cxx(next.result)) return state;
    m_failure_with_hip_cxx = state;
    return next;
  }

  // hipcc would compile each plain file for every GPU too, and define __HIP__ in it.
  void leave_cxx_to_host(std::string_view reason) {
    Findings findings = m_now.findings;
    findings.needs_host_cxx = true;
    note(format("the project {}; trying with the host's compiler for its C++", reason));
    State next = configure(findings);
    if (!next.result.failure && !needs_hip_cxx(next.result) &&
        next.result.source_count() == m_now.result.source_count() &&
        has_gpu_code(next.result.compiles) == has_gpu_code(m_now.result.compiles))
      accept(std::move(next));
  }

  void correct_own_list() {
    if (m_now.result.own_compiles().empty()) return;
    const bool has_own = shows_own_list(m_now.result);
    if (has_own == request().has_own_list) return;
    Findings findings = m_now.findings;
    findings.has_own_list = has_own;
    note(has_own ? "the project has its own default architectures; configuring with those"
                 : "the project has no default architectures; configuring with this machine's");
    accept(recovered(configure(findings)));
    throw_if_failed(m_now);
  }

  State without_unbuildable(const State& state, const gpu::Targets& list) {
    const host::Toolchain& toolchain = state.result.request.toolchain;
    gpu::Targets kept;
    gpu::Targets dropped;
    for (const gpu::Target& target : list)
      (toolchain.can_build(target) ? kept : dropped).push_back(target);
    if (kept.empty() || dropped.empty()) return state;
    Findings findings = state.findings;
    findings.buildable = gpu::target_names(kept);
    findings.has_own_list = true;
    note(format("{} cannot build {} of the project's architectures; trying without",
                toolchain.describe(), gpu::describe_targets(dropped)));
    return configure(findings);
  }

  void drop_unbuildable() {
    if (!request().requested.targets.empty() || !m_now.result.uses_known_compiler()) return;
    accept(without_unbuildable(m_now, targets_of(m_now.result.own_compiles())));
    throw_if_failed(m_now);
  }

  void fit_targets() {
    if (request().requested.targets.empty()) return;
    if (m_now.result.own_compiles().empty()) return offer_list_unseen();
    Words accepted;
    for (const Adjustments& adjustments : list_candidates(m_now.result, m_now.findings)) {
      const TargetCheck before = m_now.result.check();
      if (!before.fails) return;
      if (contains(accepted, adjustments[0].name)) continue;
      State next = configure_with(m_now, adjustments);
      const TargetCheck after = next.result.check();
      const bool is_nearest_product =
          adjustments[0].kind == Kind::processor && after.runs && !before.runs;
      if (!next.result.failure && has_gpu_code(next.result.own_compiles()) &&
          (after.wrong_files() < before.wrong_files() || is_nearest_product)) {
        accepted.push_back(adjustments[0].name);
        accept(std::move(next));
      } else {
        note(format("that did not select the requested architectures, so {} is left as it was",
                    adjustments[0].name));
      }
    }
  }

  // Fits the fallback targets. Nobody requested them, so a project that cannot be told them is
  // still built.
  void fit_fallback() {
    if (leaves_list_to_compiler(m_now.result) && !m_now.findings.must_be_told_list)
      accept(with_list_told(true));
    if (!m_now.findings.must_be_told_list || m_now.result.failure) return;
    fit_targets();
    if (request().requested.targets.empty() || !m_now.result.check().fails) return;
    warn(format("no way was found to tell the project to build for {}; it chooses for itself",
                gpu::describe_targets(request().fallback)));
    accept(with_list_told(false));
  }

  State with_list_told(bool is_told) {
    Findings findings = m_now.findings;
    findings.must_be_told_list = is_told;
    return configure(findings);
  }

  // Sets the project's list variable although the code model shows no GPU code: a generator or a
  // nested project may read it, and only the binaries will show that.
  void offer_list_unseen() {
    const auto variables =
        list_variables(m_now.result.cache, request().project, m_now.result.vendor());
    if (variables.empty() || variables[0].fit > Fit::other_prefix ||
        request().fixed.contains(variables[0].name) ||
        find_named(m_now.findings.adjustments, variables[0].name) != nullptr ||
        !may_make_unseen_code(m_now.result)) {
      return;
    }
    State next = configure_with(m_now, {{Kind::list, request().requested.backend, variables[0].name,
                                         variables[0].spellings[0]}});
    if (!next.result.failure) accept(std::move(next));
  }

  void throw_if_host_problem_matters() const {
    if (!request().host_problem) return;
    const ConfigureResult& result = m_now.result;
    for (const gpu::Vendor vendor : k_vendors) {
      const Switches switches = gpu_switches(result.cache, request().project, vendor);
      const bool has_switch =
          !result.has_gpu_backend() && !switches.empty() && switches[0].fit <= Fit::other_general;
      if (has_switch || !compiles_for(result.compiles, vendor).empty())
        throw Error(*request().host_problem);
    }
  }

  const Configurator& m_configurator;
  State m_now;
  std::optional<State> m_failure_with_hip_cxx;  // that the host's compiler has got round
  Findings m_last_configured;
  std::optional<Error> m_objection;
  std::optional<Error> m_doubt;
  Words m_warnings;
};

}  // namespace

Fitted fit_project(const Findings& findings, const Configurator& configurator) {
  return Fitter(configurator).run(findings);
}

}  // namespace gpubuild::project
