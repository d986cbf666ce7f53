#include "gpubuild/driver/testing/gpus.hpp"

#include <list>

#include "gpubuild/base/embedded.hpp"
#include "gpubuild/base/error.hpp"
#include "gpubuild/base/json.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/loop.hpp"
#include "gpubuild/base/os/system.hpp"

namespace gpubuild::testing {
namespace {

Words ids_in(const std::string& gpus) {
  return split(split_once(gpus, "=").second, ",");
}

// CMake writes the file anew at each configure.
void hook_into(const Path& list) {
  const auto text = read_file(list);
  if (!text || has_text(*text, k_starter_variable)) return;
  write_file(
      list, format("if(DEFINED ENV{{{}}})\n  include(Testing/gpubuild/on-gpus.cmake)\nendif()\n{}\n"
                   "if(COMMAND gpubuild_ask_for_gpus)\n  gpubuild_ask_for_gpus()\nendif()\n",
                   k_starter_variable, *text));
}

// The command once for each slot that CTest has given this test. It is told of no slot, since it
// could take the number for a device's.
std::vector<os::Command> command_for_each_slot(const std::string& gpus, const Words& argv) {
  const std::string variable(split_once(gpus, "=").first);
  const Words ids = ids_in(gpus);
  os::Command command{argv, {}, os::environment(), false};
  // CTest looks in the working directory first.
  if (is_file(argv[0])) command.argv[0] = absolute_here(argv[0]).string();
  std::erase_if(command.env, [](const auto& entry) {
    return entry.first.starts_with("CTEST_RESOURCE_GROUP") || entry.first == k_starter_variable;
  });
  std::vector<os::Command> commands;
  for (int group = 0;; ++group) {
    const std::string slot =
        lookup(os::environment(), format("CTEST_RESOURCE_GROUP_{}_GPUBUILD_GPUS", group));
    const auto index = parse_integer(split_once(split_once(slot, "id:").second, ",").first);
    if (!index || *index < 0 || static_cast<size_t>(*index) >= ids.size()) return commands;
    command.env[variable] = ids[static_cast<size_t>(*index)];
    // HIP reads this too, and some libraries insist that the two agree.
    if (command.env.contains("CUDA_VISIBLE_DEVICES"))
      command.env["CUDA_VISIBLE_DEVICES"] = command.env[variable];
    commands.push_back(command);
  }
}

bool can_be_sharded(const os::Command& command) {
  const Path program = os::find_program(command.argv[0], command.env);
  if (program.empty() || command.env.contains("GTEST_TOTAL_SHARDS")) return false;
  const auto is_one_case = [](const std::string& word) {
    return word.starts_with("--gtest_filter=") && word.find_first_of("*?:") == std::string::npos;
  };
  const auto is_for_one_process = [](const std::string& word) {
    return word.starts_with("--gtest_output") || word == "--gtest_list_tests";
  };
  if (find_where(command.argv, is_one_case) || find_where(command.argv, is_for_one_process))
    return false;
  const os::MappedFile file(program);
  return has_text(file.bytes(), "libgtest") || has_text(file.bytes(), "GTEST_SHARD_INDEX");
}

class Shard {
public:
  Shard(const os::Command& command, size_t index, const Say& say)
      : m_label(format("{}{}: ", k_shard_label, index)),
        m_say(say),
        m_child(command, {.on_output = [this](std::string_view text) { take(text); }}) {}

  std::optional<os::Exit> exit() const { return m_child.exit(); }

  void finish() {
    if (!m_line.empty()) take("\n");
    if (!exit()->ok()) m_say(format("{}ended with {}", m_label, exit()->describe()));
  }

private:
  void take(std::string_view text) {
    for (const char c : text) {
      c == '\n' ? m_say(m_label + std::exchange(m_line, {})) : m_line.push_back(c);
    }
  }

  std::string m_label;
  const Say& m_say;
  std::string m_line;
  os::Child m_child;
};

// A crash counts for more than a status, which may be the one that means "skipped".
int run_shards(std::vector<os::Command> commands, const Say& say) {
  std::list<Shard> shards;
  for (os::Command& command : commands) {
    command.env["GTEST_TOTAL_SHARDS"] = std::to_string(commands.size());
    command.env["GTEST_SHARD_INDEX"] = std::to_string(shards.size());
    shards.emplace_back(command, shards.size(), say);
  }
  os::wait_until([&] { return !find_where(shards, [](const Shard& one) { return !one.exit(); }); });
  int status = 0;
  for (Shard& shard : shards) {
    shard.finish();
    const int own = shard.exit()->signal != 0 ? k_exit_failed : shard.exit()->code;
    if (own != 0) status = status == 0 || status == own ? own : k_exit_failed;
  }
  return status;
}

}  // namespace

void share_gpus(const Path& test_dir, const std::string& gpus, int64_t per_gpu) {
  Json slots = Json::array();
  for (size_t index = 0; index < ids_in(gpus).size(); ++index)
    slots.push_back({{"id", std::to_string(index)}, {"slots", per_gpu}});
  write_file(resource_file(test_dir),
             json_text({{"version", {{"major", 1}, {"minor", 0}}},
                        {"local", Json::array({Json::object({{"gpubuild_gpus", slots}})})}}));
  write_file(resource_file(test_dir).parent_path() / "on-gpus.cmake",
             format("set(GPUBUILD_GPUS [=[{}]=])\nset(GPUBUILD_SLOTS {})\n{}", gpus,
                    per_gpu * static_cast<int64_t>(slots.size()),
                    embedded_file("toolchains/on-gpus.ctest")));
  hook_into(test_dir / "CTestTestfile.cmake");
}

void run_on_gpu(const std::string& gpus, const Words& command, const Say& say) {
  const std::vector<os::Command> commands = command_for_each_slot(gpus, command);
  if (commands.empty())
    throw failure("CTest has given this test no GPU", "run it through gpubuild --tests-per-gpu");
  const int status = commands.size() > 1 && can_be_sharded(commands[0])
                         ? run_shards(commands, say)
                         : os::replace_process(commands[0]);
  if (status != 0) throw Error(status, format("{} failed", command[0]));
}

}  // namespace gpubuild::testing
