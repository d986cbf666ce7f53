#include "gpubuild/driver/custom_command.hpp"

#include <fstream>

#include "gpubuild/base/os/process_tree.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/schedule/protocol.hpp"

namespace gpubuild::driver {
namespace {

Path cancellation_of(os::ProcessId shell, const compiler::Context& context) {
  return context.run_folder / format("cancelled-{}", shell);
}

// A shell that is replaced by `exec` could not give its token back.
bool needs_token(std::string_view line) {
  const Words words = split(line, " \t\n;&|()");
  const auto is_make = [](const Path& word) {
    return word.filename() == "make" || word.filename() == "gmake";
  };
  return find_where(words, is_make) && !contains(words, "exec");
}

}  // namespace

bool await_shells_turn(os::ProcessId shell, const Path& output, const compiler::Context& context) {
  if (!context.takes_turns) return true;
  schedule::Client client(context.socket_file);
  client.submit({schedule::Role::custom, shell, output.generic_string(), context.build_dir});
  return client.await_order().body.kind == schedule::Order::Kind::run;
}

void note_cancelled(os::ProcessId shell, const compiler::Context& context) {
  write_file(cancellation_of(shell, context), "");
}

// Some shells start a subshell for the command in backquotes.
bool was_cancelled(const compiler::Context& context) {
  const os::ProcessId parent = os::parent_process();
  std::error_code ignored;
  return context.takes_turns &&
         (std::filesystem::remove(cancellation_of(parent, context), ignored) ||
          std::filesystem::remove(cancellation_of(os::parent_of(parent), context), ignored));
}

std::string shell_exports(const compiler::Context& context) {
  std::string text;
  for (const auto& [name, value] : context.restored)
    text += format("export {}={};", name, shell_quote(value));
  return text;
}

// Every Make knows a jobserver by its descriptors, and only the newest by a name.
std::string share_jobserver(const compiler::Context& context, std::string_view line) {
  if (context.jobserver.empty()) return {};
  std::string opening = format("exec 8<>{};", shell_quote(context.jobserver.string()));
  if (!needs_token(line)) return opening;
  std::ifstream pipe;
  pipe.rdbuf()->pubsetbuf(nullptr, 0);
  pipe.open(context.jobserver, std::ios::binary);
  return pipe.get() == EOF ? opening : opening + "trap 'printf + >&8' EXIT;";
}

std::string recipe_preamble(const compiler::Context& context, std::string_view line) {
  std::string text = shell_exports(context);
  // Make reads these marks only at the start of a line, where the prefix now stands.
  const std::string_view command = split_once(line, R"x( || echo exit 75)" && )x").second;
  const std::string_view marks = command.substr(0, command.find_first_not_of("@-+ "));
  if (trim(marks).empty()) return text;
  return text + format("({}\n)\nexit {}\n", command.substr(marks.size()),
                       has_text(marks, "-") ? "0" : "$?");
}

// Only Ninja's prefixes are taken out: Make shows commands only when the user asks for them.
std::string without_launchers(std::string_view line) {
  static const bool k_is_cmds = os::family() == "windows";
  const std::string_view ending = k_is_cmds ? "&& " : " launch --exports` && ";
  std::string text;
  for (size_t turn = 0; (turn = line.find("\" launch --turn ", 1)) != std::string_view::npos;) {
    const size_t start = line.rfind(k_is_cmds ? "\"" : "printf %s ", turn - 1);
    const size_t end = line.find(ending, turn);
    if (start == std::string_view::npos || end == std::string_view::npos) break;
    text.append(line.substr(0, start));
    line.remove_prefix(end + ending.size());
  }
  return text.append(line);
}

}  // namespace gpubuild::driver
