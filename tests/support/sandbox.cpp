#include "sandbox.hpp"

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/model/cmake/cache.hpp"

namespace gpubuild::test {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view k_basic_tools =
    "cmake ctest cpack ninja make cc c++ gcc g++ as ld ar ranlib nm strip readelf objdump uname sh "
    "env cat cp ln ls "
    "mkdir mv rm sleep touch grep head tail wc sort basename dirname seq true false sed tr date "
    "chmod tar gzip";

}  // namespace

Words Plan::steps() const {
  Words names;
  for (const Json& entry : json["steps"]) names.push_back(entry["name"]);
  return names;
}

const Json& Plan::step(const std::string& name) const {
  const Json* found =
      find_where(json["steps"], [&](const Json& entry) { return entry["name"] == name; });
  if (found == nullptr) throw failure("the plan has no step " + name);
  return *found;
}

TextMap Plan::variables() const {
  TextMap found;
  for (const std::string& word : argv("configure")) {
    if (const auto definition =
            word.starts_with("-D") ? cmake::parse_definition(word.substr(2)) : std::nullopt) {
      found[definition->name] = definition->value;
    }
  }
  return found;
}

std::string Plan::variable(const std::string& name) const {
  return lookup(overlaid({{name, "(unset)"}}, variables()), name);
}

Sandbox::Sandbox(const std::string& folder)
    : root(real_path(fs::temp_directory_path()) /
           format("gpubuild-test-{:x}", std::random_device()())),
      dir(root / folder) {
  for (const Path& made : {dir, root / "bin", root / "basics", root / "home", root / "tmp"})
    make_folder(made);
  if (os::family() != "windows") {
    for (const std::string& name : split(k_basic_tools)) {
      const Path program = os::find_program(name, os::environment());
      if (!program.empty()) fs::create_symlink(program, root / "basics" / name);
    }
    fs::create_symlink(GPUBUILD_BINARY, root / "basics/gpubuild");
  }
  env = {{"PATH", format("{0}/bin{1}{0}/basics", root, os::path_separator())},
         {os::family() == "windows" ? "LOCALAPPDATA" : "HOME", (root / "home").string()},
         {"TMPDIR", (root / "tmp").string()},
         {"GPUBUILD_SYSROOT", (root / "sysroot").string()}};
  for (const char* name : {"SYSTEMROOT", "TEMP"}) {
    if (os::environment().contains(name)) env[name] = os::environment().at(name);
  }
  write_file(root / "sysroot/etc/os-release", "ID=debian\nVERSION_ID=12\n");
  set_host(8, 64);
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::remove_all(root, ignored);
}

void Sandbox::write(const std::string& name, std::string_view text) const {
  write_file(path(name), text);
  // File times are coarser than a test is fast.
  fs::last_write_time(path(name), fs::file_time_type::clock::now());
}

std::string Sandbox::read(const std::string& name) const {
  return read_file(path(name)).value_or("(no such file)");
}

std::string Sandbox::stamp(const std::string& name) const {
  REQUIRE_MESSAGE(exists(name), name);
  return os::file_stamp(path(name));
}

void Sandbox::project(const std::string& head, const std::string& body) const {
  write("CMakeLists.txt",
        format("cmake_minimum_required(VERSION 3.21)\nproject({})\n{}\n", head, body));
}

void Sandbox::copy_example() const {
  for (const Path& entry : list_folder(source_file("examples/tinyblas"))) {
    if (entry.filename() != "build")
      fs::copy(entry, dir / entry.filename(), fs::copy_options::recursive);
  }
}

Path Sandbox::tool(const std::string& name, const std::string& script) const {
  Path file = has_text(name, "/") ? path(name) : root / "bin" / name;
  write(file.string(), format("#!/bin/sh\n{}\n", script));
  fs::permissions(file, fs::perms(0755));
  return file;
}

void Sandbox::tool_printing(const std::string& name, const std::string& file, int status) const {
  tool(name, format("cat {}; exit {}", shell_quote(sample(file).string()), status));
}

void Sandbox::set_host(int cores, int gibibytes) const {
  write_file(root / "sysroot/proc/self/status", format("Cpus_allowed_list:\t0-{}\n", cores - 1));
  write_file(root / "sysroot/proc/meminfo",
             format("MemTotal: {0} kB\nMemAvailable: {0} kB\n", gibibytes << 20));
}

void Sandbox::use_real_tools() {
  env["PATH"] += ":" + lookup(os::environment(), "PATH");
  env.erase("GPUBUILD_SYSROOT");
  // The machine's own GPUs stay out of it.
  for (const char* name : {"rocminfo", "amdgpu-arch", "nvidia-smi", "__nvcc_device_query"})
    tool(name, "exit 1");
}

Result Sandbox::run(const Words& argv) const {
  Result result;
  const os::Exit exit = os::run({argv, dir, env, false},
                                {.on_output = [&](std::string_view text) { result.out += text; },
                                 .on_error = [&](std::string_view text) { result.err += text; },
                                 .timeout = std::chrono::minutes(20)});
  result.status = exit.signal != 0 ? k_exit_signal + exit.signal : exit.code;
  return result;
}

Result Sandbox::gpubuild(const std::string& arguments) const {
  Words argv{fs::absolute(GPUBUILD_BINARY).string()};
  append(argv, shell_split(arguments));
  return run(argv);
}

Result Sandbox::build(const std::string& arguments) const {
  Result result = gpubuild(arguments);
  REQUIRE_MESSAGE(result.status == 0, format("gpubuild {}\n{}", arguments, result.all()));
  return result;
}

Plan Sandbox::plan(const std::string& arguments) const {
  const Result result = build("--dry-run --json " + arguments);
  return {Json::parse(result.out), result.err};
}

std::string Sandbox::refusal(const std::string& arguments, int status) const {
  const Result result = gpubuild(arguments);
  CHECK_MESSAGE(result.status == status, format("gpubuild {}\n{}", arguments, result.all()));
  return result.err;
}

Path source_file(const std::string& name) {
  return fs::absolute(GPUBUILD_SOURCE) / name;
}

Path sample(const std::string& name) {
  return source_file("tests/samples/" + name);
}

std::string sample_text(const std::string& name) {
  return read_file(sample(name)).value();
}

bool available(const std::string& requirements) {
  for (const std::string& name : split(requirements)) {
    if (contains(split(lookup(os::environment(), "GPUBUILD_TESTS_WITHOUT")), name)) return false;
    if (name.starts_with('/') ? path_exists(name)
                              : !os::find_program(name, os::environment()).empty())
      continue;
    if (lookup(os::environment(), "CI").empty()) {
      MESSAGE(format("SKIPPED for want of {}", name));
    } else {
      FAIL_CHECK(format("{} is missing, and CI skips nothing", name));
    }
    return false;
  }
  return true;
}

std::string error_of(const std::function<void()>& function) {
  try {
    function();
  } catch (const Error& error) {
    return format("{}: {} / {}", error.place(), error.what(), error.hint());
  }
  return "(no error)";
}

}  // namespace gpubuild::test
