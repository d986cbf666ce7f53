// A name is split into words. The project's own prefix and the fillers are dropped, and what is
// left, its subject, must be made of nothing but the words that are looked for. So LIB_USE_CUDA
// fits, and LIB_CUDA_FAST_MATH does not.
#include "gpubuild/configure/project/switches.hpp"

#include "gpubuild/model/gpu/spelling.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"
#include "gpubuild/model/project/patterns.hpp"

namespace gpubuild::project {
namespace {

using cmake::CacheEntry;

Words joined(std::initializer_list<Words> lists) {
  Words all;
  for (const Words& list : lists) append(all, list);
  return all;
}

bool has_any(const Words& words, const Words& wanted) {
  return find_where(words, [&](const std::string& word) { return contains(wanted, word); });
}

bool has_only(const Words& words, const Words& allowed) {
  return !find_where(words, [&](const std::string& word) { return !contains(allowed, word); });
}

bool is_known_word(const std::string& word) {
  const Patterns& p = patterns();
  static const Words k_known =
      joined({p.fillers, p.negations, p.gpu, p.choice, p.clients, p.test_kinds, p.modifiers, p.list,
              p.cuda.names, p.hip.names});
  return contains(k_known, word);
}

// Whether the word abbreviates the name, as GMX does Gromacs.
bool is_abbreviation(std::string_view word, std::string_view name) {
  if (word.size() < 2 || name.empty() || word[0] != name[0]) return false;
  size_t matched = 0;
  for (const char c : name) matched += matched < word.size() && word[matched] == c ? 1 : 0;
  return matched == word.size();
}

// How many of the first words spell the project's name.
size_t own_prefix_length(const Words& words, const std::string& project) {
  const std::string name = join(words_of(project), "");
  std::string prefix;
  for (size_t count = 1; count < words.size(); ++count) {
    if ((prefix += words[count - 1]) == name) return count;
  }
  return words.size() > 1 && !is_known_word(words[0]) && is_abbreviation(words[0], name) ? 1 : 0;
}

struct Subject {
  Words words;
  bool has_other_prefix = false;
  bool is_negated = false;
};

Subject subject_of(std::string_view name, const std::string& project) {
  Subject subject{words_of(name)};
  Words& words = subject.words;
  const size_t own = own_prefix_length(words, project);
  subject.has_other_prefix = own == 0 && words.size() > 1 && !is_known_word(words[0]);
  words.erase(words.begin(),
              words.begin() + static_cast<ptrdiff_t>(subject.has_other_prefix ? 1 : own));
  subject.is_negated = has_any(words, patterns().negations);
  std::erase_if(words, [](const std::string& word) {
    return contains(patterns().fillers, word) || contains(patterns().negations, word);
  });
  return subject;
}

bool is_projects_setting(const CacheEntry& entry) {
  return entry.is_setting() && !entry.name.starts_with("CMAKE_") &&
         !entry.name.starts_with("CPACK_");
}

// A string that is used as an option counts.
bool is_boolean(const CacheEntry& entry) {
  return entry.type == "BOOL" || contains(Words{"on", "off", "true", "false"}, lower(entry.value));
}

Switch boolean_switch(const CacheEntry& entry, bool is_negated, Fit fit) {
  return {entry.name, is_negated ? "OFF" : "ON", fit, cmake::is_true(entry.value) != is_negated};
}

// Whether the help text says "Enable CUDA support" or the like, and nothing more.
bool is_described_as(const CacheEntry& entry, const std::string& project, const Words& names) {
  const Patterns& p = patterns();
  const Words words = words_of(entry.help);
  return has_any(words, names) &&
         has_only(words, joined({names, p.gpu, p.fillers, words_of(project)})) &&
         !has_any(words_of(entry.name), joined({p.clients, p.modifiers, p.negations}));
}

std::optional<Switch> as_boolean_gpu_switch(const CacheEntry& entry, const std::string& project,
                                            const Words& names) {
  const Subject subject = subject_of(entry.name, project);
  if (!subject.words.empty() && has_only(subject.words, joined({names, patterns().gpu}))) {
    Words certain = joined({names, patterns().gpu});
    std::erase_if(certain, [](const auto& word) { return contains(patterns().ambiguous, word); });
    if (!has_any(joined({subject.words, words_of(entry.help)}), certain))
      return boolean_switch(entry, subject.is_negated, Fit::described);
    const bool names_vendor = has_any(subject.words, names);
    const Fit own = names_vendor ? Fit::exact : Fit::general;
    const Fit other = names_vendor ? Fit::other_prefix : Fit::other_general;
    return boolean_switch(entry, subject.is_negated, subject.has_other_prefix ? other : own);
  }
  if (is_described_as(entry, project, names)) return boolean_switch(entry, false, Fit::described);
  return std::nullopt;
}

// This vendor's choice, spelled as the project does; empty if there is none.
std::string vendors_choice(const Words& choices, const Words& names) {
  for (const std::string& name : names) {
    if (const auto* choice = find_where(choices, [&](const auto& c) { return lower(c) == name; }))
      return *choice;
  }
  return {};
}

// The value with its vendor replaced, as LIB_BACKEND_HIP for LIB_BACKEND_CUDA. Empty unless it ends
// in a vendor's name.
std::string with_vendor(const std::string& value, const std::string& name) {
  const size_t start = value.find_last_of("_-") + 1;
  const std::string last = value.substr(start);
  if (start == 0 ||
      !contains(Words{patterns().cuda.names[0], patterns().hip.names[0]}, lower(last)))
    return {};
  return value.substr(0, start) + (last == lower(last) ? name : upper(name));
}

// The number that a help text such as "0 - OpenCL, 1 - CUDA" gives this vendor; else empty.
std::string numbered_choice(const CacheEntry& entry, const Words& names) {
  for (const std::string& item : parse_integer(entry.value) ? split(entry.help, ",;") : Words()) {
    const Words words = words_of(item);
    const auto name = std::find_first_of(words.begin(), words.end(), names.begin(), names.end());
    if (name != words.end() && name != words.begin() && parse_integer(name[-1])) return name[-1];
  }
  return {};
}

std::optional<Switch> as_choice_of_backend(const CacheEntry& entry, const std::string& project,
                                           const Words& names) {
  const Patterns& p = patterns();
  const Subject subject = subject_of(entry.name, project);
  const bool name_fits = has_only(subject.words, joined({p.gpu, p.choice}));
  // Without the STRINGS property, the help text lists the choices.
  const bool lists_choices = entry.choices.empty() && name_fits && !is_boolean(entry);
  std::string choice =
      vendors_choice(lists_choices ? split(entry.help, " ,;:|/()[]<>'\".") : entry.choices,
                     joined({names, p.gpu}));
  if (const std::string number = lists_choices ? numbered_choice(entry, names) : "";
      !number.empty())
    choice = number;
  if (const std::string like = with_vendor(entry.value, names[0]);
      choice.empty() && name_fits && (entry.choices.empty() || contains(entry.choices, like))) {
    choice = like;
  }
  if (choice.empty() || has_any(subject.words, p.clients)) return std::nullopt;
  // A help text may speak of the GPU without offering it as a value.
  const bool is_only_mentioned = lists_choices && contains(p.gpu, lower(choice));
  const Fit fit = !name_fits || is_only_mentioned ? Fit::described
                  : subject.has_other_prefix      ? Fit::other_prefix
                                                  : Fit::exact;
  return Switch{entry.name, choice, fit, contains(split(lower(entry.value), ";"), lower(choice))};
}

template <typename Candidate>
std::vector<Candidate> best_first(std::vector<Candidate> candidates) {
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Candidate& a, const Candidate& b) { return a.fit < b.fit; });
  return candidates;
}

