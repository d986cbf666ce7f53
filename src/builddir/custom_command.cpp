#include "gpubuild/builddir/custom_command.hpp"

#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/schedule/protocol.hpp"

namespace gpubuild::builddir {

bool await_shells_turn(os::ProcessId shell, const Path& output, const compiler::Context& context) {
  if (!context.takes_turns) return true;
  schedule::Client client(context.socket_file);
  client.submit({schedule::Role::custom, shell, output.generic_string(), context.build_dir});
  return client.await_order().body.kind == schedule::Order::Kind::run;
}

std::string shell_exports(const compiler::Context& context) {
  std::string text;
  for (const auto& [name, value] : context.restored)
    text += format("export {}={};", name, shell_quote(value));
  return text;
}

std::string recipe_preamble(const compiler::Context& context, std::string_view line) {
  // Make reads these marks only at the start of a line, where the prefix now stands.
  const std::string_view command = split_once(line, R"x( || echo exit 75)" && )x").second;
  const std::string_view marks = command.substr(0, command.find_first_not_of("@-+ "));
  if (trim(marks).empty()) return shell_exports(context);
  return shell_exports(context) + format("({}\n)\nexit {}\n", command.substr(marks.size()),
                                         has_text(marks, "-") ? "0" : "$?");
}

// Make shows commands only when it is asked for the real ones.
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

}  // namespace gpubuild::builddir
