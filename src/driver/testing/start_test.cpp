// What stands between CTest and a test that is given a GPU; gpus.hpp has the whole mechanism.
#include <csignal>
#include <list>

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/loop.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/driver/testing/gpus.hpp"
#include "gpubuild/driver/testing/sharing.hpp"

namespace gpubuild::testing {
namespace {

const std::string k_group_variables = "CTEST_RESOURCE_GROUP_";

std::string from_script(const std::string& name) {
  return lookup(os::environment(), k_test_variables + name);
}

// Searches as CTest does: the program as it is named, in a configuration's folder, and on CTest's
// own PATH, which the test's ENVIRONMENT does not change.
Path find_test_program(const Path& name) {
  const std::string configuration = from_script("CONFIGURATION");
  const Path folder = name.parent_path();
  std::vector<Path> candidates{name};
  for (const std::string& one :
       configuration.empty()
           ? split("Release Debug MinSizeRel RelWithDebInfo Deployment Development")
           : Words{configuration})
    candidates.push_back(folder / one / name.filename());
  if (!configuration.empty()) candidates.push_back(configuration / name.relative_path());
  for (const Path& candidate : candidates) {
    Path file = absolute_here(candidate);
    if (is_file(file)) return file;
    if (Path program = os::find_program(file, os::environment()); !program.empty()) return program;
  }
  Path program =
      os::find_program(name, overlaid(os::environment(), {{"PATH", from_script("PATH")}}));
  if (program.empty()) throw failure(format("cannot find the test's program, {}", name));
  return program;
}

// The GPU of each group that gpubuild has asked for in the test's name.
Words given_gpus() {
  Words ids;
  while (true) {
    const std::string group = format("{}{}_", k_group_variables, ids.size());
    if (!os::environment().contains(group + upper(k_marker_resource))) return ids;
    const std::string allocation = lookup(os::environment(), group + from_script("RESOURCE"));
    ids.push_back(
        from_script(format("GPU_{}", split_once(split_once(allocation, "id:").second, ",").first)));
  }
}

// The test once for each of those GPUs, or just once.
std::vector<os::Command> test_commands(const Words& argv) {
  const Words ids = given_gpus();
  const bool has_own_groups = ids.empty() && os::environment().contains(k_group_variables + "0");
  os::Command command{argv, {}, os::environment(), false};
  command.argv[0] = find_test_program(argv[0]).string();
  std::erase_if(command.env, [&](const auto& entry) {
    return entry.first.starts_with(k_test_variables) ||
           (entry.first.starts_with(k_group_variables) && !has_own_groups);
  });
  std::vector<os::Command> commands;
  for (const std::string& id : ids) {
    Environment& environment = commands.emplace_back(command).env;
    environment[from_script("VARIABLE")] = id;
    // HIP reads this too, and some libraries insist that the two agree.
    if (environment.contains("CUDA_VISIBLE_DEVICES")) environment["CUDA_VISIBLE_DEVICES"] = id;
  }
  return ids.empty() ? std::vector{command} : commands;
}

// A GoogleTest program, with no option that concerns its run as a whole.
bool can_be_sharded(const os::Command& command) {
  static const Words k_harmless = split("filter color print_time brief also_run_disabled_tests");
  const auto is_one_case = [](const std::string& word) {
    return word.starts_with("--gtest_filter=") && word.find_first_of("*?:") == std::string::npos;
  };
  const auto needs_one_process = [](std::string_view setting, std::string_view prefix) {
    return setting.starts_with(prefix) &&
           !contains(k_harmless, lower(split_once(setting.substr(prefix.size()), "=").first));
  };
  for (const std::string& word : command.argv) {
    if (is_one_case(word) || needs_one_process(word, "--gtest_")) return false;
  }
  for (const auto& [name, value] : command.env) {
    if (needs_one_process(name, "GTEST_") && name != "GTEST_ROOT" && name != "GTEST_LISTENER")
      return false;
  }
  const os::MappedFile file(command.argv[0]);
  const std::string_view bytes = file.bytes();
  return !bytes.starts_with("#!") &&
         (has_text(bytes, "libgtest") || has_text(bytes, "GTEST_SHARD_INDEX"));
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

// The worst end of any shard: a crash, or else a status.
os::Exit run_shards(std::vector<os::Command> commands, const Say& say) {
  std::list<Shard> shards;
  for (os::Command& command : commands) {
    command.env["GTEST_TOTAL_SHARDS"] = std::to_string(commands.size());
    command.env["GTEST_SHARD_INDEX"] = std::to_string(shards.size());
    shards.emplace_back(command, shards.size(), say);
  }
  os::wait_until([&] { return !find_where(shards, [](const Shard& one) { return !one.exit(); }); });
  os::Exit worst;
  for (Shard& shard : shards) {
    shard.finish();
    if (worst.ok() || shard.exit()->signal != 0) worst = *shard.exit();
  }
  return worst;
}

os::Exit run_test(const Words& argv, const Say& say) {
  // CTest knows a crash on Windows by its status. This one says that a file was not found.
  constexpr auto k_windows_crash = static_cast<int>(0xc000000fU);
  try {
    const std::vector<os::Command> commands = test_commands(argv);
    if (commands.size() > 1 && can_be_sharded(commands[0])) return run_shards(commands, say);
    return {os::replace_process(commands[0])};
  } catch (const std::exception& exception) {
    say(format("gpubuild: {}", exception.what()));
    return os::family() == "windows" ? os::Exit{k_windows_crash} : os::Exit{.signal = SIGABRT};
  }
}

}  // namespace

void start_test(const Words& command, const Say& say) {
  const os::Exit exit = run_test(command, say);
  if (exit.signal != 0) os::die_of(exit.signal);
  std::exit(exit.code);
}

}  // namespace gpubuild::testing