// Beside X_ENABLE_HIP, X_ENABLE_ROCM is most often about the vendor's libraries.
void prefer_language(Switches& switches, const Words& names) {
  const auto is_vendors = [&](const std::string& word) { return contains(names, word); };
  for (Switch& one : switches) {
    Words twin = words_of(one.name);
    std::replace_if(twin.begin(), twin.end(), is_vendors, names[0]);
    const auto is_twin = [&](const Switch& other) { return words_of(other.name) == twin; };
    if (!is_twin(one) && find_where(switches, is_twin)) one.fit = std::max(one.fit, Fit::described);
  }
}

// The spelling of targets that the entry shows in its value, its choices or its help text.
Words shown_spellings(const CacheEntry& entry, gpu::Vendor vendor) {
  for (const std::string& text : joined({{entry.value}, entry.choices})) {
    if (gpu::is_target_list(text, vendor)) return {text};
  }
  for (const std::string& word : split(entry.help, " ()[]'\"=")) {
    const std::string_view example = trim(word, ".,:;");
    if (gpu::is_target_list(example, vendor)) return {std::string(example)};
  }
  return {};
}

// The target of a product such as "A100" or "Mi250".
std::optional<gpu::Target> target_of_product(const std::string& name) {
  const gpu::Processor* processor = find_where(gpu::table().processors, [&](const auto& one) {
    return contains(one.other_names, lower(name));
  });
  return processor != nullptr ? std::optional(gpu::parse_target_spec(name).targets[0])
                              : std::nullopt;
}

