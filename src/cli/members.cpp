#include "members.hpp"

#include "gpubuild/cli/report/messages.hpp"

namespace gpubuild::cli {

int answer_for_each(const stack::Stack& stack,
                    const std::function<std::optional<Output>(const options::Invocation&)>& ask) {
  const bool as_json = stack.top().has("json");
  if (!stack.has_members()) {
    const Output answer = ask(stack.top()).value_or(Output());
    print(as_json ? json_text(answer.json) : answer.text);
    return answer.status;
  }
  report::print_notices(stack.top().notices);
  Json all{{"schema", 1}, {"members", Json::array()}};
  int status = 0;
  for (const options::Invocation* member : stack.projects()) {
    std::optional<Output> answer;
    try {
      answer = ask(*member);
    } catch (const Error& error) {
      report::print_error(stack::in_member(*member, error));
      answer = {"", {{"error", report::describe(error)}}, error.exit_status()};
    }
    if (!answer) continue;
    const options::Membership& membership = member->membership;
    status = std::max(status, answer->status);
    Json entry{{"name", membership.name}, {"needs", membership.needs}};
    entry.update(answer->json);
    entry.erase("schema");
    all["members"].push_back(entry);
    if (as_json || answer->text.empty()) continue;
    print(
        format("{}{}\n{}\n",
               report::paint(os::Channel::output, report::Colour::bold, "==> " + membership.name),
               membership.needs.empty() ? "" : format(" (after {})", join(membership.needs, ", ")),
               answer->text));
  }
  for (const char* verdict : {"ok", "ready"}) {
    if (find_where(all["members"], [&](const Json& one) { return one.contains(verdict); }))
      all[verdict] = status == 0;
  }
  if (as_json) print(json_text(all));
  return status;
}

}  // namespace gpubuild::cli
