#include "gpubuild/driver/exec/mirrors.hpp"

#include "conventions.hpp"
#include "gpubuild/base/error.hpp"
#include "gpubuild/base/hash.hpp"
#include "gpubuild/base/os/process_tree.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/compiler/arguments.hpp"

namespace gpubuild::exec {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view k_store_folder = "mirrors";
// The copy of gpubuild that each shim is a hard link to. Every release must be able to use an
// earlier one's copy, so a shim does little.
constexpr std::string_view k_shim_program = "gpubuild-shim";
// In a mirror: the path of the folder that it stands for.
constexpr std::string_view k_origin_file = ".gpubuild-origin";
// Names the gpubuild that runs the command.
const std::string k_exec_variable = "GPUBUILD_EXEC";
// The value that `exec` gives CCACHE_DISABLE. It tells that setting from the user's own, which
// stays.
const std::string k_disabled_by_exec = "by gpubuild exec";
// Names the store, since the command may change HOME.
const std::string k_store_variable = "GPUBUILD_MIRRORS";

Path origin_of(const Path& mirror) {
  return read_file(mirror / k_origin_file).value_or("");
}

// A file that exists is no error, since another `exec` may be making the same one.
void throw_unless_there(const std::error_code& error, const Path& file) {
  if (error && error != std::errc::file_exists)
    throw host_error(format("cannot make {}: {}", file, error.message()),
                     "set XDG_CACHE_HOME to a folder that can hold programs and links");
}

void link_to_real(const Path& real, const Path& link) {
  std::error_code error;
  fs::create_symlink(real, link, error);
  throw_unless_there(error, link);
}

// A shim is known by its size, since an archive of the cache folder may have turned the links into
// copies.
bool is_shim(const Path& file, const Path& shim_program) {
  std::error_code ignored;
  return fs::file_size(file, ignored) == fs::file_size(shim_program, ignored);
}

// A program that has been uninstalled must not be found any more.
void remove_stale_entries(const Path& real, const Path& mirror, const Path& shim_program) {
  for (const Path& entry : list_folder(mirror)) {
    std::error_code ignored;
    if ((is_link(entry) || is_shim(entry, shim_program)) && !path_exists(real / entry.filename()))
      fs::remove(entry, ignored);
  }
}

bool is_gpu_compiler(const std::string& name) {
  const compiler::CompilerKind kind = compiler::kind_by_name(name);
  return kind == compiler::CompilerKind::nvcc || kind == compiler::CompilerKind::hipcc;
}

std::string with_real_paths(std::string text, const Path& store) {
  const std::string start = store.string() + "/";
  for (size_t at = 0; (at = text.find(start, at)) != std::string::npos; ++at) {
    const auto name = text.begin() + static_cast<ptrdiff_t>(at + start.size());
    const std::string mirror(text.begin() + static_cast<ptrdiff_t>(at),
                             std::find_if_not(name, text.end(), is_name_character));
    const std::string real = origin_of(mirror).string();
    if (!real.empty()) text.replace(at, mirror.size(), real == "/" ? "" : real);
  }
  return text;
}

// The program that a shim stands for; empty for any other file.
Path program_behind(const Path& shim) {
  constexpr int k_deepest = 3;
  Path folder = shim;
  for (int depth = 0; depth < k_deepest; ++depth) {
    folder = folder.parent_path();
    if (const Path real = origin_of(folder); !real.empty())
      return real / shim.lexically_relative(folder);
  }
  return {};
}

}  // namespace

bool is_compiler_name(const std::string& name) {
  const compiler::CompilerKind kind = compiler::kind_by_name(name);
  const Words parts = split(name, "-");
  const auto is_other_tool = [](const std::string& part) {
    return contains(Words{"ar", "nm", "ranlib"}, part);
  };
  return kind != compiler::CompilerKind::unknown && kind != compiler::CompilerKind::msvc &&
         !find_where(parts, is_other_tool) && !name.ends_with(".profile");
}

Mirrors::Mirrors(const Environment& environment) {
  const Path cache = os::cache_folder(environment);
  // Make and PATH would split a path at a space or a colon.
  if (cache.empty() || real_path(cache).string().find_first_of(": \t") != std::string::npos) {
    throw host_error("exec keeps links to the compilers in your cache folder, whose path must have "
                     "no space or colon",
                     "set XDG_CACHE_HOME to such a folder");
  }
  // Machines of several kinds may share one home folder.
  m_store = real_path(cache) / k_store_folder / os::machine();
  const Path program = m_store / k_shim_program;
  if (is_file(program)) return;
  make_folder(m_store);
  const Path copy = format("{}-{}", program, os::current_process());
  std::error_code error;
  if (fs::copy_file(os::lasting_path(), copy, fs::copy_options::overwrite_existing, error))
    fs::create_hard_link(copy, program, error);
  remove_tree(copy);
  throw_unless_there(error, program);
}

