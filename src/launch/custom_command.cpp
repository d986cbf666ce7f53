#include "gpubuild/launch/custom_command.hpp"

#include "gpubuild/schedule/client.hpp"
#include "gpubuild/util/shell_words.hpp"

namespace gpubuild::launch {
namespace {

constexpr std::string_view k_prefix_start = "gpubuild_job=";
constexpr std::string_view k_prefix_end = R"x( || echo exit 75)" && )x";

}  // namespace

bool await_shells_turn(os::ProcessId shell, const Path& output, const Context& context) {
  if (!context.takes_turns) return true;
  schedule::Client client(context.socket_file);
  client.submit({schedule::Role::custom, shell, output.generic_string(), context.build_dir});
  return client.await_order().body.kind == schedule::Order::Kind::run;
}

std::string shell_preamble(const Context& context, std::string_view line) {
  std::string text;
  for (const auto& [name, value] : context.restored)
    text += format("export {}={}\n", name, shell_quote(value));
  // Make reads these marks only at the start of a line, where the prefix now stands.
  const std::string_view command = split_once(line, k_prefix_end).second;
  const std::string_view marks = command.substr(0, command.find_first_not_of("@-+ "));
  if (trim(marks).empty()) return text;
  return text + format("({}\n)\nexit {}\n", command.substr(marks.size()),
                       has_text(marks, "-") ? "0" : "$?");
}

std::string without_launchers(std::string_view line) {
  std::string text;
  while (true) {
    size_t start = line.find(k_prefix_start);
    std::string_view ending = k_prefix_end;
    if (const size_t turn = line.find("\" launch --turn "); turn < start && turn > 0) {
      start = line.rfind('"', turn - 1);  // under cmd.exe
      ending = "&& ";
    }
    const size_t end = line.find(ending, start);
    if (end == std::string_view::npos) return text.append(line);
    text.append(line.substr(0, start));
    line.remove_prefix(end + ending.size());
  }
}

}  // namespace gpubuild::launch
