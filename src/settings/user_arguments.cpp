#include "choices.hpp"
#include "gpubuild/os/system.hpp"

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
  for (const std::string& given : cmake_darg.value.list()) {
    if (!given.empty()) result.variables.push_back(read_definition(given, cmake_darg.origin));
  }
  return result;
}

const Words& architecture_variables(host::Backend backend) {
  return backend == host::Backend::hip ? cmake::k_hip_architecture_variables
                                       : cmake::k_cuda_architecture_variables;
}

const Variable* architecture_definition(const UserArguments& arguments, host::Backend backend) {
  const Variable* last = nullptr;
  for (const Variable& variable : arguments.variables) {
    if (contains(architecture_variables(backend), variable.name)) last = &variable;
  }
  return last;
}

}  // namespace gpubuild::settings
