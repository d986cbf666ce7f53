// The programs that the Windows tests need, chosen by the name of this one's file. Each appends its
// name and arguments to the file in STAND_IN_LOG.
#include <list>
#include <thread>

#include <windows.h>
// After windows.h.
#include <shellapi.h>

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/loop.hpp"
#include "gpubuild/base/os/process_tree.hpp"
#include "gpubuild/base/os/system.hpp"

using namespace gpubuild;

namespace {

std::string variable(const char* name) {
  return lookup(os::environment(), name);
}

// As Windows itself splits them.
Words arguments() {
  int count = 0;
  wchar_t** const values = CommandLineToArgvW(GetCommandLineW(), &count);
  Words words;
  for (int at = 1; at < count; ++at) words.push_back(Path(values[at]).string());
  return words;
}

int show(const Words& words) {
  os::print(os::Channel::output, join(words, "|"));
  os::print(os::Channel::error,
            format("{} in {}", variable("SHOWN"), std::filesystem::current_path()));
  return static_cast<int>(words.size());
}

int cmake(const Words& words) {
  if (words[0] == "-S") {
    write_file(".gpubuild/has-launchers", "");
    write_file("CMakeCache.txt", replace_all(join(words, "\r\n"), "\n-D", "\n"));
    if (words.back().starts_with("--trace-redirect="))
      write_file(std::string(split_once(words.back(), "=").second), "");
  }
  os::print(os::Channel::output, words[0] == "--version" ? "cmake version 3.31.0\r\n" : "");
  return 0;
}

// Starts all the commands of the file in STAND_IN_JOBS at once.
int ninja() {
  std::list<os::Child> jobs;
  for (const std::string& line : split(read_file(variable("STAND_IN_JOBS")).value_or(""), "\n"))
    jobs.emplace_back(os::Command{shell_split(line)}, os::RunOptions());
  int status = 0;
  for (const os::Child& job : jobs) {
    os::wait_until([&] { return job.exit().has_value(); });
    status |= job.exit()->code;
  }
  return status;
}

// NAME MILLISECONDS MEBIBYTES. It leaves its process number in NAME.pid.
int compiler(const Words& words) {
  write_file(words[0] + ".pid", std::to_string(os::current_process()));
  os::append_to_file(variable("STAND_IN_LOG"), format("+{}\n", words[0]));
  const std::string memory(static_cast<size_t>(std::stoi(words[2])) << 20, 'x');
  std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(words[1])));
  os::append_to_file(variable("STAND_IN_LOG"), format("-{}\n", words[0]));
  return has_text(memory, "y") ? 1 : 0;
}

}  // namespace

int main() {
  const std::string name = os::own_path().stem().string();
  const Words words = arguments();
  if (name == "show" || name == "nvcc") return show(words);
  if (name == "cc") return compiler(words);
  os::append_to_file(variable("STAND_IN_LOG"), format("{} {}\n", name, join(words, " ")));
  if (name == "cmake") return cmake(words);
  if (name == "ninja") return ninja();
  if (name == "ctest" && words[0] == "--show-only=json-v1")
    os::print(os::Channel::output, "{\r\n\"tests\": [{\"name\": \"quick\"}]\r\n}");
  if (name == "hipInfo")
    os::print(os::Channel::output, read_file(variable("STAND_IN_ANSWER")).value_or(""));
  return 0;
}
