#include "gpubuild/compiler/key.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/hash.hpp"
#include "gpubuild/compiler/record.hpp"
#include "gpubuild/compiler/traits.hpp"

namespace gpubuild::compiler {
namespace {

using Names = std::initializer_list<std::string_view>;

// Prefixes of the variables that gcc 12, clang 15 to 21, lld, the GNU assembler and CUDA 13's tools
// read, except for those that name folders to search or to write into.
constexpr std::string_view k_preprocessor_variables[] = {"CPATH",
                                                         "C_INCLUDE_PATH",
                                                         "CPLUS_INCLUDE_PATH",
                                                         "OBJC_INCLUDE_PATH",
                                                         "OBJCPLUS_INCLUDE_PATH",
                                                         "SOURCE_DATE_EPOCH",
                                                         "GCC_EXEC_PREFIX",
                                                         "GCC_ROOT",
                                                         "G++_ROOT",
                                                         "BINUTILS_ROOT"};
constexpr std::string_view k_compiler_variables[] = {"LANG",
                                                     "LC_ALL",
                                                     "LC_CTYPE",
                                                     "LC_MESSAGES",
                                                     "NOCOLOR",
                                                     "NO_COLOR",
                                                     "GCC_COLORS",
                                                     "GCC_URLS",
                                                     "GCC_EXTRA_DIAGNOSTIC_OUTPUT",
                                                     "CLANG_NO_DEFAULT_CONFIG",
                                                     "LLVM_OVERRIDE_PRODUCER",
                                                     "LLD_VERSION",
                                                     "LLD_IN_TEST",
                                                     "ELF_PACKAGE_METADATA",
                                                     "OFFLOAD_BUNDLER_",
                                                     "COMPRESSED_BUNDLE_FORMAT_VERSION",
                                                     "MACOSX_DEPLOYMENT_TARGET",
                                                     "EDG_",
                                                     "USR_INCLUDE",
                                                     "NV_NVVM_",
                                                     "NVVM_",
                                                     "NVVMCC",
                                                     "LIBNVVM_",
                                                     "CAN_FINALIZE_DEBUG",
                                                     "DUMP_KNOBS"};

std::string key_of(const std::string& kind, const KeyParts& parts) {
  Words jobs;
  for (const Words& job : parts.jobs) jobs.push_back(pack(job));
  return strong_digest(
      pack({"gpubuild cache 3", kind, pack(jobs), pack(parts.tools), pack(parts.variables),
            parts.setting, parts.wrapper_environment, parts.text, pack(parts.intermediates),
            pack(parts.files), parts.place}));
}

std::string marked_list(std::string_view folders, const Roots& roots) {
  return roots.marked(replace_all(folders, ":", "\n"));
}

// How many words the preprocessor's option at the start takes up; 0 if it is none.
size_t preprocessor_option(std::string_view word) {
  if (contains(Names{"-D", "-U", "-I", "-include", "-imacros", "-isystem", "-iquote", "-idirafter",
                     "-iprefix", "-internal-isystem", "-internal-externc-isystem", "-c-isystem",
                     "-cxx-isystem", "-source-date-epoch"},
               word)) {
    return 2;
  }
  return word.starts_with("-D") || word.starts_with("-U") || word.starts_with("-I") ||
                 is_prefix_map(word)
             ? 1
             : 0;
}

}  // namespace

std::string manifest_key(const KeyParts& parts) {
  return key_of("manifest", parts);
}

std::string result_key(const KeyParts& parts) {
  return key_of("result", parts);
}

// A root stays as it is where it is not just a way to a file: a macro's value can be taken apart,
// and nvcc names local symbols by a hash of the source's path.
Jobs jobs_for_key(const Jobs& jobs, const Roots& roots, const Path& folder, const Path& object,
                  Paths paths) {
  Jobs plain = rename_temporaries(
      jobs, folder, [](std::string_view, size_t number) { return format("\1file {}\1", number); });
  for (Words& job : plain) {
    job[0] = program_name(job[0]);
    for (size_t at = job.size(); at-- > 1;) {
      std::string& word = job[at];
      const std::string& option = job[at - 1];
      if ((option == "-o" || word.starts_with("-output")) && names_output(word, object)) {
        word.clear();
      } else if (is_prefix_map(word)) {
        const size_t end = word.rfind('=');
        if (paths == Paths::portable) word = roots.marked(word.substr(0, end)) + word.substr(end);
      } else if (option != "-D" && option != "--orig_src_path_name" && !word.starts_with("-D")) {
        word = roots.marked(word);
      }
    }
  }
  return plain;
}

Jobs without_preprocessor_options(Jobs jobs) {
  for (Words& job : jobs) {
    Words kept;
    for (size_t at = 0; at < job.size();) {
      const size_t count = at == 0 ? 0 : preprocessor_option(job[at]);
      if (count == 0) kept.push_back(std::move(job[at]));
      at += std::max<size_t>(count, 1);
    }
    job = std::move(kept);
  }
  return jobs;
}

Words named_files(const Jobs& jobs, const Path& source, const Path& folder) {
  Words names;
  for (const Words& job : without_preprocessor_options(jobs)) {
    for (size_t at = 1; at < job.size(); ++at) {
      const std::string_view word = job[at];
      const std::string_view name = word.starts_with('-')
                                        ? split_once(word, "=").second
                                        : word.substr(word.starts_with('@') ? 1 : 0);
      const bool is_no_input =
          job[at - 1] == "-o" || word.starts_with("-output") || has_text(word, folder.string());
      const bool is_source =
          contains(Names{"-main-file-name", "-dumpbase", "--orig_src_path_name"}, job[at - 1]) ||
          name == source.string();
      if (!name.empty() && !is_no_input && !is_source) append_new(names, std::string(name));
    }
  }
  return names;
}

Words variables_for_key(const Environment& environment, const Roots& roots,
                        Preprocessing preprocessing) {
  Words variables;
  for (const auto& [name, value] : environment) {
    // CMake leaves the locale's variables empty when it has identified a compiler.
    if (value.empty() && (name.starts_with("LANG") || name.starts_with("LC_"))) continue;
    const auto starts_name = [&name = name](std::string_view start) {
      return name.starts_with(start);
    };
    if (find_where(k_compiler_variables, starts_name) ||
        (preprocessing == Preprocessing::included &&
         find_where(k_preprocessor_variables, starts_name))) {
      append(variables, {name, marked_list(value, roots)});
    }
  }
  return variables;
}

std::string whole_environment(const Environment& environment, const Roots& roots) {
  Words variables;
  for (const auto& [name, value] : environment) {
    if (!contains(Names{"TMPDIR", "TMP", "TEMP"}, name) && !name.starts_with("CCACHE_") &&
        !name.starts_with("GPUBUILD_"))
      append(variables, {name, marked_list(value, roots)});
  }
  return strong_digest(pack(variables));
}

// Unless the device code is relocatable, nvcc uses the ID only in local symbols, so the options can
// stay out of it.
std::string unit_id(const Command& command, const Roots& roots, const Path& cwd,
                    const std::string& project) {
  const bool is_local = command.kind == CompilerKind::nvcc && !command.flags.is_relocatable;
  Words words = flatten(command.arguments, [&](const Argument& argument) {
    using enum Meaning;
    const bool counts =
        is_local
            ? argument.meaning == source || argument.meaning == output
            : !is_about_depfile(argument) &&
                  !contains(std::initializer_list<Meaning>{offload_architectures, nvcc_architecture,
                                                           hipcc_targets, inner_jobs},
                            argument.meaning);
    return counts ? argument.words : Words();
  });
  append(words, {cwd.generic_string(), project});
  for (std::string& word : words) word = roots.marked(word);
  return std::to_string(std::stoull(strong_digest(pack(words)).substr(0, 15), nullptr, 16));
}

}  // namespace gpubuild::compiler
