#include "gpubuild/compiler/portable.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/compiler/preprocessed.hpp"
#include "gpubuild/config/settings/base_dir.hpp"

namespace gpubuild::compiler {
namespace {

// The innermost root that the file lies in, or that it is; empty if there is none.
std::string root_of(std::string_view file, const Roots& roots) {
  std::string innermost;
  for (const std::string& root : roots.names()) {
    if (lies_in(file, root)) innermost = root;
  }
  return innermost;
}

// The root as seen from the working directory. Links are resolved first, as they are when ".." is
// followed.
std::string relative_name(const std::string& root) {
  return real_path(root).lexically_proximate(std::filesystem::current_path()).generic_string();
}

// Of several maps that fit, a compiler takes the last or the longest. Both are the innermost here.
Words prefix_maps(const Words& folders, const std::string& directory) {
  Words maps;
  for (const std::string& folder : folders) {
    if (folder == directory) maps.push_back(format("-fdebug-prefix-map={}=.", folder));
    for (const char* kind : {"macro", "debug"})
      maps.push_back(format("-f{}-prefix-map={}/=./", kind, folder));
  }
  return maps;
}

// nvcc splits the option at commas, and hands it to a shell.
std::string for_host_compiler(const std::string& option) {
  const bool is_bare = std::all_of(option.begin(), option.end(), [](char c) {
    return is_name_character(c) || contains(std::string_view("-=./+"), c);
  });
  return is_bare ? option : format("\"{}\"", replace_all(option, ",", "\\,"));
}

Words with_relative_path(const Argument& argument, const Roots& roots) {
  using enum Meaning;
  const std::string root = root_of(argument.value, roots);
  const bool names_input = contains(
      std::initializer_list<Meaning>{source, include_folder, system_folder, forced_include},
      argument.meaning);
  return names_input && !root.empty()
             ? argument.with_value(relative_name(root) + argument.value.substr(root.size()))
             : argument.words;
}

}  // namespace

bool can_be_mapped(std::string_view folder) {
  return settings::can_be_mapped(folder);
}

// The maps come first, so that those of the project's own win.
Command with_portable_paths(const Request& request, Driver driver) {
  const Command& command = request.command;
  Words options = prefix_maps(request.roots.names(), request.directory);
  if (driver == Driver::nvcc) {
    for (const std::string& map : std::exchange(options, {}))
      append(options, {"-Xcompiler", for_host_compiler(map)});
  }
  if (driver != Driver::clang) {
    append(options, {command.compiler.begin() + 1, command.compiler.end()});
    return with_arguments(command, options, request.environment);
  }

  std::map<std::string, std::string> relative;  // so that each comes after its prefixes
  for (const std::string& root : request.roots.names()) {
    if (const std::string name = relative_name(root); name.starts_with("..")) relative[name] = root;
  }
  for (const auto& [name, root] : relative) append(options, prefix_maps({name}, {}));
  options.emplace_back("-fdiagnostics-absolute-paths");
  append(options, rewrite(command.arguments, [&](const Argument& argument) {
           return with_relative_path(argument, request.roots);
         }));
  Command changed = with_arguments(command, options, request.environment);
  for (auto names = relative.rbegin(); names != relative.rend(); ++names)
    changed.relative_names.emplace_back(names->first + "/", names->second + "/");
  return changed;
}

std::string portable_name(const std::string& file, const Roots& roots) {
  const std::string root = root_of(file, roots);
  return root.empty() ? file : "." + file.substr(root.size());
}

Jobs with_portable_source(Jobs jobs, const Roots& roots) {
  constexpr std::string_view k_ident = "--ident=";
  for (Words& job : jobs) {
    for (size_t at = 1; at < job.size(); ++at) {
      if (job[at - 1] == "--orig_src_file_name" || job[at - 1] == "--orig_src_path_name") {
        job[at] = portable_name(job[at], roots);
      } else if (job[at].starts_with(k_ident)) {
        job[at] = std::string(k_ident) + portable_name(job[at].substr(k_ident.size()), roots);
      }
    }
  }
  return jobs;
}

void map_line_markers(const Path& text, const Roots& roots) {
  const std::string mapped = with_markers_renamed(
      os::MappedFile(text).bytes(),
      [&](std::string_view name) { return portable_name(std::string(name), roots); });
  // A file system may flush a file that replaces another.
  std::filesystem::remove(text);
  write_file(text, mapped);
}

// A name starts a word or follows a colour's escape, and ends at its line number or with the line.
std::string with_real_names(std::string_view messages, const Roots& roots) {
  std::string text(messages);
  for (size_t at = 0; (at = text.find("./", at)) != std::string::npos; ++at) {
    if (at > 0 && !is_space(text[at - 1]) && text[at - 1] != 'm' && text[at - 1] != 'K') continue;
    const std::string below = text.substr(at + 1, text.find_first_of("(:\n\33", at) - at - 1);
    const std::string* root =
        find_where(roots.names(), [&](const std::string& name) { return is_file(name + below); });
    if (root != nullptr) text.replace(at, 1, *root);
  }
  return text;
}

}  // namespace gpubuild::compiler
