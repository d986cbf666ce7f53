// Shares work out evenly.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace gpubuild::schedule {

// The indices of the costs in at most `count` groups, none empty: each cost in turn, the largest
// first, goes to the group that has least so far.
inline std::vector<std::vector<size_t>> partition(const std::vector<double>& costs, size_t count) {
  std::vector<size_t> order(costs.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return costs[a] > costs[b]; });
  std::vector<std::vector<size_t>> groups(std::min(count, costs.size()));
  std::vector<std::pair<double, size_t>> loads(groups.size());  // and the number of items
  for (const size_t index : order) {
    const auto least = std::min_element(loads.begin(), loads.end());
    *least = {least->first + costs[index], least->second + 1};
    groups[static_cast<size_t>(least - loads.begin())].push_back(index);
  }
  return groups;
}

}  // namespace gpubuild::schedule
