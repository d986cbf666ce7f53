#include "gpubuild/compiler/run.hpp"

#include "gpubuild/base/os/system.hpp"
#include "gpubuild/compiler/depfile.hpp"

namespace gpubuild::compiler {
namespace {

Words take_listed_headers(const Path& listing) {
  const std::string text = take_file(listing);
  Words headers;
  for (const std::string_view line : lines(text))
    headers.push_back(replace_all(replace_all(line, "\\\"", "\""), "\\\\", "\\"));
  std::sort(headers.begin(), headers.end());
  headers.erase(std::unique(headers.begin(), headers.end()), headers.end());
  return headers;
}

}  // namespace

void CompileResult::add(const CompileResult& next) {
  exit = next.exit;
  out += next.out;
  err += next.err;
  is_unmeasured = is_unmeasured || next.is_unmeasured || next.is_hit();
}

RunConditions RunConditions::held(const Environment& variables) const {
  RunConditions conditions{overlaid(environment, variables), extra_flag, true, on_tick};
  conditions.environment["CCACHE_DISABLE"] = "1";
  return conditions;
}

CompileResult bypassed(CompileResult result, const std::string& reason) {
  result.cache_result = schedule::CacheResult::bypass;
  result.bypass_reason = reason;
  return result;
}

CompileResult run_program(const Words& argv, const RunConditions& conditions) {
  CompileResult result;
  os::RunOptions options{.on_tick = conditions.on_tick, .shares_input = true};
  if (conditions.holds_output) {
    options.on_output = [&](std::string_view text) { result.out += text; };
    options.on_error = [&](std::string_view text) { result.err += text; };
  }
  result.exit = os::run({argv, {}, conditions.environment, false}, options);
  return result;
}

Path running_binary() {
  Path file = os::own_path();
  return is_file(file) || !is_folder("/proc/self") ? file : real_path("/proc/self") / "exe";
}

CompileResult run_plainly(const Command& command, const RunConditions& conditions) {
  Words argv = full_command(command);
  if (!conditions.extra_flag.empty()) argv.push_back(conditions.extra_flag);

  // Each of clang's passes overwrites the depfile, but appends to this listing.
  RunConditions listing_headers = conditions;
  const bool may_offload = command.is_offloading_clang() || command.kind == CompilerKind::unknown;
  const bool lists_headers = may_offload && !command.flags.depfile.empty();
  const Path listing =
      lists_headers ? std::filesystem::absolute(command.flags.depfile).concat(".headers") : Path();
  if (lists_headers) {
    take_file(listing);
    listing_headers.environment["CC_PRINT_HEADERS"] = "1";
    listing_headers.environment["CC_PRINT_HEADERS_FILE"] = listing.string();
  }

  CompileResult result = run_program(argv, listing_headers);
  const Words headers = lists_headers ? take_listed_headers(listing) : Words();
  if (result.exit.ok() && needs_repair(command)) repair_depfile(command, headers);
  return result;
}

}  // namespace gpubuild::compiler
