#include "gpubuild/driver/testing/gpus.hpp"

#include "gpubuild/base/embedded.hpp"
#include "gpubuild/base/json.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/driver/testing/sharing.hpp"
#include "gpubuild/model/cmake/listfile.hpp"

namespace gpubuild::testing {
namespace {

// Turns the hook on. Its value is the gpubuild that starts the tests.
const std::string k_starter_variable = k_test_variables + "STARTER";
const std::string k_script = "Testing/gpubuild/on-gpus.cmake";
const std::string k_has_own_file = "gpubuild: the project has a resource file";

// Adds the hook to a CTestTestfile.cmake, which CMake writes anew at each configure.
void hook_into(const Path& list) {
  const auto text = read_file(list);
  if (!text || has_text(*text, k_starter_variable)) return;
  write_file(list, format("if(DEFINED ENV{{{}}})\n  include({})\nendif()\n{}\n"
                          "if(COMMAND gpubuild_ask_for_gpus)\n  gpubuild_ask_for_gpus()\nendif()\n",
                          k_starter_variable, k_script, *text));
}

// The script whose function the hook calls when the list has been read.
std::string script_ending_in(const std::string& commands) {
  return format("function(gpubuild_ask_for_gpus)\n{}endfunction()\n", commands);
}

os::Command hooked(Words ctest) {
  return {std::move(ctest), {}, {{k_starter_variable, os::lasting_path().generic_string()}}};
}

// CTest's command for listing the tests, without the options that would run a dashboard's steps or
// write a results file.
Words listing_command(const Words& ctest) {
  static const Words k_left_out =
      split("-D -M -S -T --dashboard --script --test-action --test-model "
            "--output-junit -O --output-log");
  Words argv{ctest[0], "--show-only=json-v1"};
  for (size_t at = 1; at < ctest.size(); ++at) {
    if (contains(k_left_out, ctest[at])) {
      ++at;
    } else if (!contains(k_left_out, split_once(ctest[at], "=").first)) {
      argv.push_back(ctest[at]);
    }
  }
  return argv;
}

// A memory checker would examine gpubuild in place of the test.
bool checks_memory(const Words& ctest) {
  for (size_t at = 1; at < ctest.size(); ++at) {
    const std::string value = lower(ctest[at]);
    if (contains(Words{"-T", "-D", "--test-action", "--dashboard"}, ctest[at - 1]) &&
        (has_text(value, "memcheck") || has_text(value, "memorycheck")))
      return true;
  }
  return false;
}

std::optional<Sharing> ask_ctest(const Words& ctest, const Path& test_dir, const TestGpus& gpus,
                                 int64_t per_gpu, const Say& say) {
  const auto leave_to_ctest = [&](std::string_view reason) {
    if (per_gpu > 0) say(format("gpubuild: the GPUs are not shared out, because {}", reason));
    return std::nullopt;
  };
  if (checks_memory(ctest)) return leave_to_ctest("a memory checker starts the tests");
  hook_into(test_dir / "CTestTestfile.cmake");
  write_file(test_dir / k_script,
             script_ending_in(format("if(CTEST_RESOURCE_SPEC_FILE)\n  message(\"{}\")\nendif()\n",
                                     k_has_own_file)));
  std::string output;
  std::string messages;
  os::run(hooked(listing_command(ctest)),
          {.on_output = [&](std::string_view text) { output += text; },
           .on_error = [&](std::string_view text) { messages += text; }});
  const auto tests = parse_test_list(output);
  if (!tests) return leave_to_ctest("CTest does not list its tests");
  if (tests->empty()) return std::nullopt;
  const auto sharing = has_text(messages, k_has_own_file)
                           ? std::nullopt
                           : plan_sharing(*tests, std::ssize(gpus.ids), per_gpu);
  return sharing ? sharing : leave_to_ctest("the project's own resource file does that");
}

std::string resource_spec(const Sharing& sharing, const TestGpus& gpus) {
  Json resources;
  for (const std::string& number : gpus.numbers)
    resources[sharing.type].push_back({{"id", number}, {"slots", sharing.slots}});
  resources[std::string(k_marker_resource)].push_back(
      {{"id", "0"}, {"slots", sharing.slots * std::ssize(gpus.ids)}});
  return json_text(
      {{"version", {{"major", 1}, {"minor", 0}}}, {"local", Json::array({resources})}});
}

std::string sharing_script(const Sharing& sharing, const TestGpus& gpus) {
  std::string script(embedded_file("toolchains/on-gpus.ctest"));
  const auto inform = [&](const std::string& name, const std::string& value) {
    script += format("set(ENV{{{}{}}} {})\n", k_test_variables, name, cmake::quoted(value));
  };
  inform("VARIABLE", gpus.variable);
  inform("RESOURCE", upper(sharing.type));
  for (size_t at = 0; at < gpus.ids.size(); ++at) inform("GPU_" + gpus.numbers[at], gpus.ids[at]);

  TextMap names_by_properties;
  for (const Assignment& test : sharing.tests) {
    if (test.is_started_by_ctest)
      script += format("set({} ON)\n", cmake::quoted("gpubuild_lacks_program_" + test.name));
    const std::string properties =
        (test.groups.empty() ? "" : " RESOURCE_GROUPS " + cmake::quoted(test.groups)) +
        (test.runs_alone ? " RUN_SERIAL ON" : "");
    if (!properties.empty()) names_by_properties[properties] += cmake::quoted(test.name) + "\n";
  }
  std::string commands;
  for (const auto& [properties, names] : names_by_properties)
    commands += format("_set_tests_properties({}PROPERTIES{})\n", names, properties);
  return script + script_ending_in(commands);
}

}  // namespace

void run_ctest(const Words& ctest, const Path& test_dir, const TestGpus& gpus, int64_t per_gpu,
               const Say& say) {
  if (gpus.ids.empty() || gpus.ids.size() != gpus.numbers.size())
    throw usage_error("each GPU needs an id and a number");
  os::Command command{ctest};
  if (const auto sharing = ask_ctest(ctest, test_dir, gpus, per_gpu, say)) {
    const Path file = (test_dir / k_script).replace_filename("gpus.json");
    write_file(file, resource_spec(*sharing, gpus));
    write_file(test_dir / k_script, sharing_script(*sharing, gpus));
    command = hooked(ctest);
    command.argv.insert(command.argv.begin() + 1, {"--resource-spec-file", file.generic_string()});
    // nvidia-smi numbers GPUs by their bus, while CUDA programs by default number them by speed.
    if (gpus.variable == "CUDA_VISIBLE_DEVICES" && !os::environment().contains(gpus.variable))
      command.env["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
  }
  std::exit(os::replace_process(command));
}

}  // namespace gpubuild::testing
