#include "gpubuild/driver/stack/stack.hpp"

#include "copies.hpp"
#include "gpubuild/builddir/install.hpp"
#include "gpubuild/model/cmake/install_script.hpp"

namespace gpubuild::stack {
namespace {

using Evidence = Need::Evidence;
using Lookups = std::vector<cmake::Lookup>;

// Before the name of a library, where it stands among those of packages.
const std::string k_library_mark = "lib:";

const std::string& name_of(const Invocation& member) {
  return member.membership.name;
}

Words packages_in(const Path& prefix) {
  Words names;
  for (const Path& file : cmake::package_files(prefix)) append_new(names, cmake::package_of(file));
  return names;
}

bool is_third_party(const Path& folder) {
  const std::string name = lower(folder.generic_string());
  return has_text(name, "party/") || has_text(name, "/extern") || has_text(name, "/vendor") ||
         has_text(name, "deps/");
}

// The packages and libraries that a member installs, but not those that it has fetched or bundles,
// such as GoogleTest's.
Words installed_names(const Path& build_dir, const Lookups& lookups) {
  const auto is_bundled = [&](const std::string& name) {
    return find_where(lookups, [&](const cmake::Lookup& lookup) {
      return lookup.kind == cmake::Lookup::Kind::subproject && lookup.name == name &&
             (is_within(lookup.found, build_dir) || is_third_party(lookup.found));
    });
  };
  Words names;
  for (const auto& [file, source] : cmake::read_install_rules(build_dir).sources) {
    const std::string package = cmake::package_of(file);
    const std::string library = cmake::library_of(file);
    // find_package does not look among the headers.
    if (!package.empty() && !is_bundled(package) && !contains(file, "include"))
      append_new(names, package);
    if (!library.empty() && !is_bundled(library) && is_within(source, build_dir) &&
        !is_third_party("/" / source.lexically_relative(build_dir))) {
      append_new(names, k_library_mark + library);
    }
  }
  return names;
}

// A member that builds only a part of itself has no stage for others to build against.
bool builds_only_part(const Invocation& member) {
  return member.has("configure_only") || member.has("file") || member.has("target");
}

}  // namespace

Stack::Stack(const Invocation& top, settings::Purpose purpose)
    : m_top(top), m_purpose(purpose), m_projects{&top} {
  if (top.members.empty()) return;
  m_stack_dir = real_path(settings::Resolver(top, purpose, {}).scope().text("core.build_dir"));
  for (const Invocation& member : top.members) {
    try {
      add_member(member);
    } catch (const Error& error) {
      throw in_member(member, error);
    }
  }
  index_providers();
  arrange();
}

void Stack::add_member(const Invocation& invocation) {
  const size_t index = m_members.size();
  Member& member = m_members.emplace_back(Member{invocation});
  if (m_top.is_workspace || index > 0) {
    member.invocation.given[preset::Key("core.build_dir").text()] = {
        (m_stack_dir / name_of(invocation)).generic_string(),
        {preset::Strength::built_in, "the member's name"}};
  }
  settings::Resolver resolver(member.invocation, m_purpose, {});
  member.build_dir = resolver.build_dir();
  for (const std::string& name : invocation.membership.needs)
    m_searches.push_back(
        {index, name, Evidence::certain, m_top.is_workspace ? "the workspace says so" : "--with"});
  for (const std::string& name : resolver.scope().list("build.needs"))
    m_searches.push_back({index, lower(name), Evidence::certain, "its preset says so"});

  const auto state = builddir::read_state(member.build_dir);
  if (const auto& last = state->member; last && !invocation.has("fresh")) {
    member.provides = last->provides;
    member.given = last->given;
    for (const std::string& name : last->looks_for)
      m_searches.push_back({index, name, Evidence::remembered, "its last configure looked for it"});
    if (last->is_whole) return;
  }
  member.provides = resolver.project().exported;
  for (const cmake::Sought& sought : resolver.project().sought) {
    m_searches.push_back({index, (sought.is_library ? k_library_mark : "") + sought.name,
                          sought.is_certain ? Evidence::certain : Evidence::hinted, sought.place});
  }
}

void Stack::index_providers() {
  m_named.clear();
  m_providers.clear();
  for (size_t index = 0; index < m_members.size(); ++index) {
    m_named[name_of(m_members[index].invocation)] = index;
    for (const std::string& package : m_members[index].provides) m_providers[package].insert(index);
  }
}

// The member of that name; else the only one that installs the package or the library.
std::optional<size_t> Stack::provider_of(const std::string& package, size_t user) const {
  const std::string plain =
      package.substr(package.starts_with(k_library_mark) ? k_library_mark.size() : 0);
  std::set<size_t> providers;
  if (const auto named = m_named.find(plain); named != m_named.end())
    return named->second != user ? std::optional(named->second) : std::nullopt;
  for (const std::string& name : {package, plain}) {
    if (const auto found = m_providers.find(name); found != m_providers.end())
      providers.insert(found->second.begin(), found->second.end());
  }
  const bool is_clear = providers.size() == 1 && !providers.contains(user);
  return is_clear ? std::optional(*providers.begin()) : std::nullopt;
}

Order Stack::order(const std::function<bool(const Search&)>& counts) const {
  Words names;
  std::set<size_t> selected;
  for (const Invocation& member : m_top.members) {
    if (member.membership.is_selected) selected.insert(names.size());
    names.push_back(name_of(member));
  }
  std::vector<Need> needs;
  for (const Search& search : m_searches) {
    if (const auto provider = provider_of(search.package, search.member);
        provider && (!counts || counts(search)))
      needs.push_back({search.member, *provider, search.evidence, search.reason});
  }
  return find_order(names, needs, selected);
}

void Stack::arrange() {
  m_order = order();
  m_projects.clear();
  for (const size_t index : m_order.members) {
    link(index);
    m_projects.push_back(&m_members[index].invocation);
  }
}

// Tells a member its needs and the stages to build against. A stage that it was given and has not
// used stays on its list, so that CMake need not run again.
void Stack::link(size_t index) {
  Member& member = m_members[index];
  options::Membership& membership = member.invocation.membership;
  membership = {.name = membership.name,
                .is_selected = membership.is_selected,
                .is_in_workspace = m_top.is_workspace,
                .stack_dir = m_stack_dir};
  for (size_t at = 0; at < m_members.size(); ++at) {
    const Member& other = m_members[at];
    const bool is_need = m_order.needs[index].contains(at);
    const bool is_user = m_order.needs[at].contains(index);
    const bool is_given =
        is_need || (contains(member.given, name_of(other.invocation)) && !is_user);
    if (is_need) membership.needs.push_back(name_of(other.invocation));
    if (is_given) membership.prefixes.push_back(builddir::stage_of(other.build_dir));
    if (is_user && contains(m_order.members, at)) membership.is_needed = true;
    Words packages = other.provides;
    append_new(packages, name_of(other.invocation));
    for (const std::string& package : packages) {
      if (provider_of(package, index) == at && !package.starts_with(k_library_mark))
        (is_given ? membership.supplied : membership.awaited).push_back(package);
    }
  }
  append(membership.prefixes, m_top.membership.prefixes);
  membership.only_stages =
      membership.is_needed && m_top.has("file") && !member.invocation.has("file");
  // A member with a --file of its own keeps its clients, since the file may be one's.
  if (membership.is_needed && builds_only_part(member.invocation) && !member.invocation.has("file"))
    deselect(member.invocation);
}

Path Stack::home() const {
  if (m_top.is_workspace) return m_stack_dir;
  return has_members() ? m_members[0].build_dir
                       : settings::Resolver(m_top, m_purpose, {}).build_dir();
}

void Stack::learn(size_t index, const Lookups& lookups, bool has_succeeded) {
  Member& member = m_members[index];
  Words looks_for;
  for (const cmake::Lookup& lookup : lookups) {
    if (lookup.kind == cmake::Lookup::Kind::subproject) continue;
    const std::string name =
        (lookup.kind == cmake::Lookup::Kind::library ? k_library_mark : "") + lookup.name;
    append_new(looks_for, name);
    m_searches.push_back({index, name, Evidence::certain, "its configure looks for it"});
  }
  member.given.clear();
  for (size_t at = 0; at < m_members.size(); ++at) {
    const Member& other = m_members[at];
    const Path stage = builddir::stage_of(other.build_dir);
    if (!contains(member.invocation.membership.prefixes, stage)) continue;
    member.given.push_back(name_of(other.invocation));
    // CMake cannot tell whether a member without packages is used.
    if (m_order.needs[index].contains(at) && (!has_succeeded || packages_in(stage).empty()))
      append_new(looks_for, name_of(other.invocation));
  }
  if (has_succeeded) {
    member.provides = installed_names(member.build_dir, lookups);
    std::erase_if(m_searches, [&](const Search& search) {
      return search.member == index && search.evidence == Evidence::hinted &&
             !search.package.starts_with(k_library_mark);
    });
  }
  index_providers();
  builddir::update_state(member.build_dir, [&](builddir::State& state) {
    state.member = {has_succeeded, member.provides, looks_for, member.given};
  });
}

void Stack::check_members(size_t index, const Lookups& lookups, Review& review) const {
  for (size_t at = 0; at < m_members.size(); ++at) {
    const Member& other = m_members[at];
    const std::string& name = name_of(other.invocation);
    const bool is_need = m_order.needs[index].contains(at);
    Words packages = with({name}, other.provides);
    std::erase_if(packages, [&](const std::string& one) { return provider_of(one, index) != at; });
    const Path stage = builddir::stage_of(other.build_dir);
    const bool has_taken = is_need && check_copies({"the member " + name, stage, other.build_dir},
                                                   packages, lookups, review);
    const cmake::Lookup* bundled = find_where(lookups, [&](const cmake::Lookup& lookup) {
      return lookup.kind == cmake::Lookup::Kind::subproject && lookup.name == name && at != index &&
             !is_within(real_path(lookup.found), other.invocation.source_dir);
    });
    if (bundled != nullptr) {
      const std::string problem = format(
          "the project builds its own copy of {} from {}, not the member", name, bundled->found);
      if (is_need) throw failure(problem, "turn on its option to use an installed " + name);
      review.warnings.push_back(problem);
    } else if (!has_taken && !m_top.is_workspace && index == 0 && is_need &&
               !packages_in(stage).empty()) {
      review.warnings.push_back(
          format("the project does not look for {}, so --with has no effect", name));
    }
  }
}

// A configure shows each package that it looks for, but not the name of a library that it has not
// found. So only for a library is a hint reason enough to change the order.
std::string Stack::new_need() const {
  const auto is_shown = [](const Search& search) { return search.evidence != Evidence::hinted; };
  const Order shown = order(is_shown);
  const Order now = order([&](const Search& search) {
    return is_shown(search) || search.package.starts_with(k_library_mark);
  });
  for (const size_t user : m_order.members) {
    for (const size_t needed : now.needs[user]) {
      if (m_order.needs[user].contains(needed)) continue;
      return format("{} {} {}", name_of(m_top.members[user]),
                    shown.needs[user].contains(needed) ? "needs" : "may need",
                    name_of(m_top.members[needed]));
    }
  }
  return {};
}

Review Stack::review(const Invocation& project, const project::ConfigureResult& result) {
  Review review;
  if (!has_members() && project.membership.prefixes.empty()) return review;
  const Lookups lookups = lookups_of(result.cache, result.reply);
  if (has_members()) {
    size_t index = 0;
    while (&m_members[index].invocation != &project) ++index;
    learn(index, lookups, !result.failure);
    try {
      review.change = new_need();
    } catch (const Error& cycle) {
      throw failure(cycle.what(), cycle.hint());
    }
    review.lacks_package =
        result.failure && find_where(result.cache, [](const auto& entry) {
          return entry.value.ends_with("-NOTFOUND") && !entry.name.starts_with("CMAKE_");
        });
    if (result.failure || !review.change.empty()) return review;
    check_members(index, lookups, review);
  }
  for (const Path& prefix : result.failure ? std::vector<Path>() : m_top.membership.prefixes) {
    const Words packages = packages_in(prefix);
    Lookups sought = lookups;
    std::erase_if(sought,
                  [&](const auto& one) { return contains(project.membership.supplied, one.name); });
    const bool has_taken =
        check_copies({format("--with {}", prefix), prefix}, packages, sought, review);
    if (!has_taken && !packages.empty() && !has_members())
      review.warnings.push_back(
          format("the project looks for nothing in {}, so --with has no effect", prefix));
  }
  return review;
}

Notices Stack::note_members() const {
  Notices notices;
  if (!m_top.is_workspace) return notices;
  Words names;
  for (const Member& member : m_members) names.push_back(name_of(member.invocation));
  const Words earlier = builddir::read_state(m_stack_dir)->members;
  if (earlier == names) return notices;
  builddir::update_state(m_stack_dir, [&](builddir::State& state) { state.members = names; });
  for (const std::string& name : earlier) {
    if (contains(names, name)) continue;
    notices.warn(
        format("{} is no longer a member, so what needs it looks for an installed copy; its "
               "build in {} is unused, and can be removed",
               name, m_stack_dir / name));
  }
  return notices;
}

Error in_member(const Invocation& project, const Error& error) {
  const std::string& name = name_of(project);
  if (name.empty() || error.exit_status() > k_exit_signal) return error;
  return {error.exit_status(), error.what(), error.hint(),
          error.place().empty() ? name : format("{}: {}", name, error.place())};
}

}  // namespace gpubuild::stack
