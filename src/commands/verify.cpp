#include "gpubuild/tree/verify.hpp"

#include "gpubuild/commands/commands.hpp"
#include "gpubuild/report/messages.hpp"
#include "gpubuild/settings/resolver.hpp"
#include "gpubuild/util/json.hpp"

namespace gpubuild::commands {
namespace {

std::string as_json(const Words& requested, const std::vector<tree::Verdict>& verdicts, bool ok) {
  Json json{{"schema", 1}, {"ok", ok}, {"requested", requested}, {"files", Json::array()}};
  for (const tree::Verdict& verdict : verdicts) {
    Json entry{{"path", verdict.file.generic_string()},
               {"architectures", verdict.found},
               {"missing", verdict.missing},
               {"unrequested", verdict.unrequested}};
    if (!verdict.unreadable.empty()) entry["error"] = verdict.unreadable;
    json["files"].push_back(entry);
  }
  return json_text(json);
}

}  // namespace

int verify(const settings::Invocation& invocation) {
  settings::Resolver resolver(invocation, settings::Purpose::plan);
  const Path build_dir = resolver.build_dir();
  auto configured = tree::read_configured(build_dir);
  if (!configured) {
    throw failure(format("nothing has been built in {}", build_dir),
                  "build first, or give the -g, -k or --build_dir of that build");
  }
  if (invocation.given.contains("core.architecture")) {
    const Words asked = resolver.architectures().names();
    if (!asked.empty()) configured->architectures = asked;
  }

  const Words& requested = configured->architectures;
  const std::vector<tree::Verdict> verdicts = tree::verify(*configured);
  const bool ok = verdicts.empty() ? requested.empty() || requested == Words{"all"}
                                   : !find_where(verdicts, [](const auto& v) { return !v.ok(); });
  if (invocation.has("json")) {
    print(as_json(requested, verdicts, ok));
    return ok ? 0 : k_exit_failed;
  }
  print(format("requested: {}\n",
               requested.empty() ? "nothing in particular" : join(requested, " ")));
  for (const tree::Verdict& verdict : verdicts) {
    print(format("{} {} {}\n",
                 report::paint(os::Channel::output,
                               verdict.ok() ? report::Colour::green : report::Colour::red,
                               verdict.ok() ? "ok  " : "FAIL"),
                 verdict.file.lexically_proximate(build_dir), verdict.describe()));
  }
  if (verdicts.empty()) print("no built library or program holds device code\n");
  return ok ? 0 : k_exit_failed;
}

}  // namespace gpubuild::commands
