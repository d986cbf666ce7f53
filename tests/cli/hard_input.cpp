#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

struct HardProject : Sandbox {
  HardProject() { project("p NONE"); }
};

std::string as_utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    for (const bool high : {big_endian, !big_endian})
      bytes += static_cast<char>(high ? unit >> 8 : unit & 0xff);
  }
  return bytes;
}

}  // namespace

TEST_CASE_FIXTURE(HardProject, "a preset reads the same however it was saved") {
  const std::string clean = "[cmake]\n\tWHO\t= 'caf\xc3\xa9'\n";
  const std::u16string wide = u"\ufeff[cmake]\r\n\tWHO\t= 'caf\u00e9'\r\n";
  for (const std::string& text :
       {clean, "\xef\xbb\xbf" + clean, replace_all(clean, "\n", "\r\n"),
        replace_all(clean, "\n", "\r"), as_utf16(wide, false), as_utf16(wide, true)}) {
    write("gpubuild.toml", text);
    CHECK(plan().variable("WHO") == "caf\xc3\xa9");
  }
}

TEST_CASE_FIXTURE(HardProject, "a host file may be saved as PowerShell saves it") {
  write("host.json", as_utf16(u"\ufeff{\"os\": {\"family\": \"windows\"}, \"cores\": 3, "
                              u"\"memory_bytes\": 9000000000}\r\n",
                              false));
  CHECK(plan("--host-file host.json").jobs() == 3);
}

TEST_CASE_FIXTURE(HardProject, "a near miss gets its line and its fix") {
  const std::pair<const char*, const char*> rows[] = {
      {"A = \xe2\x80\x9cx\xe2\x80\x9d", "straight quotes"},
      {"A = True", "lower case"},
      {R"(A = "C:\Users\me")", "forward slashes"},
      {R"(A = "C:\temp\bin")", "forward slashes"},
      {"A\xc2\xa0= 1", "no-break space"},
      {"A = 'caf\xe9'", "as UTF-8"},
      {"```", "remove the Markdown"},
      {"A = ON", "in quotes"},
      {"A = \xc3\xa9t\xc3\xa9", "in quotes"},
      {"CAF\xc3\x89 = 1", "in quotes"},
      {"[Defaults]", "did you mean 'defaults'?"},
  };
  for (const auto& [line, fix] : rows) {
    write("gpubuild.toml", format("[cmake]\n{}\n", line));
    const std::string message = refusal("");
    CHECK(message == Has{"gpubuild.toml:2: "});
    CHECK(message == Has{fix});
  }
}

TEST_CASE_FIXTURE(HardProject, "past the limits comes a refusal, in little memory") {
  std::string doubling = "[cmake]\nA = '{v40}'\n[values]\nv0 = 'x'\n";
  for (int level = 1; level <= 40; ++level)
    doubling += format("v{0} = '{{v{1}}}{{v{1}}}'\n", level, level - 1);
  for (int level = 0; level < 30; ++level)
    write(format("{}.toml", level), format("extends = '{}.toml'", level + 1));
  std::string dotted = "a";
  for (int level = 0; level < 100000; ++level) dotted += ".a";
  const std::pair<std::string, const char*> rows[] = {
      {std::string(2 << 20, '#'), "1 MiB at most"},
      {doubling, "grows past"},
      {"extends = '0.toml'", "more than 16 files"},
      {"extends = 'gpubuild.toml'", "extending itself"},
      {format("[cmake]\nA = [{}]", join(Words(20000, "'a'"), ",\n")), "past 10000 items"},
      {format("[cmake]\nA = '{{{}'", std::string(1000, '(')), "nested more than"},
      {"a = " + std::string(100000, '['), "gpubuild.toml:1"},
      {dotted + " = 1", "gpubuild.toml:1"},
  };
  for (const auto& [text, message] : rows) {
    write("gpubuild.toml", text);
    const Result result = shell("ulimit -v 400000; ulimit -t 10; gpubuild --dry-run");
    CHECK(result.status == k_exit_usage);
    CHECK(result.err == Has{message});
  }
}

}  // namespace gpubuild::test
