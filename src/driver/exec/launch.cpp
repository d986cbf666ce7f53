// What becomes of each call of a shim: a compile, a job that only waits its turn, or the plain
// command.
#include "conventions.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/compiler/launcher.hpp"
#include "gpubuild/driver/exec/exec.hpp"
#include "gpubuild/model/gpu/device_code.hpp"

namespace gpubuild::exec {
namespace {

using compiler::Meaning;

bool is_probe(const compiler::Flags& flags) {
  const std::string files = format("{}/ {} {}", absolute_here("."), flags.source, flags.output);
  return find_where(conventions().probes, [&](const auto& sign) { return has_text(files, sign); });
}

// False for a query such as --version, a run of the preprocessor, or a compile of standard input.
bool makes_file(const compiler::Command& command) {
  bool stops_early = false;
  for_each_argument(command.arguments, [&](const compiler::Argument& argument) {
    stops_early = stops_early || argument.meaning == Meaning::stops_early;
  });
  const compiler::Flags& flags = command.flags;
  return !stops_early && !contains(command.compiler, "-") &&
         (flags.source.empty() ? flags.names_output : is_file(flags.source));
}

// Nothing if `exec` has ended, and its variables have outlived it.
std::optional<compiler::Context> running_context() {
  try {
    compiler::Context context = compiler::read_context(os::environment());
    return context.run_folder.empty() ? std::nullopt : std::optional(context);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// At each link, nvcc has the host's compiler make a stub. Without -arch, that names nvcc's default
// GPU, whatever the kernels are for.
bool is_link_stub(const compiler::Command& command) {
  return find_where(command.compiler,
                    [](const std::string& word) { return word.ends_with("/crt/link.stub"); });
}

// The targets are read from the object, since they may come from a flag, a variable or the
// compiler's default. The host's compiler counts too: it writes the object of an nvcc that the
// build has named by a fixed path.
void note_targets(const Path& object, const Path& run_folder) {
  try {
    const gpu::DeviceCode code = gpu::read_device_code(os::MappedFile(object).bytes());
    const Words names = with(gpu::target_names(code.targets), gpu::target_names(code.link_time));
    if (!names.empty()) os::append_to_file(run_folder / k_targets_file, join(names, "\n") + "\n");
  } catch (const Error&) {
    return;  // it is no object, as after -ptx
  }
}

// A shim cannot correct a mirror's path that the build has written into a header or another input.
void note_mirrored_output(const Path& output, const Path& run_folder) {
  const std::string store = read_file(run_folder / k_store_file).value_or("");
  try {
    if (!store.empty() && has_text(os::MappedFile(output).bytes(), store))
      os::append_to_file(run_folder / k_mirrored_outputs_file,
                         format("{}\n", absolute_here(output)));
  } catch (const Error&) {
    return;  // the build has removed it already
  }
}

}  // namespace

std::optional<compiler::CompileResult> launch_from_shim(const Words& words) {
  const compiler::Command command = compiler::read_command(words, os::environment());
  const compiler::Flags& flags = command.flags;
  const auto context = makes_file(command) && !is_probe(flags) ? running_context() : std::nullopt;
  if (!context) return compiler::CompileResult{.exit = {os::replace_process({words})}};

  auto result = flags.makes_one_object ? compiler::launch_compile(words, *context)
                                       : compiler::launch_link(words, *context);
  if (!result || !result->exit.ok() || is_link_stub(command) || !is_file(flags.output))
    return result;
  if (!flags.source.empty()) note_targets(flags.output, context->run_folder);
  note_mirrored_output(flags.output, context->run_folder);
  return result;
}

}  // namespace gpubuild::exec
