#include "gpubuild/base/os/file.hpp"
#include "gpubuild/builddir/directory.hpp"
#include "gpubuild/cli/commands.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "gpubuild/cli/report/timeline_report.hpp"
#include "gpubuild/config/settings/resolver.hpp"
#include "gpubuild/driver/stack/stack.hpp"

namespace gpubuild::cli {

Path output_file(settings::Resolver& resolver) {
  const settings::Setting& output = resolver.scope().get("core.output");
  if (!output.origin.from_project || !output.value.is_true()) return output.value.text();
  report::print_notice({Notice::Level::warning,
                        format("{}: a project cannot say where gpubuild writes, so `output` is "
                               "ignored; give --output {}",
                               output.origin.text, shell_quote(output.value.text()))});
  return {};
}

os::FileTime record_time(std::string_view record, const Path& build_dir) {
  return os::times_of(builddir::state_folder(build_dir) / record)
      .value_or(os::FileTimes())
      .modified;
}

Path build_or_exec_folder(std::string_view record, const Path& build_dir,
                          settings::Resolver& resolver) {
  const options::Invocation& invocation = resolver.invocation();
  const bool names_build = invocation.typed("build_dir") != nullptr || invocation.has("debug") ||
                           invocation.has("relwithdebinfo");
  const Path of_exec = resolver.exec_folder();
  if (names_build || of_exec.empty()) return build_dir;
  return record_time(record, of_exec) > record_time(record, build_dir) ? of_exec : build_dir;
}

int report(const options::Invocation& invocation) {
  settings::Resolver resolver(invocation, settings::Purpose::plan, {});
  const Path build_dir =
      build_or_exec_folder(builddir::k_timeline_file,
                           stack::Stack(invocation, settings::Purpose::plan).home(), resolver);
  const auto timeline =
      schedule::read_timeline(builddir::state_folder(build_dir) / builddir::k_timeline_file);
  if (!timeline) {
    throw failure(format("no build with the scheduler has been recorded in {}", build_dir),
                  "build first, or give the -g, -k or --build_dir of that build");
  }
  const std::string format_name = resolver.scope().text("core.format");
  const bool as_trace = invocation.has("json") || format_name == "trace";
  if (!as_trace && !format_name.empty() && format_name != "html") {
    throw usage_error(format("a report cannot be written as {}", format_name),
                      "choose from: html, trace");
  }
  const std::string text =
      as_trace ? report::timeline_trace(*timeline) : report::timeline_page(*timeline);
  Path file = output_file(resolver);
  if (file.empty() && invocation.has("json")) {
    print(text);
    return 0;
  }
  if (file.empty()) {
    write_file(file = build_dir / (as_trace ? "gpubuild-trace.json" : "gpubuild-report.html"),
               text);
  } else {
    write_through(file, text);
  }
  print(format("{}\n", file));
  return 0;
}

}  // namespace gpubuild::cli
