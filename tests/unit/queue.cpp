#include "gpubuild/schedule/queue.hpp"

#include "gpubuild/base/units.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

using namespace schedule;
using Ids = std::vector<JobId>;

Job known(JobId id, double seconds, int64_t bytes, int threads = 1, int most_threads = 1) {
  return {.id = id,
          .spec = {.threads = threads, .most_threads = std::max(threads, most_threads)},
          .known = Cost{seconds, bytes}};
}

}  // namespace

TEST_CASE("the longest jobs start first, and small ones fill the room beside the large") {
  Queue queue({4, 1000});
  for (const Job& job : {known(1, 1, 10), known(2, 1, 10), known(3, 50, 600), known(4, 60, 600),
                         known(5, 1, 10), known(6, 1, 10)})
    queue.add(job);
  CHECK(queue.admit(0, true) == Ids{4, 1, 2, 5});
  queue.remove(4, {});
  CHECK(queue.admit(1, true) == Ids{3});
}

TEST_CASE("without history, the larger job starts first") {
  Queue queue({2, 1000});
  for (JobId id = 1; id <= 3; ++id) queue.add({.id = id, .spec = {.size_hint = id}});
  CHECK(queue.admit(0, true) == Ids{3, 2});
}

TEST_CASE("large jobs leave memory for small ones to keep the cores busy") {
  Queue queue({10, 1000});
  for (JobId id = 1; id <= 100; ++id) queue.add(id <= 3 ? known(id, 5, 300) : known(id, 1, 40));
  CHECK(queue.admit(0, true) == Ids{1, 2, 4, 5, 6, 7, 8, 9, 10, 11});
}

TEST_CASE("a large job that would end the build late is not held back for small ones") {
  Queue queue({10, 1000});
  for (JobId id = 1; id <= 100; ++id) queue.add(id <= 3 ? known(id, 50, 300) : known(id, 1, 40));
  CHECK(queue.admit(0, true) == Ids{1, 2, 3, 4});
}

TEST_CASE("small jobs do not starve a large one") {
  Queue queue({4, 1000});
  queue.add(known(1, 10, 400));
  REQUIRE(queue.admit(0, true) == Ids{1});
  for (const Job& job : {known(2, 100, 850), known(3, 50, 200), known(4, 5, 200)}) queue.add(job);
  CHECK(queue.admit(1, true) == Ids{4});  // only this one is over before the room is needed
}

TEST_CASE("inner jobs count against cores and memory") {
  Queue queue({8, 1000});
  for (const Job& job : {known(1, 9, 100, 4), known(2, 8, 150, 4), known(3, 7, 1, 6)})
    queue.add(job);
  CHECK(queue.admit(0, true) == Ids{1});
}

TEST_CASE("idle cores go to a file's architectures, as far as memory allows") {
  Queue queue({8, 1000});
  queue.add(known(1, 10, 300, 1, 6));
  CHECK(queue.admit(0, false).empty());
  REQUIRE(queue.admit(0, true) == Ids{1});
  CHECK(queue.jobs().at(1).progress.threads == 3);
}

TEST_CASE(
    "before the budget breaks, the job that loses least is stopped, and asks for more next time") {
  Queue queue({3, 900});
  queue.add({.id = 1});
  queue.admit(0, true);
  queue.add({.id = 2});
  queue.add({.id = 3});
  REQUIRE(queue.admit(10, true).size() == 2);
  for (const auto& [id, bytes] : {std::pair(1, 400), {2, 450}, {3, 20}}) {
    queue.observe(id, {bytes}, 11);
    queue.observe(id, {bytes}, 11);
  }
  REQUIRE(queue.choose_victims(11) == Ids{2});
  queue.retry(2, 11);
  CHECK(queue.admit(11, true).empty());
  queue.remove(1, {});
  queue.remove(3, {});
  CHECK(queue.admit(12, true) == Ids{2});
  queue.observe(2, {5000}, 13);
  CHECK(queue.choose_victims(13).empty());
}

TEST_CASE("a link without history starts beside another only once that has stopped growing") {
  Queue queue({8, 330});
  for (JobId id = 1; id <= 8; ++id) queue.add({.id = id, .spec = {Role::link}});
  REQUIRE(queue.admit(0, true) == Ids{1});
  queue.observe(1, {100}, 0.2);
  CHECK(queue.admit(0.4, true).empty());
  CHECK(queue.admit(0.6, true) == Ids{2});
  CHECK(queue.admit(1, true) == Ids{3});
  CHECK(queue.admit(2, true).empty());

  Queue roomy({8, 64 * k_gibibyte});
  for (JobId id = 1; id <= 8; ++id) roomy.add({.id = id, .spec = {Role::link}});
  CHECK(roomy.admit(0, true).size() == 8);
}

TEST_CASE("a core that is idle for want of memory asks the cache") {
  Queue queue({2, 1000});
  for (JobId id = 1; id <= 2; ++id) {
    Job job = known(id, 10, 800);
    job.spec.may_hit = true;
    queue.add(job);
  }
  REQUIRE(queue.admit(0, true) == Ids{1, 2});
  CHECK(queue.jobs().at(2).state == Job::State::looking_up);
  queue.retry(2, 0.1);
  CHECK(queue.admit(0.1, true).empty());
}

TEST_CASE("memory that is gone, or promised elsewhere, starts no job") {
  Queue queue({4, 1000});
  for (JobId id = 1; id <= 4; ++id) queue.add(known(id, 10, 160));
  queue.set_budget({1000, 700});
  CHECK(queue.admit(0, true) == Ids{1});
  queue.set_budget({400, 0});
  CHECK(queue.admit(1, true) == Ids{2});
}

TEST_CASE("history keeps what other builds wrote, and ignores damage") {
  Sandbox box;
  const Path file = box.path("history.tsv");
  update_history(file, {{"a.o", {1.5, 100, 2}}, {"b c.o", {2, 200, 1}}});
  update_history(file, {{"a.o", {3, 300, 2}}});
  CHECK(box.read("history.tsv") == "gpubuild history 1\n3000\t300\t2\ta.o\n2000\t200\t1\tb c.o\n");
  CHECK(read_history(file).at("a.o").for_architectures(4).seconds == 6);
  CHECK(parse_history(
            "gpubuild history 1\n-1\t1\t1\ta\n1\t1\t0\tb\nnoise\n1\t1\t1\tgood\n1\t1\t1\tcut of")
            .size() == 1);
  CHECK(parse_history("gpubuild history 2\n1\t1\t1\ta\n").empty());
}

}  // namespace gpubuild::test