// The processor that the switch is for: ARCH_AMPERE86, SM_86, ARCH_AMD_GFX90A. Else empty.
std::string processor_of_switch(const CacheEntry& entry, gpu::Vendor vendor) {
  const Patterns& p = patterns();
  const Words words = words_of(entry.name);
  if (entry.type != "BOOL" || words.empty()) return {};
  const std::string& last = words.back();
  if (vendor == gpu::Vendor::amd) return gpu::is_target_list(last, vendor) ? last : "";
  const size_t digits = std::min(last.find_first_of("0123456789"), last.size());
  const std::string number = last.substr(digits);
  const std::string label =
      digits == 0 && words.size() > 1 ? words[words.size() - 2] : last.substr(0, digits);
  const bool is_about_gpus = find_named(gpu::table().generations, label) != nullptr ||
                             contains(joined({p.list, p.gpu, p.cuda.names}), label);
  return is_about_gpus && gpu::is_target_list(number, vendor) ? number : "";
}

}  // namespace

Switches gpu_switches(const cmake::Cache& cache, const std::string& project, gpu::Vendor vendor,
                      const std::vector<cmake::LanguageSite>& sites) {
  const Words& names = patterns().of(vendor).names;
  Switches found;
  for (const CacheEntry& entry : cache) {
    if (!is_projects_setting(entry)) continue;
    auto candidate =
        entry.type == "STRING" ? as_choice_of_backend(entry, project, names) : std::nullopt;
    if (!candidate && is_boolean(entry)) candidate = as_boolean_gpu_switch(entry, project, names);
    const auto is_guarded = [&](const cmake::LanguageSite& site) {
      return contains(site.guards, entry.name) && is_in_library(site);
    };
    if (!candidate && entry.type == "BOOL" && find_where(sites, is_guarded))
      candidate = boolean_switch(entry, false, Fit::guard);
    if (candidate) found.push_back(*candidate);
  }
  prefer_language(found, names);
  return best_first(found);
}

Switches test_switches(const cmake::Cache& cache, const std::string& project) {
  const Patterns& p = patterns();
  Switches found;
  for (const CacheEntry& entry : cache) {
    if (!is_projects_setting(entry) || !is_boolean(entry) || entry.name == "BUILD_TESTING")
      continue;
    const Subject subject = subject_of(entry.name, project);
    const bool is_exact = !subject.words.empty() && has_only(subject.words, p.tests);
    const bool is_general = has_any(subject.words, p.clients) &&
                            has_only(subject.words, joined({p.tests, p.test_kinds})) &&
                            !contains(p.test_kinds, words_of(entry.name).back());
    // Another prefix is a bundled dependency's, whose tests nobody asked for.
    const bool is_bundled = subject.has_other_prefix || lower(entry.name).starts_with("gtest_");
    if ((is_exact || is_general) && !is_bundled)
      found.push_back(
          boolean_switch(entry, subject.is_negated, is_exact ? Fit::exact : Fit::general));
  }
  return best_first(found);
}

Switches client_switches(const cmake::Cache& cache, const std::string& project) {
  Switches found;
  for (const CacheEntry& entry : cache) {
    if (!is_projects_setting(entry) || !is_boolean(entry) || entry.name == "BUILD_TESTING")
      continue;
    const Subject subject = subject_of(entry.name, project);
    if (!subject.has_other_prefix && has_any(subject.words, patterns().programs) &&
        has_only(subject.words, patterns().clients))
      found.push_back(boolean_switch(entry, subject.is_negated, Fit::exact));
  }
  return found;
}

