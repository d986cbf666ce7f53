#include "gpubuild/compiler/command.hpp"

#include "gpubuild/base/os/system.hpp"

namespace gpubuild::compiler {
namespace {

bool is_assignment(std::string_view word) {
  const std::string_view name = split_once(word, "=").first;
  return name != word && !name.empty() && std::all_of(name.begin(), name.end(), is_name_character);
}

// The index of the first known compiler; failing that, of the word before the first argument.
size_t compiler_index(const Words& words) {
  const auto is_argument = [](const std::string& word) {
    return word.starts_with('-') || word.starts_with('@') || is_source_name(word);
  };
  std::optional<size_t> first_argument;
  for (size_t at = 0;
       at < words.size() && words[at] != "-ccbin" && words[at] != "-c" && words[at] != "-x"; ++at) {
    const bool may_be_value = first_argument && words[at - 1] != "--" && words[at - 1].size() <= 3;
    if (!may_be_value && !is_assignment(words[at]) &&
        kind_by_name(words[at]) != CompilerKind::unknown && !is_source_name(words[at]))
      return at;
    if (!first_argument && at > 0 && is_argument(words[at])) first_argument = at;
  }
  return static_cast<size_t>(std::find_if(words.begin() + 1, words.end(), is_argument) -
                             words.begin() - 1);
}

// nvcc reads a comma as a separator and other compilers as part of the name, so both are added.
void add_folders(std::vector<Path>& folders, const std::string& value) {
  folders.emplace_back(value);
  for (const std::string& part : has_text(value, ",") ? split(value, ",") : Words())
    folders.emplace_back(part);
}

Flags flags_of(const Arguments& arguments) {
  Flags flags;
  int sources = 0;
  bool compiles_only = false;
  bool stops_early = false;
  bool writes_depfile = false;
  bool may_name_output = false;  // in a form that is not understood, such as -ofile or -odir
  std::vector<Path> system_folders;
  for_each_argument(arguments, [&](const Argument& argument) {
    const std::string& value = argument.value;
    switch (argument.meaning) {
    case Meaning::source:
      flags.source = value;
      ++sources;
      flags.offloads = flags.offloads || value.ends_with(".hip") || value.ends_with(".cu");
      break;
    case Meaning::output: flags.output = value; break;
    case Meaning::language:
      flags.offloads = flags.offloads || value == "hip" || value == "cuda";
      break;
    case Meaning::compiles_only: compiles_only = true; break;
    case Meaning::relocatable:
      flags.is_relocatable = true;
      compiles_only =
          compiles_only || argument.words[0] == "-dc" || argument.words[0] == "--device-c";
      break;
    case Meaning::stops_early: stops_early = true; break;
    case Meaning::writes_depfile: writes_depfile = true; break;
    case Meaning::adds_phony_targets: flags.adds_phony_targets = true; break;
    case Meaning::lists_missing_headers: flags.lists_missing_headers = true; break;
    case Meaning::depfile: flags.depfile = value; break;
    case Meaning::include_folder: add_folders(flags.include_folders, value); break;
    case Meaning::system_folder: add_folders(system_folders, value); break;
    case Meaning::offload_architectures:
      for (const std::string& name : split(value, ",")) append_new(flags.architectures, name);
      flags.offloads = true;
      break;
    case Meaning::nvcc_architecture:
      append_new(flags.architectures, std::string(split_once(value, ",").first));
      break;
    case Meaning::hipcc_targets: flags.hipcc_targets = value; break;
    case Meaning::depfile_target: flags.depfile_targets.push_back(value); break;
    case Meaning::inner_jobs:
      flags.inner_jobs =
          static_cast<int>(std::clamp<int64_t>(parse_integer(value).value_or(1), 0, 1024));
      break;
    default:
      may_name_output = may_name_output || argument.words[0].starts_with("-o") ||
                        argument.words[0].starts_with("--output");
    }
  });
  flags.names_output = !flags.output.empty();
  if (!flags.names_output && compiles_only && !may_name_output)
    flags.output = flags.source.filename().replace_extension(".o");
  flags.makes_one_object =
      compiles_only && !stops_early && sources == 1 && !flags.output.empty() && flags.output != "-";
  if (writes_depfile && flags.depfile.empty()) {
    flags.depfile = (flags.output.empty() ? flags.source.filename() : Path(flags.output))
                        .replace_extension(".d");
  }
  flags.include_folders.insert(flags.include_folders.begin(), flags.source.parent_path());
  append(flags.include_folders, system_folders);
  return flags;
}

// Also if it is given a choice of compilers.
bool launcher_takes_arguments(const Command& command) {
  const std::string first = command.compiler.size() > 1 ? command.compiler[1] : "";
  return command.launchers.size() > 1 ||
         (kind_by_name(first) != CompilerKind::unknown && !is_source_name(first));
}

}  // namespace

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

Words full_command(const Command& command) {
  return with(command.launchers, command.compiler);
}

Environment take_assignments(Words& words) {
  Environment variables;
  while (words.size() > 1 && is_assignment(words[0])) {
    const auto [name, value] = split_once(words[0], "=");
    variables[std::string(name)] = value;
    words.erase(words.begin());
  }
  return variables;
}

Command read_command(Words words, const Environment& environment) {
  Command command{.variables = take_assignments(words)};
  const auto compiler = words.begin() + static_cast<ptrdiff_t>(compiler_index(words));
  command.compiler = {compiler, words.end()};
  command.kind = kind_by_name(*compiler);
  for (auto word = words.begin(); word != compiler; ++word) {
    if (word[1] == "launch" && program_name(*word).starts_with("gpubuild") &&
        word + 1 != compiler) {
      ++word;  // the user has put it into the chain as well
    } else if (contains(Words{"ccache", "sccache"}, program_name(*word))) {
      command.cache = {*word};
      while (word + 1 != compiler && is_assignment(word[1])) command.cache.push_back(*++word);
    } else {
      command.launchers.push_back(*word);
    }
  }
  Arguments all = command.arguments = classify({compiler + 1, words.end()}, command.kind);
  append(all,
         classify(flags_from_environment(command.kind, overlaid(environment, command.variables)),
                  command.kind));
  command.flags = flags_of(all);
  return command;
}

Command with_arguments(const Command& command, const Words& arguments,
                       const Environment& environment) {
  Command changed = command;
  Command read = read_command(with({command.compiler[0]}, arguments), environment);
  changed.compiler = std::move(read.compiler);
  changed.arguments = std::move(read.arguments);
  changed.flags = std::move(read.flags);
  return changed;
}

bool is_transparent_launcher(const std::string& program) {
  return contains(Words{"distcc", "pump", "icecc", "icerun", "buildcache", "cachepot", "gomacc",
                        "recc", "rewrapper"},
                  program_name(program));
}

bool has_active_launcher(const Command& command) {
  return launcher_takes_arguments(command) ||
         !std::all_of(command.launchers.begin(), command.launchers.end(), is_transparent_launcher);
}

std::string uncacheable_form(const Command& command) {
  if (command.kind == CompilerKind::msvc) return "its compiler is MSVC";
  if (!command.flags.makes_one_object) return "it does not compile one source to one object";
  return launcher_takes_arguments(command) ? "its launcher has to see the real compiler" : "";
}

}  // namespace gpubuild::compiler
