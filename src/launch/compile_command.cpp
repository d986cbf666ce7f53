#include "gpubuild/launch/compile_command.hpp"

#include "gpubuild/os/system.hpp"

namespace gpubuild::launch {
namespace {

constexpr int k_most_response_files = 64;

using Names = std::initializer_list<std::string_view>;

std::string program_name(std::string_view word) {
  if (const std::string name = lower(word); name.ends_with(".exe") || name.ends_with(".bat"))
    word.remove_suffix(4);
  return std::string(word.substr(word.find_last_of("/\\") + 1));
}

// By the parts of names such as x86_64-linux-gnu-g++-12.
CompilerKind kind_of(std::string_view word) {
  if (word.starts_with('-')) return CompilerKind::unknown;
  const std::string name = program_name(word);
  if (name == "cl" || name == "clang-cl") return CompilerKind::msvc;
  for (const std::string& part : split(name, "-")) {
    if (part == "nvcc") return CompilerKind::nvcc;
    if (part == "hipcc") return CompilerKind::hipcc;
    if (contains(Names{"clang", "clang++", "amdclang", "amdclang++"}, part))
      return CompilerKind::clang;
    if (contains(Names{"gcc", "g++", "cc", "c++"}, part)) return CompilerKind::gcc;
  }
  return CompilerKind::unknown;
}

bool is_source(std::string_view word) {
  const size_t dot = word.rfind('.');
  return !word.starts_with('-') && dot != std::string_view::npos &&
         contains(Names{".c", ".cc", ".cpp", ".cxx", ".C", ".c++", ".cu", ".hip"},
                  word.substr(dot));
}

// The first known compiler; else the word before the first argument.
size_t compiler_index(const Words& words) {
  std::optional<size_t> first_argument;
  for (size_t at = 0;
       at < words.size() && words[at] != "-ccbin" && words[at] != "-c" && words[at] != "-x"; ++at) {
    const bool may_be_value = first_argument && words[at - 1] != "--" && words[at - 1].size() <= 3;
    if (!may_be_value && kind_of(words[at]) != CompilerKind::unknown && !is_source(words[at]))
      return at;
    if (!first_argument && at > 0 &&
        (words[at].starts_with('-') || words[at].starts_with('@') || is_source(words[at]))) {
      first_argument = at;
    }
  }
  const auto is_argument = [](const std::string& word) {
    return word.starts_with('-') || word.starts_with('@') || is_source(word);
  };
  return static_cast<size_t>(std::find_if(words.begin() + 1, words.end(), is_argument) -
                             words.begin() - 1);
}

class FlagReader {
public:
  FlagReader(Words words, CompilerKind kind) : m_words(std::move(words)), m_kind(kind) {}

  CompileFlags read() {
    for (; m_at < m_words.size(); ++m_at) {
      if (!read_switch() && !read_file_option() && !read_device_option()) read_other();
    }
    if (m_writes_depfile && m_flags.depfile.empty()) {
      m_flags.depfile = (m_flags.output.empty() ? m_flags.source.filename() : Path(m_flags.output))
                            .replace_extension(".d");
    }
    m_flags.include_folders.insert(m_flags.include_folders.begin(), m_flags.source.parent_path());
    append(m_flags.include_folders, m_system_folders);
    return m_flags;
  }

private:
  bool is(Names names) const { return contains(names, m_words[m_at]); }

  // The value of "-x value" and "-x=value", and with `attached` of "-xvalue".
  std::optional<std::string> value_of(Names names, bool attached = false) {
    const std::string& word = m_words[m_at];
    for (const std::string_view name : names) {
      if (!word.starts_with(name)) continue;
      if (word == name) return m_at + 1 < m_words.size() ? m_words[++m_at] : "";
      if (word[name.size()] == '=') return word.substr(name.size() + 1);
      if (attached && !name.starts_with("--")) return word.substr(name.size());
    }
    return std::nullopt;
  }

  bool read_switch() {
    if (is({"-c", "--compile", "-dc", "--device-c"})) return m_flags.compiles_only = true;
    // To Microsoft's compiler it names a runtime library.
    if (is({"-MD"}) && m_kind != CompilerKind::msvc)
      return m_flags.lists_every_header = m_writes_depfile = true;
    if (is({"-MG"})) return m_flags.lists_missing_headers = true;
    if (is({"-MMD", "--generate-dependencies-with-compile",
            "--generate-nonsystem-dependencies-with-compile"})) {
      return m_writes_depfile = true;
    }
    if (is({"-G", "--device-debug", "-lineinfo", "--generate-line-info"}))
      return m_flags.has_device_debug_info = true;
    return false;
  }

  // nvcc takes lists, and other compilers take a comma as part of the name.
  static void add_folders(std::vector<Path>& folders, const std::string& value) {
    folders.emplace_back(value);
    for (const std::string& part : has_text(value, ",") ? split(value, ",") : Words())
      folders.emplace_back(part);
  }

