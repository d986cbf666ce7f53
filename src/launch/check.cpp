#include "gpubuild/launch/check.hpp"

#include "gpubuild/compile/depfile.hpp"
#include "gpubuild/host/compilers.hpp"
#include "gpubuild/launch/attempt.hpp"
#include "gpubuild/os/file.hpp"
#include "gpubuild/os/system.hpp"
#include "gpubuild/os/terminal.hpp"
#include "gpubuild/util/glob.hpp"
#include "gpubuild/util/hash.hpp"
#include "gpubuild/util/json.hpp"

namespace gpubuild::launch {
namespace {

namespace fs = std::filesystem;

constexpr int k_answer_format = 1;

// Each check has a folder and a target of its own.
std::string without_random_names(std::string_view text) {
  constexpr std::string_view k_target = "cmTC_";
  constexpr size_t k_random_digits = 5;
  std::string plain = replace_all(text, fs::current_path().generic_string(), ".");
  for (size_t at = 0; (at = plain.find(k_target, at)) != std::string::npos;)
    plain.erase(at += k_target.size(), k_random_digits);
  return plain;
}

// A project may write a check's sources anew for each configure.
std::string fingerprint_of(const Path& file) {
  constexpr uintmax_t k_largest_read = 256 << 10;
  std::error_code error;
  const bool is_read =
      !file.string().starts_with("/usr/") && fs::file_size(file, error) <= k_largest_read;
  return is_read ? os::content_digest(file) : os::file_stamp(file);
}

Words with_response_files(const Words& argv) {
  Words words;
  for (const std::string& word : argv) {
    const auto text = word.ends_with(".rsp") ? read_file(trim(word, "@")) : std::nullopt;
    append(words, text ? shell_split(*text) : Words{word});
  }
  return words;
}

// Of every file that the linker might take for a -l.
std::string library_stamps(const Words& words) {
  std::vector<Path> folders = os::search_path(lookup(os::environment(), "LIBRARY_PATH"));
  append(folders, {"/usr/local/lib", "/usr/local/lib64", "/usr/lib", "/usr/lib64"});
  append(folders, glob("/usr/lib/*-linux-*"));
  Words names{"c"};
  for (size_t at = 1; at < words.size(); ++at) {
    const std::string& word = words[at];
    const std::string value = word.size() > 2         ? word.substr(2)
                              : at + 1 < words.size() ? words[at + 1]
                                                      : "";
    if (word.starts_with("-L")) folders.emplace_back(value);
    if (word.starts_with("-l")) names.push_back(value);
  }
  std::string stamps;
  for (const Path& folder : folders) {
    for (const std::string& name : names) {
      for (const char* kind : {"so", "a"})
        stamps += os::file_stamp(folder / format("lib{}.{}", name, kind)) + "\n";
    }
  }
  return stamps;
}

std::string key_of(const compile::Command& command) {
  const Words words = with_response_files(full_command(command));
  std::string text = os::file_stamp(os::find_program(command.compiler[0], os::environment()));
  for (const std::string& word : words) {
    text += "\n" + without_random_names(word);
    for (const std::string& part : split(word, ",=")) {
      if (is_file(part) && part != command.flags.output) text += " " + fingerprint_of(part);
    }
  }
  for (const host::Backend backend : {host::Backend::hip, host::Backend::cuda}) {
    for (const std::string& name : with(host::compiler_variables(backend), {"PATH"}))
      text += "\n" + lookup(os::environment(), name);
  }
  return strong_digest(command.flags.compiles_only ? text : text + library_stamps(words));
}

bool is_understood(const compile::Command& command) {
  using Kind = compile::CompilerKind;
  static const Words k_extensions{".c", ".cc", ".cpp", ".cxx", ".cu", ".hip"};
  const compile::Flags& flags = command.flags;
  // From CompilerABI, CMake reads what the compiler says of its own set-up.
  const auto is_special = [](const std::string& word) {
    return (word.starts_with("-M") && !contains(Words{"-MD", "-MT", "-MF"}, word)) ||
           has_text(word, "CompilerABI") || has_text(word, "native");
  };
  return command.identity.kind != Kind::unknown && command.identity.kind != Kind::msvc &&
         !flags.output.empty() && !find_where(command.compiler, is_special) &&
         (flags.compiles_only ? contains(k_extensions, flags.source.extension().string())
                              : flags.source.empty());
}

// A change to one of these has the project configured again.
void note_sources_read(const Path& store, const Words& files) {
  const Words roots = split(read_file(store.parent_path() / k_roots_file).value_or(""), "\n");
  const Words known = split(read_file(store / k_checked_headers).value_or(""), "\n");
  for (const std::string& name : roots.size() == 2 ? files : Words()) {
    const Path file = absolute_here(name);
    if (is_within(file, roots[0]) && !is_within(file, roots[1]) && !contains(known, file.string()))
      os::append_to_file(store / k_checked_headers, format("{}\n", file));
  }
}

// A check is built once, so its build tool can do without the file.
Words take_prerequisites(const Path& depfile) {
  Words files = compile::read_prerequisites(depfile);
  std::error_code ignored;
  fs::remove(depfile, ignored);
  for (std::string& file : files) file = without_random_names(file);
  return files;
}

class Answer {
public:
  Answer(const Path& store, const compile::Command& command)
      : m_record(store / "checks" / key_of(command)),
        m_copy(Path(m_record).concat(".out")),
        m_output(command.flags.output) {}

