#include "gpubuild/compiler/arguments.hpp"

#include "gpubuild/base/os/system.hpp"

namespace gpubuild::compiler {
namespace {

constexpr int k_most_response_files = 64;

enum class Form {
  flag,
  value,    // "-x value" or "-x=value"
  attached  // also "-xvalue"
};

struct Option {
  std::string_view name;
  Meaning meaning;
  Form form;
  std::optional<CompilerKind> only_for;
};

using enum Meaning;

// The first entry that matches a word decides its meaning.
constexpr Option k_options[] = {
    {"-c", compiles_only, Form::flag},
    {"--compile", compiles_only, Form::flag},
    {"-dc", relocatable, Form::flag},
    {"--device-c", relocatable, Form::flag},
    {"-rdc=true", relocatable, Form::flag},
    {"--relocatable-device-code=true", relocatable, Form::flag},
    {"-fgpu-rdc", relocatable, Form::flag},
    {"-E", stops_early, Form::flag},
    {"-S", stops_early, Form::flag},
    {"-M", stops_early, Form::flag},
    {"-MM", stops_early, Form::flag},
    {"-MD", other, Form::flag, CompilerKind::msvc},  // a runtime library
    {"-MD", writes_depfile, Form::flag},
    {"-MMD", writes_depfile, Form::flag},
    {"--generate-dependencies-with-compile", writes_depfile, Form::flag},
    {"--generate-nonsystem-dependencies-with-compile", writes_depfile, Form::flag},
    {"-MP", adds_phony_targets, Form::flag},
    {"-MG", lists_missing_headers, Form::flag},
    {"--options-file", response_file, Form::value},
    {"-optf", response_file, Form::value},
    {"-MF", depfile, Form::attached},
    {"--dependency-output", depfile, Form::value},
    {"-MT", depfile_target, Form::value},
    {"--dependency-target-name", depfile_target, Form::value},
    {"-MQ", depfile_target, Form::value},
    {"-o", output, Form::value},
    {"--output-file", output, Form::value},
    {"/Fo", output, Form::attached, CompilerKind::msvc},
    {"-Fo", output, Form::attached, CompilerKind::msvc},
    {"-I", include_folder, Form::attached},
    {"--include-path", include_folder, Form::value},
    {"-iquote", include_folder, Form::attached},
    {"-isystem", system_folder, Form::attached},
    {"--system-include", system_folder, Form::value},
    {"-idirafter", system_folder, Form::attached},
    {"-include", forced_include, Form::value},
    {"--pre-include", forced_include, Form::value},
    {"-imacros", forced_include, Form::value},
    {"-D", other, Form::value},
    {"-Xcompiler", other, Form::value},
    {"-Xptxas", other, Form::value},
    {"-Xassembler", other, Form::value},
    {"-Xpreprocessor", other, Form::value},
    {"-Xclang", other, Form::value},
    {"-mllvm", other, Form::value},
    {"--offload-arch", offload_architectures, Form::value},
    {"--amdgpu-target", offload_architectures, Form::value},
    {"--cuda-gpu-arch", offload_architectures, Form::value},
    {"--generate-code", nvcc_architecture, Form::value},
    {"-gencode", nvcc_architecture, Form::value},
    {"-arch", nvcc_architecture, Form::value},
    {"--gpu-architecture", nvcc_architecture, Form::value},
    {"-code", nvcc_architecture, Form::value},
    {"--gpu-code", nvcc_architecture, Form::value},
    {"-x", language, Form::attached},
    {"-ccbin", host_compiler, Form::value},
    {"--compiler-bindir", host_compiler, Form::value},
    {"--threads", inner_jobs, Form::value},
    {"-parallel-jobs", inner_jobs, Form::value},
    {"--offload-jobs", inner_jobs, Form::value},
    {"-t", inner_jobs, Form::attached, CompilerKind::nvcc},
    {"-DGPUBUILD_HIPCC_TARGETS", hipcc_targets, Form::value},
};

bool fits(const Option& option, std::string_view word) {
  if (!word.starts_with(option.name)) return false;
  const std::string_view rest = word.substr(option.name.size());
  if (rest.empty() || option.form == Form::flag) return rest.empty();
  const bool is_longer_name = option.meaning == inner_jobs && is_letter(rest[0]);  // -time
  return rest[0] == '=' || (option.form == Form::attached && !is_longer_name);
}

class Classifier {
public:
  explicit Classifier(CompilerKind kind) : m_kind(kind) {}

