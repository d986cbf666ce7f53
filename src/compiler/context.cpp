#include "gpubuild/compiler/context.hpp"

#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/record.hpp"
#include "gpubuild/schedule/protocol.hpp"

namespace gpubuild::compiler {
namespace {

constexpr int k_context_format = 2;

}  // namespace

std::string context_text(const Context& context) {
  return record_text(context, k_context_format);
}

std::optional<Context> parse_context(std::string_view text) {
  return parse_record<Context>(text, k_context_format);
}

Path context_file(const Path& build_dir) {
  return build_dir / os::k_state_folder / "context";
}

Context standing_context(const Path& build_dir) {
  const auto whole = parse_context(read_file(context_file(build_dir)).value_or(""));
  if (!whole || (!whole->has_portable_paths && whole->slice_of.empty())) return {};
  return {.source_dir = whole->source_dir,
          .build_dir = whole->build_dir,
          .project = whole->project,
          .has_portable_paths = whole->has_portable_paths,
          .slice_of = whole->slice_of,
          .stack_dir = whole->stack_dir};
}

Context read_context(const Environment& environment) {
  const Path file = lookup(environment, k_context_variable);
  if (file.empty()) {
    Path folder = std::filesystem::current_path();
    while (folder.has_relative_path() && !is_folder(folder / os::k_state_folder))
      folder = folder.parent_path();
    return standing_context(folder);
  }
  const auto text = read_file(file);
  // A running build's folder goes when it ends. A dry run's file is missing if only the build
  // tool's line was pasted.
  if (!text && !is_folder(file.parent_path())) throw schedule::scheduler_is_gone();
  const auto context = text ? parse_context(*text) : Context();
  if (!context) {
    throw failure(format("another version of gpubuild wrote {}", file),
                  format("run the build with this one, or unset {}", k_context_variable));
  }
  return *context;
}

Path outer_scheduler() {
  try {
    const Context outer = read_context(os::environment());
    return outer.takes_turns && os::Connection::open(outer.socket_file) ? outer.socket_file
                                                                        : Path();
  } catch (const Error&) {
    return {};  // the variable has outlived its build
  }
}

}  // namespace gpubuild::compiler
