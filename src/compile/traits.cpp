#include "gpubuild/compile/traits.hpp"

#include "gpubuild/util/format.hpp"

namespace gpubuild::compile {
namespace {

// Each list has the starts of options; one that ends in a space is a whole option.

// These read or write files that no depfile lists, or make no object.
constexpr std::string_view k_uncacheable =
    "-fmodule|-fcxx-modules|-fprebuilt-module|-fdeps-|-fprofile-use|-fprofile-instr-use|"
    "-fprofile-sample-use|-fauto-profile|-fbranch-probabilities|-fmemory-profile-use|-save-temps|"
    "--save-temps|-keep |--keep |-fdump-|-ftime-trace|-ftime-report|-fsave-optimization-record|"
    "-fsyntax-only|-fdiagnostics-format|-fplugin|--analyze|-specs|--specs|-B|-E |-M |-MM |-MG |-MJ|"
    "-MMD |-emit-pch|-dryrun|--dryrun|-### |-time |--time |-fdevice-time|"
    "--fdevice-time|-dumpdir|-dumpbase|-wrapper|-index-store-path|--config";
constexpr std::string_view k_with_side_files =
    "--coverage|-coverage|-ftest-coverage|-fprofile-arcs|-fprofile-generate|-gsplit-dwarf|"
    "-fstack-usage|-fcallgraph-info";
constexpr std::string_view k_hiding_text_in_parts =
    "-gz|--compress-debug|-emit-llvm|-fembed-bitcode|-fcoverage-mapping";
constexpr std::string_view k_hiding_text =
    "--offload-compress|-flto|-foffload-lto|-fgpu-rdc|--offload-new-driver|-fopenmp-targets";
constexpr std::string_view k_only_whole =
    "-fgpu-rdc|-flto|-foffload-lto|--offload-new-driver|-dc |--device-c |-dlto|--dlink-time-opt|"
    "-ewp|--extensible-whole-program|-R|-v |--verbose |-H ";

bool is_among(std::string_view options, const std::string& word) {
  const std::string ended = word + " ";
  for (std::string_view option; !options.empty();) {
    std::tie(option, options) = split_once(options, "|");
    if (ended.starts_with(option)) return true;
  }
  return false;
}

bool passes_to_ptxas(const std::string& word) {
  return word.starts_with("-Xptxas") || word.starts_with("--ptxas-options");
}

// An option's value may be a list of options for another tool.
void note_word(const std::string& word, Traits& traits) {
  for (const std::string& part : split(word, ",= \"")) {
    if (is_among(k_uncacheable, part)) traits.obstacle = "it has " + part;
    traits.writes_side_files |= is_among(k_with_side_files, part);
    traits.hides_text_in_parts |= is_among(k_hiding_text_in_parts, part);
    traits.hides_text |= traits.hides_text_in_parts || is_among(k_hiding_text, part);
    traits.must_stay_whole |= is_among(k_only_whole, part);
    if (!part.starts_with('-')) traits.names.push_back(part);
    if (part == "native" &&
        (word.starts_with("-m") || has_text(word, "=-m") || has_text(word, ",-m"))) {
      traits.is_for_this_cpu = true;
    } else if (part == "native") {
      traits.obstacle = "it is for this machine's own GPU";
    }
  }
}

std::string obstacle_of_form(const Command& command, const Environment& environment) {
  const Flags& flags = command.flags;
  const bool is_hipcc = command.identity.kind == CompilerKind::hipcc;
  const std::string first = command.compiler.size() > 1 ? command.compiler[1] : "";
  if (command.identity.kind == CompilerKind::msvc) return "its compiler is MSVC";
  if (!flags.compiles_only || flags.source.empty() || flags.output.empty())
    return "it makes no object from one source";
  if (command.wrappers.size() > 1 ||
      (!first.empty() && kind_by_name(first) != CompilerKind::unknown && !is_source_name(first))) {
    return "its launcher takes arguments or a second compiler";
  }
  if (is_hipcc && flags.architectures.empty() && flags.hipcc_targets.empty() &&
      !environment.contains("HCC_AMDGPU_TARGET")) {
    return "it is for this machine's own GPU";
  }
  return {};
}

}  // namespace

Traits traits_of(const Command& command, const Environment& environment) {
  Traits traits{.hides_text = command.identity.kind == CompilerKind::nvcc ||
                              command.identity.kind == CompilerKind::unknown};
  int sources = 0;
  bool is_for_ptxas = false;
  const auto note = [&](const Argument& argument) {
    const std::string& first = argument.words[0];
    if (argument.meaning == Meaning::source) ++sources;
    if (argument.meaning == Meaning::language && has_text(argument.value, "-header"))
      traits.obstacle = "it precompiles a header";
    const bool was_for_ptxas =
        std::exchange(is_for_ptxas, first == "-Xptxas" || first == "--ptxas-options");
    const bool is_plain =
        argument.meaning == Meaning::source || argument.meaning == Meaning::output ||
        argument.meaning == Meaning::depfile || argument.meaning == Meaning::depfile_target ||
        argument.meaning == Meaning::lists_own_headers ||
        argument.meaning == Meaning::include_folder || argument.meaning == Meaning::system_folder ||
        first.starts_with("-D");
    if (is_plain || was_for_ptxas || passes_to_ptxas(first)) return;
    for (const std::string& word : argument.words) note_word(word, traits);
  };
  for_each_argument(command.arguments, note);
  for_each_argument(
      classify(flags_from_environment(command.identity.kind, environment), command.identity.kind),
      note);
  if (sources > 1) traits.obstacle = "it has several sources";
  if (traits.writes_side_files && command.is_offloading_clang())
    traits.obstacle = "it writes files for each GPU beside its object";
  if (std::string obstacle = obstacle_of_form(command, environment); !obstacle.empty())
    traits.obstacle = std::move(obstacle);
  return traits;
}

std::vector<Path> side_files_of(const Path& object) {
  std::vector<Path> files;
  for (const char* extension : {".gcno", ".dwo", ".su", ".ci"})
    files.push_back(Path(object).replace_extension(extension));
  return files;
}

}  // namespace gpubuild::compile