  Arguments read(const Words& words) {
    Arguments arguments;
    for (auto word = words.begin(); word != words.end(); ++word) {
      Argument& argument = arguments.emplace_back(Argument{.words = {*word}});
      const Option* option = find_where(k_options, [&](const Option& candidate) {
        return fits(candidate, *word) && candidate.only_for.value_or(m_kind) == m_kind;
      });
      if (option != nullptr) {
        argument.meaning = option->meaning;
        argument.value = word->substr(option->name.size());
        if (argument.value.starts_with('=')) argument.value.erase(0, 1);
        if (option->form != Form::flag && *word == option->name && word + 1 != words.end())
          argument.words.push_back(argument.value = *++word);
        if (argument.meaning == response_file) read_files(split(argument.value, ","), argument);
      } else if (word->starts_with("-Xarch_") && word + 1 != words.end()) {
        argument.words.push_back(argument.value = *++word);
      } else if (word->starts_with('@')) {
        argument = {response_file, {*word}, word->substr(1)};
        read_files({argument.value}, argument);
      } else if (is_source_name(*word)) {
        argument = {source, {*word}, *word};
      }
    }
    return arguments;
  }

private:
  void read_files(const Words& files, Argument& argument) {
    for (const std::string& file : files) {
      if (++m_response_files > k_most_response_files || !is_file(file)) {
        argument.meaning = other;  // the compiler judges it
        continue;
      }
      append(argument.contents,
             read(shell_split(os::decoded(read_file(file).value_or("")), os::quoting())));
    }
  }

  CompilerKind m_kind;
  int m_response_files = 0;
};

}  // namespace

std::string program_name(std::string_view word) {
  if (const std::string name = lower(word); name.ends_with(".exe") || name.ends_with(".bat"))
    word.remove_suffix(4);
  return std::string(word.substr(word.find_last_of("/\\") + 1));
}

// Goes by the parts of a name such as x86_64-linux-gnu-g++-12. clang-scan-deps is no compiler.
CompilerKind kind_by_name(std::string_view word) {
  using Names = std::initializer_list<std::string_view>;
  if (word.starts_with('-')) return CompilerKind::unknown;
  const std::string name = program_name(word);
  if (name == "cl" || name == "clang-cl") return CompilerKind::msvc;
  const Words parts = split(name, "-");
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    if (*part == "nvcc") return CompilerKind::nvcc;
    if (*part == "hipcc") return CompilerKind::hipcc;
    if (contains(Names{"gcc", "g++", "cc", "c++"}, *part)) return CompilerKind::gcc;
    if (contains(Names{"clang", "clang++", "amdclang", "amdclang++"}, *part) &&
        (part + 1 == parts.end() || is_digit(part[1][0]))) {
      return CompilerKind::clang;
    }
  }
  return CompilerKind::unknown;
}

bool is_source_name(std::string_view word) {
  constexpr std::string_view k_extensions[] = {".c",   ".cc", ".cpp", ".cxx", ".C",
                                               ".c++", ".cu", ".hip", ".s"};
  const size_t dot = word.rfind('.');
  return !word.starts_with('-') && dot != std::string_view::npos &&
         contains(k_extensions, word.substr(dot));
}

Words Argument::with_value(const std::string& replacement) const {
  Words changed = words;
  changed.back().replace(changed.back().size() - value.size(), value.size(), replacement);
  return changed;
}

Arguments classify(const Words& words, CompilerKind kind) {
  return Classifier(kind).read(words);
}

void for_each_argument(const Arguments& arguments,
                       const std::function<void(const Argument&)>& visit) {
  for (const Argument& argument : arguments) {
    argument.meaning == response_file ? for_each_argument(argument.contents, visit)
                                      : visit(argument);
  }
}

Words flatten(const Arguments& arguments, const std::function<Words(const Argument&)>& change) {
  Words words;
  for_each_argument(arguments, [&](const Argument& argument) { append(words, change(argument)); });
  return words;
}

Words rewrite(const Arguments& arguments, const std::function<Words(const Argument&)>& change) {
  Words words;
  for (const Argument& argument : arguments) {
    if (argument.meaning != response_file) {
      append(words, change(argument));
      continue;
    }
    Words before;
    for (const Argument& inner : argument.contents) append(before, inner.words);
    const Words after = rewrite(argument.contents, change);
    append(words, after == before ? argument.words : after);
  }
  return words;
}

}  // namespace gpubuild::compiler
