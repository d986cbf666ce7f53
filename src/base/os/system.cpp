#include "gpubuild/base/os/system.hpp"

#include "gpubuild/base/error.hpp"

namespace gpubuild::os {

std::vector<Path> search_path(std::string_view value) {
  const Words folders = split(value, path_separator());
  return {folders.begin(), folders.end()};
}

Environment environment_of(const Command& command) {
  return command.inherit_environment ? overlaid(environment(), command.env) : command.env;
}

Path program_to_run(const Command& command, const Environment& environment) {
  if (!command.cwd.empty() && !is_folder(command.cwd)) {
    throw host_error(format("cannot run {}: there is no folder {}", command.argv[0], command.cwd));
  }
  const Path name = command.argv[0];
  Path program = find_program(name.has_parent_path() ? command.cwd / name : name, environment);
  if (program.empty()) {
    throw host_error(format("cannot run {}: no such program", name),
                     "install it, or add its folder to PATH");
  }
  return program;
}

}  // namespace gpubuild::os
