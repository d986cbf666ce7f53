#include "gpubuild/driver/testing/sharing.hpp"

#include <map>

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/json.hpp"

namespace gpubuild::testing {
namespace {

ListedTest listed_test(const Json& json) {
  ListedTest test{json.at("name"), json.contains("command")};
  for (const Json& property : json.value("properties", Json::array())) {
    const std::string& name = test.properties.emplace_back(property.at("name"));
    if (name == "ENVIRONMENT" || name == "ENVIRONMENT_MODIFICATION")
      append(test.environment, property.at("value").get<Words>());
    if (name != "RESOURCE_GROUPS") continue;
    for (const Json& group : property.at("value")) {
      auto& requests = test.groups.emplace_back();
      for (const Json& request : group.at("requirements"))
        requests.push_back({request.at(".type"), request.at("slots").get<int>()});
    }
  }
  return test;
}

std::vector<ResourceRequest> requests_of(const ListedTest& test) {
  std::vector<ResourceRequest> all;
  for (const auto& group : test.groups) append(all, group);
  return all;
}

bool is_for_gpu(const ResourceRequest& request) {
  return request.type == "gpus" || request.type == "gpu";
}

// Shards have one output and one status between them, and run side by side. These properties mind
// neither.
bool may_be_sharded(const ListedTest& test) {
  static const Words k_harmless =
      split("ATTACHED_FILES ATTACHED_FILES_ON_FAIL COST DEF_SOURCE_LINE DEPENDS ENVIRONMENT "
            "ENVIRONMENT_MODIFICATION FIXTURES_REQUIRED LABELS MEASUREMENT PROCESSORS "
            "REQUIRED_FILES TIMEOUT WORKING_DIRECTORY");
  return std::all_of(test.properties.begin(), test.properties.end(),
                     [](const std::string& name) { return contains(k_harmless, name); });
}

bool chooses_own_gpus(const ListedTest& test) {
  return find_where(test.environment, [](const std::string& setting) {
    return split_once(setting, "=").first.ends_with("_VISIBLE_DEVICES");
  });
}

// A test that depends on others is not counted, since one of those may build its program.
bool lacks_program(const ListedTest& test) {
  return !test.has_program && !contains(test.properties, "FIXTURES_REQUIRED") &&
         !contains(test.properties, "DEPENDS");
}

struct Supply {
  std::string type;
  int64_t gpus = 0;
  int64_t slots = 1;   // of each
  int64_t least = 1;   // that a test takes of them
  int64_t shares = 0;  // the GPUs or parts of one for each test that declares none
};

// A test that asks for more than is here runs as under plain CTest, which has no resource file.
Assignment assign_declared(const ListedTest& test, const Supply& supply) {
  const std::vector<ResourceRequest> requests = requests_of(test);
  if (std::ssize(requests) > supply.gpus ||
      find_where(requests, [&](const auto& request) { return request.type != supply.type; }))
    return {.runs_alone = true};
  Words groups;
  for (const auto& group : test.groups) {
    Words parts;
    for (const ResourceRequest& request : group)
      parts.push_back(format("{}:{}", request.type, std::max(request.slots, supply.least)));
    groups.push_back(join(parts, ","));
  }
  // CTest would give such a test one GPU twice while the others are busy.
  const auto leaves_room = [&](const ResourceRequest& request) {
    return std::max(request.slots, supply.least) * 2 <= supply.slots;
  };
  return {.groups = join(groups, ";"),
          .runs_alone = requests.size() > 1 && find_where(requests, leaves_room) != nullptr};
}

Assignment assign(const ListedTest& test, const Supply& supply) {
  if (const auto requests = requests_of(test); find_where(requests, is_for_gpu))
    return assign_declared(test, supply);
  if (supply.shares == 0 || chooses_own_gpus(test)) return {};
  return {.groups = format("{},{}:{},{}:1", may_be_sharded(test) ? supply.shares : 1, supply.type,
                           supply.least, k_marker_resource)};
}

}  // namespace

std::optional<std::vector<ListedTest>> parse_test_list(std::string_view output) {
  // The JSON stands among the project's messages and those of -V.
  const std::string text = "\n" + replace_all(output, "\r\n", "\n");
  const size_t start = text.rfind("\n{\n");
  const size_t end = text.find("\n}", start);
  if (end == std::string::npos) return std::nullopt;
  try {
    const Json list = parse_json(std::string_view(text).substr(start, end + 2 - start));
    std::vector<ListedTest> tests;
    for (const Json& test : list.at("tests")) tests.push_back(listed_test(test));
    return tests;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::optional<Sharing> plan_sharing(const std::vector<ListedTest>& tests, int64_t gpus,
                                    int64_t per_gpu) {
  Supply supply{.gpus = gpus, .slots = std::max<int64_t>(per_gpu, 1)};
  int64_t running = 0;
  for (const ListedTest& test : tests) {
    if (contains(test.properties, "GENERATED_RESOURCE_SPEC_FILE")) return std::nullopt;
    if (contains(test.properties, "DISABLED")) continue;
    ++running;
    for (const ResourceRequest& request : requests_of(test)) {
      if (!is_for_gpu(request)) continue;
      if (supply.type.empty()) supply.type = request.type;
      supply.slots = std::max(supply.slots, request.slots);
    }
  }
  if (running == 0 || (per_gpu == 0 && supply.type.empty())) return std::nullopt;
  if (supply.type.empty()) supply.type = "gpus";
  if (per_gpu > 0) {
    supply.least = (supply.slots + per_gpu - 1) / per_gpu;
    supply.slots = supply.least * per_gpu;
    supply.shares = std::max<int64_t>(gpus * per_gpu / running, 1);
  }

  // CTest sets a property for all tests of a name, and several folders may use one.
  std::map<std::string, Assignment> by_name;
  for (const ListedTest& test : tests) {
    Assignment own = assign(test, supply);
    own.name = test.name;
    own.is_started_by_ctest = lacks_program(test);
    Assignment& shared = by_name.emplace(test.name, own).first->second;
    if (shared != own) shared = {.name = test.name, .runs_alone = true};
  }
  Sharing sharing{supply.type, supply.slots};
  for (const auto& [name, assignment] : by_name) sharing.tests.push_back(assignment);
  return sharing;
}

}  // namespace gpubuild::testing