std::vector<ListVariable> list_variables(const cmake::Cache& cache, const std::string& project,
                                         gpu::Vendor vendor) {
  const Patterns& p = patterns();
  const Words about_gpus = joined({p.of(vendor).names, p.gpu});
  const Words& others_names = p.of(other_vendor(vendor)).names;
  std::vector<ListVariable> found;
  for (const CacheEntry& entry : cache) {
    if (const std::string own = lookup(p.of(vendor).module_variables, entry.name); !own.empty()) {
      if (entry.value.empty()) found.push_back({entry.name, {own}, Fit::guard});
      continue;
    }
    const Words words = words_of(entry.name);
    if (!is_projects_setting(entry) || entry.type != "STRING" || has_any(words, others_names) ||
        has_any(words, p.clients) || contains(cmake::k_hip_architecture_variables, entry.name) ||
        contains(p.of(vendor).package_results, entry.name)) {
      continue;
    }
    const Subject subject = subject_of(entry.name, project);
    const Words shown = shown_spellings(entry, vendor);
    const bool is_list = has_any(subject.words, joined({p.list, {"gpus"}}));
    const bool says_no_more = has_only(subject.words, joined({p.list, p.list_fillers, about_gpus}));
    const bool holds_targets = gpu::is_target_list(entry.value, vendor);
    const bool is_word_size = contains(Words{"32", "64"}, entry.value);
    if (is_word_size && !has_any(words, about_gpus)) continue;
    Fit fit = Fit::described;
    if (is_list && says_no_more && (has_any(words, about_gpus) || !shown.empty())) {
      // A name such as X_ARCHS_ENABLED is most often derived from X_ARCHS.
      fit = subject.has_other_prefix            ? Fit::other_prefix
            : contains(p.fillers, words.back()) ? Fit::general
                                                : Fit::exact;
    } else if (!holds_targets || !(is_list || has_any(joined({words, words_of(entry.help)}),
                                                      joined({about_gpus, p.list})))) {
      continue;
    }
    Words spellings = shown.empty() ? p.of(vendor).spellings : shown;
    if (vendor == gpu::Vendor::amd) spellings.push_back(spellings[0] + ":");
    found.push_back({entry.name, spellings, fit});
  }
  return best_first(found);
}

Switches processor_switches(const cmake::Cache& cache, const gpu::Targets& targets) {
  Switches changes;
  Words served;
  for (const CacheEntry& entry : targets.empty() ? cmake::Cache() : cache) {
    const std::string processor = processor_of_switch(entry, targets[0].vendor);
    const auto is_for_it = [&](const gpu::Target& target) {
      return processor == target.processor ||
             (target.vendor == gpu::Vendor::nvidia &&
              processor == target.processor + join(target.features, ""));
    };
    if (const gpu::Target* target = find_where(targets, is_for_it)) {
      if (!contains(served, target->processor)) changes.push_back({entry.name, "ON"});
      served.push_back(target->processor);
    } else if (!processor.empty() && cmake::is_true(entry.value)) {
      changes.push_back({entry.name, "OFF"});
    }
  }
  const auto is_unserved = [&](const gpu::Target& t) { return !contains(served, t.processor); };
  return find_where(targets, is_unserved) ? Switches() : changes;
}

const CacheEntry* product_variable(const cmake::Cache& cache, gpu::Vendor vendor) {
  const auto is_product = [&](const std::string& choice) {
    const auto target = target_of_product(choice);
    return target && target->vendor == vendor;
  };
  return find_where(cache, [&](const CacheEntry& entry) {
    return std::count_if(entry.choices.begin(), entry.choices.end(), is_product) > 1;
  });
}

std::string product_for(const CacheEntry& variable, const gpu::Targets& targets) {
  std::string found;
  for (const std::string& choice : variable.choices) {
    const auto target = target_of_product(choice);
    if (!target || !gpu::not_running(targets, {*target}).empty()) continue;
    found = choice;
    if (gpu::lacking(targets, {*target}).empty()) break;
  }
  return found;
}

bool is_in_library(const cmake::LanguageSite& site) {
  return !has_any(words_of(join(site.guards, " ")), patterns().clients) &&
         !has_any(site.guards, {"FALSE", "OFF", "0"});
}

bool uses_toolkit(const cmake::Cache& cache, gpu::Vendor vendor) {
  return find_where(cache, [&](const CacheEntry& entry) {
    return contains(patterns().of(vendor).toolkit_entries, entry.name) &&
           entry.type != "UNINITIALIZED" && !entry.value.ends_with("NOTFOUND");
  });
}

}  // namespace gpubuild::project
