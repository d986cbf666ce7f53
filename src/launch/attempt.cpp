#include "gpubuild/launch/attempt.hpp"

#include "gpubuild/compile/depfile.hpp"

namespace gpubuild::launch {
namespace {

using compile::Command;
using compile::Repair;
using std::filesystem::current_path;

// Before 1.12 Ninja splits a name at these, and then rebuilds for ever.
bool confuses_ninja(const std::string& name) {
  return name.find_first_of("'\"&?") != std::string::npos;
}

std::string name_for_build_tool(const std::string& name) {
  if (!confuses_ninja(name)) return name;
  const std::string relative = Path(name).lexically_proximate(current_path()).generic_string();
  return confuses_ninja(relative) || !path_exists(relative) ? name : relative;
}

Words take_listed_headers(const Path& listing) {
  const std::string text = take_file(listing);
  Words headers;
  for (const std::string_view line : lines(text)) {
    headers.push_back(replace_all(replace_all(line, "\\\"", "\""), "\\\\", "\\"));
  }
  std::sort(headers.begin(), headers.end());
  headers.erase(std::unique(headers.begin(), headers.end()), headers.end());
  return headers;
}

}  // namespace

Environment compilers_environment(const Command& command, const Context& context,
                                  const Environment& ours) {
  Environment environment = overlaid(ours, context.restored);
  // A launcher further down the chain is part of this job.
  environment.erase(k_context_variable);
  if (!command.flags.hipcc_targets.empty())
    environment["HCC_AMDGPU_TARGET"] = command.flags.hipcc_targets;
  return environment;
}

Attempt run_program(const Words& argv, const Conditions& conditions) {
  Attempt attempt;
  os::RunOptions options{.on_tick = conditions.on_tick, .shares_input = true};
  if (conditions.hold_output) {
    options.on_output = [&](std::string_view text) { attempt.out += text; };
    options.on_error = [&](std::string_view text) { attempt.err += text; };
  }
  attempt.exit = os::run({argv, {}, conditions.environment, false}, options);
  return attempt;
}

bool needs_repair(const Command& command) {
  return !command.flags.depfile.empty() &&
         (!command.is_plain_host_compile() || confuses_ninja(current_path().string()));
}

Compiled compile_directly(const Command& command, const Conditions& conditions) {
  Words argv = full_command(command);
  if (!conditions.extra_flag.empty()) argv.push_back(conditions.extra_flag);

  // Each of clang's passes overwrites the depfile, but appends to this listing.
  Conditions listing_headers = conditions;
  const bool may_offload =
      command.is_offloading_clang() || command.identity.kind == compile::CompilerKind::unknown;
  const bool lists_headers = may_offload && !command.flags.depfile.empty();
  const Path listing =
      lists_headers ? std::filesystem::absolute(command.flags.depfile).concat(".headers") : Path();
  if (lists_headers) {
    take_file(listing);
    listing_headers.environment["CC_PRINT_HEADERS"] = "1";
    listing_headers.environment["CC_PRINT_HEADERS_FILE"] = listing.string();
  }

  Compiled result{run_program(argv, listing_headers)};
  const Repair repair{!command.is_plain_host_compile(),
                      lists_headers ? take_listed_headers(listing) : Words(), name_for_build_tool};
  if (!result.exit.ok() || !needs_repair(command)) return result;
  result.repaired = repair_depfile(command.flags, repair);
  return result;
}

void write_depfile(const Command& command, const Words& files_read) {
  const compile::Flags& flags = command.flags;
  if (flags.depfile.empty()) return;
  compile::Depfile rules{{flags.depfile_targets.empty() ? Words{flags.output.generic_string()}
                                                        : flags.depfile_targets}};
  for (const std::string& file : files_read) {
    rules[0].prerequisites.push_back(name_for_build_tool(file));
    if (contains(command.compiler, "-MP") && file != flags.source)
      rules.push_back({{rules[0].prerequisites.back()}});
  }
  write_file(flags.depfile, depfile_text(rules));
}

}  // namespace gpubuild::launch