Environment Mirrors::variables() const {
  // A ccache in front of a shim would take that for the compiler, and miss a change of the real
  // one.
  Environment variables{{k_exec_variable, os::lasting_path().string()},
                        {k_store_variable, m_store.string()}};
  if (!os::environment().contains("CCACHE_DISABLE"))
    variables["CCACHE_DISABLE"] = k_disabled_by_exec;
  return variables;
}

Path Mirrors::open(const Path& real, std::string_view kind) const {
  Path mirror = m_store / digest(format("{} {}", kind, real));
  if (origin_of(mirror) != real) write_file(mirror / k_origin_file, real.string());
  return mirror;
}

void Mirrors::add_shim(const Path& shim) const {
  std::error_code error;
  fs::create_hard_link(m_store / k_shim_program, shim, error);
  throw_unless_there(error, shim);
}

Path Mirrors::of_programs(const Path& folder, const Words& names) {
  const Path root = folder.parent_path();
  Path mirror = open(root, "programs in " + folder.filename().string()) / folder.filename();
  make_folder(mirror);
  remove_stale_entries(folder, mirror, m_store / k_shim_program);
  for (const std::string& name : names) add_shim(mirror / name);
  if (!find_where(names, is_gpu_compiler)) return mirror;

  // Builds take the folder above a GPU compiler's for its toolkit.
  for (const std::string& name : conventions().companions) {
    if (path_exists(folder / name)) link_to_real(folder / name, mirror / name);
  }
  for (const Path& entry : list_folder(root)) {
    if (entry != folder) link_to_real(entry, mirror.parent_path() / entry.filename());
  }
  append_new(m_toolkits, mirror.parent_path());
  return mirror;
}

void Mirrors::fill(const Path& real, const Path& mirror, const Path& part) const {
  const Words& program_folders = conventions().toolkit_programs;
  make_folder(mirror / part);
  remove_stale_entries(real / part, mirror / part, m_store / k_shim_program);
  for (const Path& entry : list_folder(real / part)) {
    const Path name = part / entry.filename();
    const auto lies_in_it = [&](const std::string& folder) { return is_within(folder, name); };
    if (find_where(program_folders, lies_in_it) && is_folder(entry)) {
      fill(real, mirror, name);
    } else if (contains(program_folders, part.generic_string()) &&
               is_compiler_name(entry.filename().string()) &&
               !os::find_program(entry, {}).empty()) {
      add_shim(mirror / name);
    } else {
      link_to_real(entry, mirror / name);
    }
  }
}

Path Mirrors::of_toolkit(const Path& root) {
  Path mirror = open(root, "toolkit");
  fill(root, mirror, {});
  append_new(m_toolkits, mirror);
  return mirror;
}

std::vector<Path> Mirrors::foreign_files() const {
  std::vector<Path> files;
  for (const Path& mirror : m_toolkits) {
    for (const Path& file : files_below(mirror)) {
      if (!is_link(file) && file.filename() != k_origin_file &&
          !is_shim(file, m_store / k_shim_program))
        files.push_back(file);
    }
  }
  return files;
}

std::optional<os::Command> command_without_mirrors(const Words& arguments) {
  const Path own = os::lasting_path();
  const std::string running = lookup(os::environment(), k_exec_variable);
  const Path compiler =
      own.filename().string().starts_with("gpubuild") ? Path() : program_behind(own);
  if (!compiler.empty()) {
    const Words words = with({compiler.string()}, arguments);
    return os::Command{is_file(running) ? with({running, "launch", "--exec"}, words) : words};
  }
  if (running.empty()) return std::nullopt;

  const Path store = lookup(os::environment(), k_store_variable);
  os::Command command{with({own.string()}, arguments), {}, os::environment(), false};
  for (const std::string& name : {k_exec_variable, k_store_variable}) command.env.erase(name);
  if (lookup(command.env, "CCACHE_DISABLE") == k_disabled_by_exec)
    command.env.erase("CCACHE_DISABLE");
  if (store.empty()) return command;
  for (std::string& word : command.argv) word = with_real_paths(word, store);
  for (auto& [name, value] : command.env) value = with_real_paths(value, store);
  return command;
}

}  // namespace gpubuild::exec