  bool read_file_option() {
    if (const auto files = value_of({"--options-file", "-optf"})) {
      for (const std::string& file : split(*files, ",")) insert_response_file(file);
    } else if (const auto depfile = value_of({"-MF", "--dependency-output"}, true)) {
      m_flags.depfile = *depfile;
    } else if (const auto output = value_of({"-o", "--output-file"})) {
      m_flags.output = *output;
    } else if (const auto object =
                   m_kind == CompilerKind::msvc ? value_of({"/Fo", "-Fo"}, true) : std::nullopt) {
      m_flags.output = *object;
    } else if (const auto folder = value_of({"-I", "--include-path", "-iquote"}, true)) {
      add_folders(m_flags.include_folders, *folder);
    } else if (const auto system = value_of({"-isystem", "--system-include", "-idirafter"}, true)) {
      add_folders(m_system_folders, *system);
    } else {
      return value_of(
                 {"-MT", "-MQ", "-include", "--pre-include", "-Xcompiler", "-Xclang", "-mllvm"})
          .has_value();
    }
    return true;
  }

  bool read_device_option() {
    const bool is_nvcc = m_kind == CompilerKind::nvcc;
    if (const auto list = value_of({"--offload-arch", "--amdgpu-target", "--cuda-gpu-arch"})) {
      for (const std::string& name : split(*list, ",")) append_new(m_flags.architectures, name);
      m_flags.offloads = true;
    } else if (const auto code =
                   value_of({"--generate-code", "-gencode", "-arch", "--gpu-architecture"})) {
      append_new(m_flags.architectures, std::string(split_once(*code, ",").first));
    } else if (const auto language = value_of({"-x"}, true)) {
      m_flags.offloads = m_flags.offloads || *language == "hip" || *language == "cuda";
    } else if (const auto host = value_of({"-ccbin", "--compiler-bindir"})) {
      m_flags.host_compiler = *host;
    } else if (const auto jobs = value_of({"--threads", "-parallel-jobs", "--offload-jobs"})) {
      set_inner_jobs(*jobs);
    } else if (const std::string& word = m_words[m_at];
               is_nvcc && word.starts_with("-t") && (word == "-t" || !is_letter(word[2]))) {
      set_inner_jobs(*value_of({"-t"}, true));
    } else {
      return false;
    }
    return true;
  }

  void set_inner_jobs(const std::string& text) {
    m_flags.inner_jobs =
        static_cast<int>(std::clamp<int64_t>(parse_integer(text).value_or(1), 0, 1024));
  }

  void read_other() {
    const std::string word = m_words[m_at];
    if (word.starts_with('@')) {
      insert_response_file(word.substr(1));
    } else if (const auto targets = value_of({"-DGPUBUILD_HIPCC_TARGETS"})) {
      m_flags.hipcc_targets = *targets;
    } else if (is_source(word)) {
      m_flags.source = word;
      m_flags.offloads = m_flags.offloads || word.ends_with(".hip") || word.ends_with(".cu");
    }
  }

  void insert_response_file(const std::string& file) {
    if (++m_response_files > k_most_response_files || !is_file(file)) return;
    const Words more = shell_split(os::decoded(read_file(file).value_or("")), os::quoting());
    m_words.insert(m_words.begin() + static_cast<ptrdiff_t>(m_at) + 1, more.begin(), more.end());
  }

  Words m_words;
  CompilerKind m_kind;
  size_t m_at = 0;
  int m_response_files = 0;
  bool m_writes_depfile = false;
  std::vector<Path> m_system_folders;
  CompileFlags m_flags;
};

Words flags_from_environment(CompilerKind kind, const Environment& environment) {
  Words flags;
  const auto add = [&](const char* variable) {
    append(flags, shell_split(lookup(environment, variable), os::quoting()));
  };
  if (kind == CompilerKind::nvcc) {
    add("NVCC_PREPEND_FLAGS");
    add("NVCC_APPEND_FLAGS");
  } else if (kind != CompilerKind::gcc) {
    add("HIPCC_COMPILE_FLAGS_APPEND");
    for (const std::string& edit : split(lookup(environment, "CCC_OVERRIDE_OPTIONS"), " #")) {
      if (edit.starts_with('+') || edit.starts_with('^')) flags.push_back(edit.substr(1));
    }
  }
  return flags;
}

}  // namespace

CompileCommand read_compile_command(const Words& words, const Environment& environment) {
  const auto compiler = words.begin() + static_cast<ptrdiff_t>(compiler_index(words));
  CompileCommand command{.compiler = {compiler, words.end()}, .kind = kind_of(*compiler)};
  for (auto word = words.begin(); word != compiler; ++word) {
    if (word[1] == "launch" && program_name(*word).starts_with("gpubuild") &&
        word + 1 != compiler) {
      ++word;  // the user has put it into the chain as well
    } else if (contains(Names{"ccache", "sccache"}, program_name(*word))) {
      command.cache = *word;
    } else {
      command.wrappers.push_back(*word);
    }
  }
  Words arguments(compiler + 1, words.end());
  append(arguments, flags_from_environment(command.kind, environment));
  command.flags = FlagReader(std::move(arguments), command.kind).read();
  return command;
}

}  // namespace gpubuild::launch
