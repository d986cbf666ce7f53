#include "gpubuild/driver/stack/order.hpp"

#include <map>

#include "gpubuild/base/error.hpp"

namespace gpubuild::stack {
namespace {

class Graph {
public:
  explicit Graph(size_t size) : m_direct(size), m_needs(size) {}

  const std::vector<std::set<size_t>>& needs() const { return m_needs; }
  bool closes_cycle(const Need& need) const { return m_needs[need.needed].contains(need.member); }

  void add(const Need& need) {
    m_direct[need.member].push_back(&need);
    if (m_needs[need.member].contains(need.needed)) return;
    std::set<size_t> gained = m_needs[need.needed];
    gained.insert(need.needed);
    for (size_t member = 0; member < m_needs.size(); ++member) {
      if (member == need.member || m_needs[member].contains(need.member))
        m_needs[member].insert(gained.begin(), gained.end());
    }
  }

  Error cycle_error(const Need& closing, const Words& names) const {
    Words path{names[closing.member]};
    std::string reasons;
    const auto leads_back = [&](const Need* next) {
      return next->needed == closing.member || m_needs[next->needed].contains(closing.member);
    };
    for (const Need* need = &closing;; need = *find_where(m_direct[need->needed], leads_back)) {
      path.push_back(names[need->needed]);
      reasons += format("\n  {} needs {}: {}", names[need->member], path.back(), need->reason);
      if (need->needed == closing.member) break;
    }
    return usage_error(format("the members need each other: {}{}", join(path, " -> "), reasons),
                       "turn off what makes one of them look for the next, such as its clients, "
                       "or take one out of the stack");
  }

private:
  std::vector<std::vector<const Need*>> m_direct;
  std::vector<std::set<size_t>> m_needs;
};

void put_longest_chains_first(Order& order) {
  // A member has more needs than any of its needs has, so this meets it before them.
  std::vector<size_t> users = order.members;
  std::sort(users.begin(), users.end(),
            [&](size_t a, size_t b) { return order.needs[a].size() > order.needs[b].size(); });
  std::vector<size_t> chain(order.needs.size());
  for (const size_t user : users) {
    for (const size_t needed : order.needs[user])
      chain[needed] = std::max(chain[needed], chain[user] + 1);
  }
  std::stable_sort(order.members.begin(), order.members.end(),
                   [&](size_t a, size_t b) { return chain[a] > chain[b]; });
}

}  // namespace

Order find_order(const Words& names, std::vector<Need> needs, const std::set<size_t>& selected) {
  using Evidence = Need::Evidence;
  std::erase_if(needs, [](const Need& need) { return need.member == need.needed; });
  Graph graph(names.size());
  for (const Evidence evidence : {Evidence::certain, Evidence::remembered}) {
    for (const Need& need : needs) {
      if (need.evidence != evidence) continue;
      if (!graph.closes_cycle(need)) {
        graph.add(need);
      } else if (evidence == Evidence::certain) {
        throw graph.cycle_error(need, names);
      }
    }
  }
  std::set<size_t> run = selected;
  for (const size_t member : selected)
    run.insert(graph.needs()[member].begin(), graph.needs()[member].end());
  for (const Need& need : needs) {
    if (need.evidence == Evidence::hinted && run.contains(need.needed) && !graph.closes_cycle(need))
      graph.add(need);
  }
  Order order{{run.begin(), run.end()}, graph.needs()};
  put_longest_chains_first(order);
  return order;
}

}  // namespace gpubuild::stack