  // Writes the output, if the answer still holds.
  std::optional<Attempt> recall() const {
    const Json json = read_json(m_record);
    if (!json.is_object() || json.value("format", 0) != k_answer_format) return std::nullopt;
    const Json files = json.value("files", Json::array());
    for (const Json& file : files) {
      if (fingerprint_of(file.at(0).get<std::string>()) != file.at(1).get<std::string>())
        return std::nullopt;
    }
    std::error_code error;
    fs::copy_file(m_copy, m_output, fs::copy_options::overwrite_existing, error);
    if (error) return std::nullopt;
    return Attempt{.out = json.value("out", ""), .err = json.value("err", "")};
  }

  void keep(const Attempt& attempt, const Words& files) const {
    Json json{{"format", k_answer_format}, {"out", attempt.out}, {"err", attempt.err}};
    for (const std::string& file : files) json["files"].push_back({file, fingerprint_of(file)});
    std::error_code error;
    fs::create_directories(m_record.parent_path(), error);
    fs::remove(m_record, error);
    fs::copy_file(m_output, m_copy, fs::copy_options::overwrite_existing, error);
    if (!error) os::append_to_file(m_record, json_line(json));
  }

private:
  Path m_record;
  Path m_copy;
  Path m_output;
};

Attempt run_check(const Path& store, const compile::Command& command, const Answer& answer) {
  const Conditions conditions{.environment = os::environment(), .hold_output = true};
  const Path folder = absolute_here(command.flags.output).parent_path();
  const size_t files_before = list_folder(folder).size();
  Words read;
  Attempt attempt;
  if (command.flags.compiles_only) {
    Words argv = full_command(command);
    if (command.flags.depfile.empty())
      append(argv, {"-MD", "-MF", format("{}.d", command.flags.output)});
    const compile::Command listing = compile::read_command(argv, os::environment());
    attempt = compile_directly(listing, conditions);
    read = take_prerequisites(listing.flags.depfile);
    note_sources_read(store, read.empty() ? Words{command.flags.source.string()} : read);
  } else {
    attempt = run_program(full_command(command), conditions);
  }
  const bool made_only_output = list_folder(folder).size() == files_before + 1;
  if (attempt.exit.ok() && made_only_output && read.empty() != command.flags.compiles_only)
    answer.keep(attempt, read);
  return attempt;
}

}  // namespace

int launch_check(const Path& store, const Words& argv) {
  const compile::Command command = compile::read_command(argv, os::environment());
  if (!is_understood(command)) return os::replace_process({argv});
  const Answer answer(store, command);
  auto attempt = answer.recall();
  if (!attempt) attempt = run_check(store, command, answer);
  os::print(os::Channel::output, attempt->out);
  os::print(os::Channel::error, attempt->err);
  if (attempt->exit.signal != 0) os::die_of(attempt->exit.signal);
  return attempt->exit.code;
}

}  // namespace gpubuild::launch
