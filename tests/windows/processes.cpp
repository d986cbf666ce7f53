#include <thread>

#include <windows.h>

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/loop.hpp"
#include "gpubuild/base/os/process_tree.hpp"
#include "gpubuild/base/os/socket.hpp"
#include "windows.hpp"

namespace gpubuild::test {
namespace {

const Words k_awkward{"",         "a b",     "a\tb",         R"(C:\a b\)", R"(say "x y")",
                      R"(\"\\")", "a&b|c^d", "\xe6\x97\xa5", "-DA=1;2"};

bool ends_soon(os::ProcessId process) {
  for (int tries = 0; tries < 1000 && os::is_running(process); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return !os::is_running(process);
}

}  // namespace

TEST_CASE_FIXTURE(Windows,
                  "arguments, variables, the folder and the status pass through the launcher") {
  env["Shown"] = "\xd0\xb6";
  Words argv{"gpubuild", "launch", "show"};
  append(argv, k_awkward);
  const Result result = run(argv);
  CHECK(result.out == join(k_awkward, "|"));
  CHECK(result.err == format("\xd0\xb6 in {}", dir));
  CHECK(result.status == std::ssize(k_awkward));
}

TEST_CASE_FIXTURE(Windows, "a batch file is found, and its arguments are not read as commands") {
  write("tools/hipcc", "#!/usr/bin/perl");
  write("tools/hipcc.bat", "@show %*\r\n");
  const Words words{"-DA=1", "a b", R"(C:\a b\)", "x&echo y", "(a)"};
  Words argv{"tools/hipcc"};
  append(argv, words);
  CHECK(run(argv).out == join(words, "|"));
  CHECK(error_of([&] { run({"tools/hipcc", "a\nb"}); }) == Has{"line break"});
}

TEST_CASE_FIXTURE(Windows, "the launcher repairs a depfile with backslashes") {
  stand_in(root / "bin/nvcc");
  write("inc/a.h", "");
  write("k.cu", "");
  write("k.d", "k.obj : k.cu \\\r\n inc\\a.h \\\r\n a.h \\\r\n C:\\gone\\b.h\r\n");
  // The stand-in's status is the number of its arguments, so they come through the environment.
  env["NVCC_APPEND_FLAGS"] = R"(-MD -MF k.d -I.\inc -c k.cu)";
  CHECK(gpubuild("launch nvcc").status == 0);
  CHECK(read("k.d") == "k.obj: \\\n k.cu \\\n inc\\a.h \\\n inc/a.h\n");

  // Tools that write in the ANSI code page fail no compile.
  write("flags", "-Icaf\xe9");
  env["NVCC_APPEND_FLAGS"] += " @flags";
  write("k.d", "k.obj: caf\xe9.h\n");
  CHECK(gpubuild("launch nvcc").status == 0);
}

TEST_CASE_FIXTURE(Windows, "when gpubuild is killed, so is everything that it started") {
  project("p NONE");
  write("../jobs", "cc plain 600000 1");
  const std::string pid_file = "build/release/plain.pid";
  const auto kill_gpubuild_alone = [&] {
    if (!exists(pid_file)) return;
    const os::ProcessId gpubuild = os::parent_of(os::parent_of(std::stoi(read(pid_file))));
    HANDLE process = OpenProcess(PROCESS_TERMINATE, FALSE, static_cast<DWORD>(gpubuild));
    TerminateProcess(process, 9);
    CloseHandle(process);
  };
  const os::RunOptions options{.on_output = [](std::string_view) {},
                               .on_tick = kill_gpubuild_alone};
  CHECK(os::run({{"gpubuild"}, dir, env, false}, options).code == 9);
  CHECK(ends_soon(std::stoi(read(pid_file))));
}

TEST_CASE_FIXTURE(Windows, "a command that takes too long is ended") {
  const os::Captured answer =
      os::capture({{"cc", "slow", "600000", "1"}, dir, env, false}, std::chrono::seconds(2));
  CHECK(answer.exit.timed_out);
  CHECK(ends_soon(std::stoi(read("slow.pid"))));
}

TEST_CASE("a socket hears only those who know its secret") {
  const os::PrivateFolder folder;
  std::optional<os::Connection> server;
  std::optional<std::string> heard;
  const os::Listener listener(folder.path() / "socket", [&](const os::Connection& accepted) {
    server = accepted;
    accepted.on_message([&](const auto& message) { heard = message.value_or("closed"); });
  });
  write_file(folder.path() / "guess", split(*read_file(folder.path() / "socket"))[0] + " wrong");
  for (const std::string name : {"socket", "guess"}) {
    const auto client = os::Connection::open(folder.path() / name);
    REQUIRE(client);
    client->send("hello");
    os::wait_until([&] { return heard.has_value(); });
    CHECK(*std::exchange(heard, {}) == (name == "socket" ? "hello" : "closed"));
    server.reset();
  }
}

}  // namespace gpubuild::test
