#include "gpubuild/compiler/variant.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/record.hpp"

namespace gpubuild::compiler {
namespace {

// nvcc gets no new virtual architecture, which the code could see in __CUDA_ARCH_LIST__.
Words flags_that_keep_ptx(const Command& command) {
  if (command.is_offloading_clang()) return {"--cuda-include-ptx=all"};
  Words flags;
  for_each_argument(command.arguments, [&](const Argument& argument) {
    if (argument.meaning != Meaning::nvcc_architecture) return;
    for (const std::string& word : split(argument.value, "=,[]\"")) {
      if (word.starts_with("compute_"))
        append_new(flags, format("-gencode=arch={0},code={0}", word));
    }
  });
  return flags;
}

// The one whose `file` is the command's output.
std::optional<Variant> find_variant(Path Variant::*file, const Command& command,
                                    const Environment& environment) {
  const Json list = read_json(lookup(environment, k_variants_variable));
  for (const Variant& variant : from_record<std::vector<Variant>>(list)) {
    if (real_path(variant.*file) == real_path(command.flags.output)) return variant;
  }
  return std::nullopt;
}

}  // namespace

std::string variants_text(const std::vector<Variant>& variants) {
  return json_line(to_record(variants));
}

Words as_variant(const Words& words, const Environment& environment) {
  if (!environment.contains(k_variants_variable)) return words;
  const Command command = read_command(words, environment);
  const auto variant = find_variant(&Variant::output, command, environment);
  if (!variant) return words;

  const Words flags =
      with(variant->flags, variant->keeps_ptx ? flags_that_keep_ptx(command) : Words());
  // CMake names the output after all flags, so the added ones have the last word.
  const Words arguments = rewrite(command.arguments, [&](const Argument& argument) {
    if (argument.meaning == Meaning::output)
      return with(flags, argument.with_value(variant->object.string()));
    if (argument.meaning == Meaning::depfile)
      return argument.with_value(variant->depfile().string());
    return argument.words;
  });
  const auto old_arguments = words.end() - static_cast<ptrdiff_t>(command.compiler.size() - 1);
  return with({words.begin(), old_arguments}, arguments);
}

Command with_own_output(const Command& command, const Environment& environment) {
  if (!environment.contains(k_variants_variable)) return command;
  const auto variant = find_variant(&Variant::object, command, environment);
  if (!variant) return command;
  const Path own = real_path(variant->own_object).lexically_relative(real_path("."));
  const Words arguments = rewrite(command.arguments, [&](const Argument& argument) {
    return argument.meaning == Meaning::output ? argument.with_value(own.string()) : argument.words;
  });
  return with_arguments(command, arguments, environment);
}

Words anchored_flags(const Words& flags) {
  return rewrite(classify(flags, CompilerKind::clang), [](const Argument& argument) {
    using enum Meaning;
    const bool names_path = argument.meaning == include_folder ||
                            argument.meaning == system_folder || argument.meaning == forced_include;
    return names_path && path_exists(argument.value)
               ? argument.with_value(absolute_here(argument.value).string())
               : argument.words;
  });
}

}  // namespace gpubuild::compiler
