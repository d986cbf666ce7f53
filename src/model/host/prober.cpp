#include "gpubuild/model/host/prober.hpp"

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/system.hpp"

namespace gpubuild::host {
namespace {

constexpr int k_format = 1;
constexpr int64_t k_default_timeout_seconds = 10;

// Only these variables count: others change from run to run, and would have every probe repeated.
bool can_change_an_answer(std::string_view name) {
  for (const char* prefix : {"HSA_", "ROC", "HIP", "CUDA", "NV", "LD_", "CCC_", "DEVICE_",
                             "CONDA_PREFIX", "VIRTUAL_ENV", "PYENV_"}) {
    if (name.starts_with(prefix)) return true;
  }
  return name.ends_with("PATH") || (has_text(name, "GPU") && !name.starts_with("GPUBUILD_"));
}

std::string fingerprint(const Environment& environment) {
  std::string text;
  for (const auto& [name, value] : environment) {
    if (can_change_an_answer(name)) text += format("{}={}\n", name, value);
  }
  return text;
}

// The file is one line, "FORMAT VALIDITY CODE SIGNAL TIMED-OUT", and then the output.
std::optional<os::Captured> recall(const Path& file, const std::string& validity) {
  const std::string text = read_file(file).value_or("");
  const auto [first_line, output] = split_once(text, "\n");
  const Words fields = split(first_line);
  if (fields.size() != 5 || parse_integer(fields[0]) != k_format || fields[1] != validity ||
      fields[4] == "true") {
    return std::nullopt;
  }
  const auto number = [&](size_t at) {
    return static_cast<int>(parse_integer(fields[at]).value_or(1));
  };
  return os::Captured{{number(2), number(3)}, std::string(output)};
}

void remember(const Path& file, const std::string& validity, const os::Captured& answer) {
  try {
    write_file(file, format("{} {} {} {} {}\n{}", k_format, validity, answer.exit.code,
                            answer.exit.signal, answer.exit.timed_out, answer.output));
  } catch (const Error&) {
    // With a read-only home the question is simply asked again.
  }
}

// A first call may unpack a whole SDK, or load a compiler over a slow network.
os::Captured capture_patiently(const os::Command& command, std::chrono::seconds usual) {
  constexpr std::chrono::minutes k_longest_wait(15);
  const auto started = std::chrono::steady_clock::now();
  bool has_said = false;
  return os::capture(command, k_longest_wait, [&] {
    if (std::chrono::steady_clock::now() - started < usual || std::exchange(has_said, true)) return;
    os::print(os::Channel::error,
              format("gpubuild: note: waiting for `{}`\n", shell_join(command.argv)));
  });
}

}  // namespace

Prober::Prober(Environment environment, ProbeCaching caching)
    : m_environment(std::move(environment)), m_caching(caching) {}

Path Prober::find(const std::string& program, const std::vector<Path>& folders) const {
  Path found = os::find_program(program, m_environment);
  for (const Path& folder : folders) {
    if (found.empty()) found = os::find_program(folder / program, m_environment);
  }
  return found;
}

os::Captured Prober::ask(const Question& question) {
  const Path cache = os::cache_folder(m_environment);
  const Path file =
      cache / "probes" /
      digest(join(with(question.argv, question.unset), "\n") + fingerprint(question.set));
  const std::string validity = digest(os::file_stamp(find(question.argv[0])) +
                                      question.circumstances + fingerprint(m_environment));
  if (m_caching.recall && !cache.empty()) {
    if (const auto answer = recall(file, validity)) {
      m_has_recalled = true;
      return *answer;
    }
  }

  os::Command command{question.argv, {}, overlaid(m_environment, question.set), false};
  command.env["LC_ALL"] = "C";
  // Compiler drivers leave folders behind, even when they only tell their version.
  std::optional<os::PrivateFolder> scratch;
  try {
    const Path folder = scratch.emplace().path();
    for (const char* name : {"TMPDIR", "TMP", "TEMP"}) command.env[name] = folder.string();
  } catch (const Error&) {
    // Most probes need no temporary folder.
  }
  for (const std::string& name : question.unset) command.env.erase(name);
  const std::chrono::seconds timeout(parse_integer(lookup(m_environment, "GPUBUILD_PROBE_TIMEOUT"))
                                         .value_or(k_default_timeout_seconds));
  os::Captured answer = question.patience == Patience::gives_up
                            ? os::capture(command, timeout)
                            : capture_patiently(command, timeout);
  const bool is_transient = answer.exit.timed_out || answer.exit.signal != 0 ||
                            (question.patience == Patience::waits_and_retries && !answer.exit.ok());
  if (m_caching.remember && !cache.empty() && !is_transient) remember(file, validity, answer);
  return answer;
}

bool Prober::stop_recalling() {
  m_caching.recall = false;
  return std::exchange(m_has_recalled, false);
}

}  // namespace gpubuild::host
