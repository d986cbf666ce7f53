// The arguments that the user passes on to CMake, with --cmake-arg and --cmake-darg.
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/config/settings/choosers.hpp"
#include "gpubuild/model/project/patterns.hpp"

namespace gpubuild::settings {
namespace {

Variable read_definition(std::string_view text, const Origin& origin) {
  if (text.starts_with("-D")) text.remove_prefix(2);
  const auto definition = cmake::parse_definition(text);
  if (!definition) {
    throw usage_error(format("'{}' gives no variable a value", text), "write NAME=VALUE")
        .at(origin.text);
  }
  return {*definition, origin};
}

}  // namespace

UserArguments read_user_arguments(const Setting& cmake_arg, const Setting& cmake_darg) {
  UserArguments result;
  for (const std::string& given : cmake_arg.value.list()) {
    for (const std::string& argument : cmake::split_arguments(given, os::quoting())) {
      if (argument.starts_with("-D")) {
        result.variables.push_back(read_definition(argument, cmake_arg.origin));
      } else if (argument.starts_with("-G") && argument.size() > 2) {
        result.generator = argument.substr(2);
      } else if (argument.starts_with("-B") || argument.starts_with("-S")) {
        throw usage_error(
            format("gpubuild has to know the folder of {}", argument),
            format("use {} instead", argument[1] == 'B' ? "--build_dir" : "--src_path"))
            .at(cmake_arg.origin.text);
      } else {
        result.others.push_back(argument);
      }
    }
  }
  result.others = cmake::with_absolute_files(result.others);
  for (const std::string& given : cmake_darg.value.list()) {
    if (!given.empty()) result.variables.push_back(read_definition(given, cmake_darg.origin));
  }
  return result;
}

UserArguments read_user_arguments(Scope& scope) {
  const Setting& cmake_arg = scope.get("core.cmake_arg");
  return read_user_arguments(cmake_arg, scope.get("core.cmake_darg"));
}

const Variable* UserArguments::architecture_definition(host::Backend backend) const {
  const Variable* last = nullptr;
  for (const Variable& variable : variables) {
    if (contains(project::standard_variables(vendor_of(backend)), variable.name)) last = &variable;
  }
  return last;
}

TextMap UserArguments::preloaded_variables(const Path& build_dir) const {
  TextMap setters;
  for (const std::string& argument : others) {
    if (!argument.starts_with("-C")) continue;
    const Path file = absolute_from(build_dir, argument.substr(2));
    for (const cmake::Call& call : cmake::parse_listfile(read_file(file).value_or(""))) {
      if (!call.arguments.empty()) setters[call.arguments[0]] = format("{}:{}", file, call.line);
    }
  }
  return setters;
}

}  // namespace gpubuild::settings
