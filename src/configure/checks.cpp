#include "gpubuild/configure/checks.hpp"

#include <set>

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/builddir/directory.hpp"
#include "gpubuild/compiler/depfile.hpp"
#include "gpubuild/compiler/launcher.hpp"

namespace gpubuild::configure {
namespace {

// In the folder of answers: the files that checks have read, one on each line.
constexpr std::string_view k_checked_headers = "read";

// A check that hits in the cache opens none of its files, so they are listed here.
void note_files_read(const Path& folder, const Words& files) {
  const Path build_dir = builddir::owner_of(folder.parent_path().parent_path()).build_dir;
  if (build_dir.empty()) return;
  const Words known = split(read_file(folder / k_checked_headers).value_or(""), "\n");
  for (const std::string& name : files) {
    const Path file = absolute_here(name);
    if (!is_within(file, build_dir) && !contains(known, file.string()))
      os::append_to_file(folder / k_checked_headers, format("{}\n", file));
  }
}

// Whether a check's compile may go through the cache. CMake's CompilerABI test may not, since CMake
// reads the compiler's set-up from its output.
bool is_ordinary(const compiler::Command& command) {
  const auto is_special = [](const std::string& word) {
    return (word.starts_with("-M") && !contains(Words{"-MD", "-MT", "-MF"}, word)) ||
           has_text(word, "CompilerABI");
  };
  return uncacheable_form(command).empty() && command.flags.source.extension() != ".s" &&
         !find_where(command.compiler, is_special);
}

// A host compile that includes nothing takes no longer than a hit, and half as long as a miss.
bool is_light(const compiler::Command& command) {
  return command.is_plain_host_compile() &&
         !has_text(read_file(command.flags.source).value_or(""), "#include");
}

}  // namespace

// CMake's modules are known by the help texts that they give their entries.
Words check_results(const cmake::Cache& cache) {
  std::set<std::string> names;
  for (const cmake::CacheEntry& entry : cache) {
    if (entry.help.starts_with("Test ") || entry.help.starts_with("Have "))
      names.insert({entry.name, entry.name + "_COMPILED", entry.name + "_EXITCODE"});
    if (entry.help.starts_with("CHECK_TYPE_SIZE")) names.insert({entry.name, "HAVE_" + entry.name});
  }
  Words lines;
  for (const cmake::CacheEntry& entry : cache) {
    if (entry.type == "INTERNAL" && names.contains(entry.name))
      append(lines, {"//" + entry.help, format("{}:INTERNAL={}", entry.name, entry.value)});
  }
  return lines;
}

std::optional<compiler::CompileResult> launch_check(const Path& folder, const Words& argv) {
  const compiler::Command command = compiler::read_command(argv, os::environment());
  if (!is_ordinary(command)) return compiler::CompileResult{.exit = {os::replace_process({argv})}};
  const compiler::Flags& flags = command.flags;
  const auto text = read_file(lookup(os::environment(), k_checks_variable));
  compiler::Context context =
      compiler::parse_context(text.value_or("")).value_or(compiler::Context());
  // CMake gives each check's folder and target a random name, so they count as its checkout.
  context.source_dir = std::filesystem::current_path();
  context.build_dir = flags.output.parent_path();
  if (is_light(command)) context.cache.clear();

  const Path depfile = flags.depfile.empty() ? Path(flags.output).concat(".d") : flags.depfile;
  const bool gets_depfile =
      flags.depfile.empty() && command.kind != compiler::CompilerKind::unknown;
  auto result =
      launch_compile(gets_depfile ? with(argv, {"-MD", "-MF", depfile.string()}) : argv, context);
  note_files_read(folder, with(compiler::read_prerequisites(depfile), {flags.source.string()}));
  // A check is built once, so its build tool can do without the file.
  std::error_code ignored;
  std::filesystem::remove(depfile, ignored);
  return result;
}

std::vector<Path> headers_read_by_checks(const Path& build_dir) {
  const Words names = split(
      read_file(builddir::state_folder(build_dir) / builddir::k_answers_folder / k_checked_headers)
          .value_or(""),
      "\n");
  const std::set<Path> files(names.begin(), names.end());
  return {files.begin(), files.end()};
}

}  // namespace gpubuild::configure
