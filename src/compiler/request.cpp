#include "gpubuild/compiler/request.hpp"

#include "gpubuild/base/os/system.hpp"
#include "gpubuild/compiler/key.hpp"
#include "gpubuild/compiler/variant.hpp"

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

// The temporary folders that the compile uses count as the checkout's, in a fixed order.
Roots roots_of(const Flags& flags, const Context& context) {
  std::vector<Path> folders{context.source_dir, context.build_dir, context.stack_dir};
  if (context.temporary_dir.empty()) return Roots(folders);
  std::vector<Path> files{flags.source, ".", flags.output};
  append(files, flags.include_folders);
  for (const Path& file : files) {
    if (const Path root = temporary_root(absolute_here(file), context); !root.empty())
      append_new(folders, root);
  }
  return Roots(folders);
}

}  // namespace

Path temporary_root(const Path& file, const Context& context) {
  if (context.temporary_dir.empty()) return {};
  // In a container, the command may have been started in the root folder.
  if (is_within(file, context.source_dir) && !is_within(context.temporary_dir, context.source_dir))
    return {};
  // A working directory has no links in its name.
  Path root = absolute_here(context.temporary_dir);
  if (!is_within(file, root)) root = real_path(root);
  if (!is_within(file, root) || file == root) return {};
  const Path below = file.lexically_relative(root);
  auto part = below.begin();
  root /= *part;
  // pip unpacks each package into a further folder, whose name ends in 32 random digits.
  constexpr size_t k_random_digits = 32;
  const std::string next = ++part != below.end() ? part->string() : "";
  if (next.size() > k_random_digits &&
      next.find_last_not_of("0123456789abcdef") < next.size() - k_random_digits)
    root /= next;
  return is_folder(root) ? root : Path();
}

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
                  .roots = roots_of(command.flags, context),
                  .source_dir = context.source_dir,
                  .build_dir = context.build_dir,
                  .project = context.project,
                  .wants_portable_paths = context.has_portable_paths,
                  .slice_of = context.slice_of,
                  .audit_folder = context.audit_folder};
  request.may_split = may_split(request, context);
  if (request.is_plain()) return request;
  const Path cwd = std::filesystem::current_path();
  request.unit_id =
      unit_id(with_own_output(command, environment), request.roots, cwd, context.project);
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
