#include "gpubuild/base/error.hpp"

namespace gpubuild {
namespace {

constexpr size_t k_longest = 80;  // of a name, as far as it is compared

// Normalises a name for comparison: case, '-' against '_' and 'o' against '0' do not count.
std::string fold(std::string_view name) {
  std::string folded = lower(name.substr(0, k_longest));
  std::replace(folded.begin(), folded.end(), '-', '_');
  std::replace(folded.begin(), folded.end(), 'o', '0');
  return folded;
}

// The number of insertions, deletions, replacements and swaps of neighbours between two names.
size_t edit_distance(std::string_view a, std::string_view b) {
  size_t cost[k_longest + 1][k_longest + 1];
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

Error as_error(const std::exception& exception) {
  if (const auto* error = dynamic_cast<const Error*>(&exception)) return *error;
  if (dynamic_cast<const std::filesystem::filesystem_error*>(&exception) != nullptr)
    return failure(exception.what());
  return failure(format("internal error: {}", exception.what()),
                 "this is a bug in gpubuild; please report it");
}

std::string nearest(std::string_view name, const Words& candidates) {
  const std::string typed = fold(name);
  size_t best_distance = std::max<size_t>(1, typed.size() / 3) + 1;
  std::string best;
  std::string completion;
  for (const std::string& candidate : candidates) {
    const std::string folded = fold(candidate);
    if (completion.empty() && typed.size() > 2 && folded.starts_with(typed)) completion = candidate;
    if (typed.size() >= folded.size() + best_distance) continue;
    if (const size_t distance = edit_distance(typed, folded); distance < best_distance) {
      best_distance = distance;
      best = candidate;
    }
  }
  return best.empty() ? completion : best;
}

std::string did_you_mean(std::string_view name, const Words& candidates) {
  constexpr size_t k_most_listed = 24;
  if (const auto best = nearest(name, candidates); !best.empty()) {
    return format("did you mean '{}'?", best);
  }
  if (candidates.empty() || candidates.size() > k_most_listed) return {};
  return format("choose from: {}", join(candidates, ", "));
}

}  // namespace gpubuild
