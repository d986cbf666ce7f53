// The projects of one run, in their order. Most runs have one.
//
// 1. What a member provides and looks for comes from its last configure; before the first, from its
//    CMake text. A preset or the workspace may state more.
// 2. `arrange` orders them, and tells each the stages to build against.
// 3. After each run of CMake, `review` sees what it really looked for. If that is a member which it
//    has not waited for, the run stops what it is doing, arranges again, and goes on.
//    toolchains/stack.cmake ends such a configure at the find_package.
// 4. A configure that has taken another copy of a member, or of a package of --with, fails.
#pragma once

#include <deque>

#include "gpubuild/config/settings/resolver.hpp"
#include "gpubuild/configure/project/result.hpp"
#include "gpubuild/driver/stack/order.hpp"
#include "gpubuild/model/cmake/packages.hpp"

namespace gpubuild::stack {

using options::Invocation;

struct Review {
  std::string change;          // why the order no longer holds; empty if it does
  bool lacks_package = false;  // which a member that was never configured may turn out to have
  Words taken;                 // for the log: where each package came from
  Words warnings;
};

class Stack {
public:
  // `top` must outlive it. Throws a usage error for a cycle.
  Stack(const Invocation& top, settings::Purpose purpose);
  Stack(const Stack&) = delete;

  const Invocation& top() const { return m_top; }
  // False for a project that is built alone.
  bool has_members() const { return !m_members.empty(); }
  // The projects of the run, each after those that it needs.
  const std::vector<const Invocation*>& projects() const { return m_projects; }
  // The directory whose state folder has the run's lock, log and timeline.
  Path home() const;

  // Throws a failure for a cycle, or for another copy.
  Review review(const Invocation& project, const project::ConfigureResult& result);
  void arrange();
  // Writes down who the workspace's members are, and warns of those that no longer are.
  Notices note_members() const;

private:
  struct Member {
    Invocation invocation;
    Path build_dir;
    Words provides;  // packages and libraries, in lower case
    Words given;     // the members whose stages its last configure had
  };
  struct Search {
    size_t member;
    std::string package;
    Need::Evidence evidence;
    std::string reason;
  };

  void add_member(const Invocation& invocation);
  void index_providers();
  std::optional<size_t> provider_of(const std::string& package, size_t user) const;
  Order order(const std::function<bool(const Search&)>& counts = {}) const;
  // "A needs B", for a need that the present order lacks; else empty.
  std::string new_need() const;
  void link(size_t index);
  void learn(size_t index, const std::vector<cmake::Lookup>& lookups, bool has_succeeded);
  void check_members(size_t index, const std::vector<cmake::Lookup>& lookups, Review& review) const;

  const Invocation& m_top;
  settings::Purpose m_purpose;
  Path m_stack_dir;
  std::deque<Member> m_members;
  std::map<std::string, size_t> m_named;
  std::map<std::string, std::set<size_t>> m_providers;  // of each package and library
  std::vector<Search> m_searches;
  Order m_order;
  std::vector<const Invocation*> m_projects;
};

// The error with the member's name before its place.
Error in_member(const Invocation& project, const Error& error);

}  // namespace gpubuild::stack
