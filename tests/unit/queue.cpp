#include "gpubuild/schedule/queue.hpp"

#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

using namespace schedule;
using Ids = std::vector<JobId>;

Job known(JobId id, double seconds, int64_t bytes, int threads = 1, int most_threads = 1) {
  return {.id = id,
          .request = {.threads = threads, .most_threads = std::max(threads, most_threads)},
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

TEST_CASE("without history, the bulkier job starts first") {
  Queue queue({2, 1000});
  for (JobId id = 1; id <= 3; ++id) queue.add({.id = id, .request = {.bulk = id}});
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
  CHECK(queue.jobs().at(1).threads == 3);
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
    queue.observe(id, bytes);
    queue.observe(id, bytes);
  }
  REQUIRE(queue.choose_victims(11) == Ids{2});
  queue.retry(2, 11);
  CHECK(queue.admit(11, true).empty());
  queue.remove(1, {});
  queue.remove(3, {});
  CHECK(queue.admit(12, true) == Ids{2});
  queue.observe(2, 5000);
  CHECK(queue.choose_victims(13).empty());
}

TEST_CASE("with any known costs, every job runs and the limits hold") {
  for (unsigned seed = 1; seed <= 30; ++seed) {
    std::mt19937 random(seed);
    const Capacity capacity{static_cast<int>(1 + random() % 16), 1000};
    Queue queue(capacity);
    for (JobId id = 1; id <= 60; ++id) {
      const auto bytes = static_cast<int64_t>(random() % 8 == 0 ? random() % 1500 : random() % 60);
      queue.add(
          known(id, static_cast<double>(1 + random() % 30), bytes, random() % 6 == 0 ? 3 : 1, 4));
    }
    std::multimap<double, JobId> ends;
    for (double now = 0; !queue.jobs().empty(); ends.erase(ends.begin())) {
      for (const JobId id : queue.admit(now, true))
        ends.emplace(now + queue.jobs().at(id).known->seconds, id);
      REQUIRE_FALSE(ends.empty());
      Capacity used{0, 0};
      for (const auto& [end, id] : ends) {
        const Job& job = queue.jobs().at(id);
        used = {used.cores + job.threads, used.bytes + job.known->bytes * job.threads};
      }
      REQUIRE((ends.size() == 1 || (used.cores <= capacity.cores && used.bytes <= capacity.bytes)));
      now = ends.begin()->first;
      queue.remove(ends.begin()->second, {});
    }
  }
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
