#include "gpubuild/driver/stack/order.hpp"

#include <numeric>

#include "sandbox.hpp"

namespace gpubuild::test {

using Evidence = stack::Need::Evidence;

TEST_CASE("the longest chain of members goes first") {
  const stack::Order order =
      stack::find_order({"alone", "top", "mid", "base"}, {{1, 2}, {2, 3}}, {0, 1});
  CHECK(order.members == std::vector<size_t>{3, 2, 0, 1});
  CHECK(order.needs[1] == std::set<size_t>{2, 3});
}

TEST_CASE("weak evidence closes no cycle, and a hint brings no member in") {
  const Words names{"a", "b", "c"};
  CHECK(stack::find_order(names, {{0, 1, Evidence::remembered}, {1, 0}}, {0, 1}).members ==
        std::vector<size_t>{0, 1});
  CHECK(stack::find_order(names, {{0, 2, Evidence::hinted}}, {0}).members.size() == 1);
  CHECK(error_of([&] {
          stack::find_order(names, {{0, 1}, {1, 2}, {2, 0}}, {0});
        }) == Has{"c -> a -> b -> c"});
}

TEST_CASE("every member of a random stack comes after what it needs") {
  std::mt19937 random(16);
  for (int round = 0; round < 200; ++round) {
    Words names(2 + random() % 10);
    std::vector<size_t> rank(names.size());
    std::iota(rank.begin(), rank.end(), 0);
    std::shuffle(rank.begin(), rank.end(), random);
    std::vector<stack::Need> needs;
    for (size_t user = 1; user < names.size(); ++user) {
      for (size_t count = random() % 3; count > 0; --count)
        needs.push_back({rank[user], rank[random() % user], static_cast<Evidence>(random() % 3)});
    }
    const auto members = stack::find_order(names, needs, {rank.begin(), rank.end()}).members;
    const auto place = [&](size_t member) {
      return std::find(members.begin(), members.end(), member) - members.begin();
    };
    REQUIRE(members.size() == names.size());
    for (const stack::Need& need : needs) CHECK(place(need.needed) < place(need.member));
  }
}

}  // namespace gpubuild::test
