#include "gpubuild/compiler/context.hpp"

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

Context read_context(const Environment& environment) {
  const Path file = lookup(environment, k_context_variable);
  if (file.empty()) return {};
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

}  // namespace gpubuild::compiler
