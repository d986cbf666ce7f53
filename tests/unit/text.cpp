#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/base/units.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {

TEST_CASE("sizes are read in any usual spelling") {
  CHECK(parse_size("8", k_gibibyte) == 8 * k_gibibyte);
  CHECK(parse_size("7.5G", 1) == 7680 * k_mebibyte);
  CHECK(parse_size(" 320 MiB ", 1) == 320 * k_mebibyte);
  CHECK(parse_size("4096 kB", 1) == 4 * k_mebibyte);
  for (const char* wrong : {"", "G", "-1", "8X", "1.2.3", "8GBs", "1e9", "99999999999T"})
    CHECK_FALSE(parse_size(wrong, 1));
}

TEST_CASE("versions compare by their numbers") {
  CHECK(compare_versions("3.9", "3.25") < 0);
  CHECK(compare_versions("1.2", "1.2.0") == 0);
  CHECK(compare_versions("rocm-6.10", "rocm-6.9.1") > 0);
  CHECK(find_version("g++-12 (Debian 12.2.0-14) x") == "12.2.0");
  CHECK(find_version("no 1 here.").empty());
}

TEST_CASE("the nearest name is suggested, and no far one") {
  const Words names{"clients", "clients-only", "architecture", "gfx906", "gfx908"};
  CHECK(nearest("cleints", names) == "clients");
  CHECK(nearest("arch", names) == "architecture");
  CHECK(nearest("gfx9O8", names) == "gfx908");
  CHECK(nearest("verbose", names).empty());
}

TEST_CASE("quoting survives splitting, for any words") {
  std::mt19937 random(1);
  const std::string alphabet = "ab '\"\\$;\n\t(#*~\xe9";
  for (int round = 0; round < 2000; ++round) {
    Words words(random() % 4);
    for (std::string& word : words) {
      for (auto left = random() % 6; left > 0; --left) word += alphabet[random() % alphabet.size()];
    }
    REQUIRE(shell_split(shell_join(words)) == words);
  }
}

}  // namespace gpubuild::test
