#include "gpubuild/base/os/system.hpp"
#include "gpubuild/config/preset/expression.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

struct OnlyPath : preset::Context {
  preset::Value lookup(const std::string& /*key*/) override { return Words{"PATH"}; }
  preset::Value inspect(const std::string& /*function*/, const Words& /*arguments*/) override {
    return {};
  }
};

bool holds(const char* condition) {
  OnlyPath names;
  return evaluate(preset::parse_condition(condition), names).is_true();
}

}  // namespace

TEST_CASE("the caseless order is that of capitals") {
  std::map<std::string, std::string, CaselessOrder> map{{"Path", "a"}, {"P_", ""}, {"pb", ""}};
  map["PATH"] = "b";
  CHECK(lookup(map, "path") == "b");
  Words names;
  for (const auto& entry : map) names.push_back(entry.first);
  CHECK(names == Words{"Path", "pb", "P_"});
}

TEST_CASE("the case of a variable's name counts everywhere but on Windows") {
  const bool windows = os::family() == "windows";
  const Environment both = overlaid({{"PATH", "old"}}, {{"Path", "new"}});
  CHECK(lookup(both, "PATH") == (windows ? "new" : "old"));
  CHECK(holds("'PATH' in env"));
  CHECK(holds("'Path' in env") == windows);
  CHECK(holds("'PAT' not in env"));
  CHECK_FALSE(holds("'Path' in another_list"));
  CHECK(lookup(TextMap{{"hip_DIR", "x"}}, "HIP_DIR").empty());
}

}  // namespace gpubuild::test
