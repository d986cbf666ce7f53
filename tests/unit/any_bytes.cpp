#include "../fuzz/parsers.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {

TEST_CASE("every parser keeps its promises on damaged input") {
  std::mt19937 random(1);
  for (const Parser& parser : parsers()) {
    CHECK_NOTHROW(parser.read(parser.seeds.back()));
    for (size_t round = 0; round < 150; ++round) {
      std::string bytes = parser.seeds[round % parser.seeds.size()];
      for (auto left = random() % 4; left > 0 && !bytes.empty(); --left) {
        const std::string piece = bytes.substr(random() % bytes.size(), random() % 4);
        bytes.replace(random() % bytes.size(), random() % 4, piece);
      }
      CAPTURE(bytes);
      CHECK_NOTHROW(parser.feed(bytes));
    }
  }
}

TEST_CASE("inputs that the fuzzer found") {
  using namespace std::string_literals;
  const std::pair<const char*, std::string> rows[] = {
      {"presets", "[\0build]"s},
      {"presets", "[[=]]"},
      {"presets", "name = \xca\xab"},
      {"depfiles", "a.o: b\r"},
      {"history", "gpubuild history 1\n0\t0\t1\ta\r\r\n"},
  };
  for (const auto& row : rows) CHECK_NOTHROW(find_named(parsers(), row.first)->feed(row.second));
}

}  // namespace gpubuild::test
