#include "gpubuild/configure/project/first_preset.hpp"

#include "gpubuild/base/json.hpp"
#include "gpubuild/config/preset/keys.hpp"
#include "gpubuild/configure/project/switches.hpp"
#include "gpubuild/model/gpu/spelling.hpp"
#include "gpubuild/model/host/toolchain.hpp"

namespace gpubuild::project {
namespace {

using Kind = Adjustment::Kind;
using Adjustments = std::vector<Adjustment>;

// With more options than this, a flag for each would bury what matters.
constexpr size_t k_most_flags = 6;

// A JSON string is a TOML string too.
std::string quoted(const std::string& text) {
  return json_line(text);
}

std::string key_of(const std::string& name) {
  return std::all_of(name.begin(), name.end(), is_name_character) ? name : quoted(name);
}

// A CMake value as a preset writes it: a boolean, or a template with its braces escaped.
std::string value_of(const std::string& value) {
  if (value == "ON" || value == "OFF") return value == "ON" ? "true" : "false";
  return quoted(replace_all(replace_all(value, "{", "{{"), "}", "}}"));
}

// The one best candidate, if it is good enough to be taken without a trial.
template <typename Candidate>
const Candidate* clear_choice(const std::vector<Candidate>& all, Fit fit) {
  const auto is_that = [&](const Candidate& one) { return one.fit == fit; };
  return std::count_if(all.begin(), all.end(), is_that) == 1 ? find_where(all, is_that) : nullptr;
}

bool has_adjustment(const Adjustments& adjustments, Kind kind, const std::string& backend) {
  return find_where(adjustments,
                    [&](const Adjustment& m) { return m.kind == kind && m.backend == backend; });
}

void add_likely_adjustments(const cmake::Cache& cache, const std::string& project,
                            Adjustments& adjustments) {
  for (const gpu::Vendor vendor : {gpu::Vendor::amd, gpu::Vendor::nvidia}) {
    const std::string backend = backend_name(host::backend_for(vendor));
    const Switches switches = gpu_switches(cache, project, vendor);
    const Switch* own = clear_choice(switches, Fit::exact);
    if (own != nullptr && !has_adjustment(adjustments, Kind::gpu, backend))
      adjustments.push_back({Kind::gpu, backend, own->name, own->value});
    const auto variables = list_variables(cache, project, vendor);
    const ListVariable* list = clear_choice(variables, Fit::exact);
    if (list != nullptr && !has_adjustment(adjustments, Kind::list, backend) &&
        gpu::is_target_list(find_named(cache, list->name)->value, vendor)) {
      adjustments.push_back({Kind::list, backend, list->name, list->spellings[0]});
    }
  }
  const Switches tests = test_switches(cache, project);
  const Switch* best = tests.empty() ? nullptr : clear_choice(tests, tests[0].fit);
  if (best != nullptr && !has_adjustment(adjustments, Kind::tests, ""))
    adjustments.push_back({Kind::tests, "", best->name, best->value});
}

std::string backends_line(const cmake::Project& project, const cmake::Cache& cache,
                          const Adjustments& adjustments) {
  Words names;
  for (const gpu::Vendor vendor : {gpu::Vendor::amd, gpu::Vendor::nvidia}) {
    const std::string backend = backend_name(host::backend_for(vendor));
    const Switches switches = gpu_switches(cache, project.name, vendor);
    const bool has_switch = !switches.empty() && switches[0].fit != Fit::general &&
                            switches[0].fit != Fit::other_general;
    if ((vendor == gpu::Vendor::amd ? project.hip : project.cuda).any() != cmake::Use::never ||
        has_switch || has_adjustment(adjustments, Kind::gpu, backend) ||
        uses_toolkit(cache, vendor)) {
      names.push_back(quoted(backend));
    }
  }
  // A list without the GPU would keep builds from finding what was not seen here.
  if (names.empty()) return {};
  if (std::max(project.hip.any(), project.cuda.any()) != cmake::Use::always)
    names.push_back(quoted("cpu"));
  return format("backends = [{}]\n", join(names, ", "));
}

std::string table_for(const Adjustment& adjustment) {
  const std::string name = key_of(adjustment.name);
  if (adjustment.kind == Kind::tests)
    return format("\n[options.clients]\ncmake = {{ {} = {} }}\n", name, value_of(adjustment.value));
  if (adjustment.kind == Kind::gpu) {
    return format("\n[[rules]]\nwhen = \"backend == '{}'\"\ncmake.{} = {}\n", adjustment.backend,
                  name, value_of(adjustment.value));
  }
  if (adjustment.kind == Kind::processor) return {};
  // The first two items of a list are enough to show its spelling.
  const size_t second_gap =
      adjustment.value.find_first_of(";, ", adjustment.value.find_first_of(";, ") + 1);
  const std::string list =
      format("spelled_like(architectures, '{}')", adjustment.value.substr(0, second_gap));
  return format("\n[[rules]]\nwhen = \"backend == '{0}' and {2}\"\ncmake.{1} = \"{{{2}}}\"\n",
                adjustment.backend, name, list);
}

// The flag changes the project's own default, so that stays in one place.
std::string flag_table(const cmake::ProjectOption& option, const std::string& project_name,
                       Words& taken) {
  const bool is_on = contains(Words{"on", "true", "yes", "1"}, lower(option.initial));
  const std::string whole = lower(option.name);
  const std::string prefix = lower(project_name) + "_";
  for (const std::string& base :
       {whole.starts_with(prefix) ? whole.substr(prefix.size()) : whole, whole, "with_" + whole}) {
    const std::string name = is_on ? "no_" + base : base;
    if (contains(taken, name) || name.size() < 2 || !is_letter(name[0])) continue;
    taken.push_back(name);
    return format("\n[options.{}]\nhelp = {}\ncmake = {{ {} = {} }}\n", replace_all(name, "_", "-"),
                  quoted(is_on ? "Turn off: " + option.help : option.help), option.name, !is_on);
  }
  return {};
}

std::string flag_tables(const cmake::Project& project, const preset::Preset& base, Words seen) {
  Words taken = names_of(base.options);
  append(taken, names_of(preset::k_facts));
  append(taken, {"env", "and", "or", "not", "in", "true", "false"});
  append(seen, {"BUILD_TESTING", "BUILD_SHARED_LIBS"});  // -c and -s
  Words tables;
  for (const cmake::ProjectOption& option : project.options) {
    if (contains(seen, option.name) || key_of(option.name) != option.name) continue;
    seen.push_back(option.name);
    tables.push_back(flag_table(option, project.name, taken));
  }
  if (tables.size() <= k_most_flags) return join(tables, "");
  return "\n# A flag of your own, for one of the project's options:\n#" +
         replace_all(trim(tables[0]), "\n", "\n# ").insert(0, " ") + "\n";
}

}  // namespace

std::string first_preset(const cmake::Project& project, const preset::Preset& base,
                         cmake::Cache cache, const Adjustments& confirmed) {
  // A configure that failed has not come to every option.
  for (const cmake::ProjectOption& option : project.options) {
    if (find_named(cache, option.name) == nullptr && key_of(option.name) == option.name)
      cache.push_back({{option.name, "BOOL", option.initial}, option.help});
  }
  const bool is_generic = base.name == preset::k_generic_preset;
  Adjustments adjustments = is_generic ? confirmed : Adjustments();
  if (is_generic) add_likely_adjustments(cache, project.name, adjustments);
  std::string text =
      format("# How gpubuild builds this project. `gpubuild explain` shows what each line does.\n"
             "format = 1\nextends = {}\nname = {}\n{}",
             quoted(base.name), quoted(project.name.empty() ? "project" : project.name),
             is_generic ? backends_line(project, cache, adjustments) : "");
  for (const Adjustment& adjustment : adjustments) text += table_for(adjustment);
  return text + flag_tables(project, base, names_of(adjustments));
}

}  // namespace gpubuild::project
