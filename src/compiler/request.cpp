#include "gpubuild/compiler/request.hpp"

#include "gpubuild/base/os/system.hpp"
#include "gpubuild/compiler/key.hpp"

namespace gpubuild::compiler {
namespace {

// Compilers record PWD, with its links, if it leads to the working directory.
Path recorded_directory(const Path& cwd, const Environment& environment) {
  const Path logical = lookup(environment, "PWD");
  std::error_code ignored;
  return logical.is_absolute() && std::filesystem::equivalent(logical, cwd, ignored) ? logical
                                                                                     : cwd;
}

// A launcher of the user's must see the command, so only the compiler itself is split. No option of
// nvcc's maps the paths in device code, so that takes a split as well.
bool may_split(const Request& request, const Context& context) {
  const Command& command = request.command;
  const bool has_several_gpus =
      command.flags.architectures.size() > 1 || has_text(command.flags.hipcc_targets, ",");
  const bool is_worthwhile = request.uses_ccache() || (context.takes_turns && has_several_gpus);
  const bool is_wanted = (context.is_per_gpu && is_worthwhile) ||
                         (context.has_portable_paths && command.kind == CompilerKind::nvcc);
  return is_wanted && (request.cache.empty() || request.uses_ccache()) &&
         command.is_gpu_compile() && command.flags.names_output && command.launchers.empty() &&
         uncacheable_form(command).empty() && os::family() != "windows";
}

}  // namespace

Environment compilers_environment(const Command& command, const Context& context,
                                  const Environment& ours) {
  Environment environment = overlaid(overlaid(ours, context.restored), command.variables);
  // A launcher further down the chain is part of this job.
  environment.erase(k_context_variable);
  if (!command.flags.hipcc_targets.empty())
    environment["HCC_AMDGPU_TARGET"] = command.flags.hipcc_targets;
  return environment;
}

Request make_request(const Command& command, const Context& context,
                     const Environment& environment) {
  Request request{.command = command,
                  .environment = environment,
                  .cache = command.cache.empty() && !context.cache.empty()
                               ? Words{context.cache.string()}
                               : command.cache,
                  .roots = Roots({context.source_dir, context.build_dir, context.stack_dir}),
                  .source_dir = context.source_dir,
                  .build_dir = context.build_dir,
                  .project = context.project,
                  .wants_portable_paths = context.has_portable_paths,
                  .slice_of = context.slice_of,
                  .audit_folder = context.audit_folder};
  request.may_split = may_split(request, context);
  if (request.is_plain()) return request;
  const Path cwd = std::filesystem::current_path();
  request.unit_id = unit_id(command, request.roots, cwd, context.project);
  request.directory = recorded_directory(cwd, environment).generic_string();
  request.place = pack({request.roots.place(), request.directory, command.flags.output.string()});
  return request;
}

Request writing_into(Request request, const Path& folder) {
  const auto redirect = [&](const Argument& argument) {
    const bool is_written =
        argument.meaning == Meaning::output || argument.meaning == Meaning::depfile;
    return is_written ? argument.with_value((folder / Path(argument.value).filename()).string())
                      : argument.words;
  };
  request.command = with_arguments(request.command, rewrite(request.command.arguments, redirect),
                                   request.environment);
  request.audit_folder.clear();
  return request;
}

}  // namespace gpubuild::compiler
