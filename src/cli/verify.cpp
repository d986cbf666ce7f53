#include "gpubuild/driver/verify.hpp"

#include "gpubuild/base/json.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/cli/commands.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "gpubuild/config/settings/resolver.hpp"
#include "gpubuild/model/gpu/target.hpp"
#include "members.hpp"

namespace gpubuild::cli {
namespace {

Json as_json(const Words& requested, const std::vector<driver::Verdict>& verdicts, bool has_failed,
             bool ok) {
  Json json{{"schema", 1},
            {"ok", ok},
            {"requested", requested},
            {"built_architectures", driver::found_in(verdicts)},
            {"build_failed", has_failed},
            {"files", Json::array()}};
  for (const driver::Verdict& verdict : verdicts) {
    Json entry{{"path", verdict.file.generic_string()},
               {"architectures", verdict.found},
               {"missing", verdict.missing},
               {"unrequested", verdict.unrequested},
               {"bytes", verdict.bytes}};
    if (const std::string text = verdict.size_warning(); !text.empty()) entry["warning"] = text;
    if (!verdict.link_time.empty()) entry["link_time"] = verdict.link_time;
    if (!verdict.unreadable.empty()) entry["error"] = verdict.unreadable;
    json["files"].push_back(entry);
  }
  return json;
}

std::string failed_build_text(const Path& build_dir, const builddir::Configured& configured) {
  const std::string mark = report::paint(os::Channel::output, report::Colour::red, "FAIL");
  std::string text;
  for (const Path& file : configured.libraries) {
    if (!path_exists(file))
      text += format("{} {} was not built\n", mark, file.lexically_proximate(build_dir));
  }
  return text +
         format("{} the last build did not finish, so what is there may be out of date\n", mark);
}

Output verify_project(const options::Invocation& invocation) {
  settings::Resolver resolver = resolver_for(invocation, settings::Purpose::plan);
  const Path build_dir = resolver.build_dir();
  auto configured = builddir::read_state(build_dir)->configured;
  if (!configured) {
    throw failure(format("nothing has been built in {}", build_dir),
                  "build first, or give the -g, -k or --build_dir of that build");
  }
  if (invocation.typed("architecture") != nullptr) {
    const Words asked = resolver.architectures().names();
    if (!asked.empty()) configured->architectures = asked;
  }

  const Words& requested = configured->architectures;
  const std::vector<driver::Verdict> verdicts = driver::verify(build_dir, *configured);
  const bool has_failed = driver::last_build_failed(build_dir, *configured);
  // In a stack, a member of headers or of host code is no fault.
  const bool may_have_none = gpu::parse_target_names(requested).empty() ||
                             (!invocation.membership.name.empty() && !configured->has_gpu_code);
  const bool is_right = verdicts.empty()
                            ? may_have_none
                            : !find_where(verdicts, [](const auto& v) { return !v.ok(); });
  const bool ok = is_right && !has_failed;
  std::string text =
      format("requested: {}\n", requested.empty() ? "nothing in particular" : join(requested, " "));
  for (const driver::Verdict& verdict : verdicts) {
    text += format("{} {} {}\n",
                   report::paint(os::Channel::output,
                                 verdict.ok() ? report::Colour::green : report::Colour::red,
                                 verdict.ok() ? "ok  " : "FAIL"),
                   verdict.file.lexically_proximate(build_dir), verdict.describe());
    for (const auto& [name, size] : verdict.bytes)
      text += format("       {:<16} {:>10}\n", name, format_size(static_cast<int64_t>(size)));
    if (const std::string warning = verdict.size_warning(); !warning.empty())
      report::print_notice({Notice::Level::warning, format("{} {}", verdict.file, warning)});
  }
  if (has_failed) text += failed_build_text(build_dir, *configured);
  if (verdicts.empty()) text += "no built library or program holds device code\n";
  return {text, as_json(requested, verdicts, has_failed, ok), ok ? 0 : k_exit_failed};
}

}  // namespace

int verify(const options::Invocation& invocation) {
  return answer_for_each({invocation, settings::Purpose::plan}, verify_project);
}

}  // namespace gpubuild::cli
