#include "conventions.hpp"

#include "gpubuild/base/embedded.hpp"
#include "gpubuild/base/toml.hpp"

namespace gpubuild::exec {
namespace {

BackendConventions read_backend(const TomlNode& node) {
  BackendConventions backend{node.find("toolkit")->string()};
  for (const TomlNode& variable : node.find("targets")->table())
    backend.targets[variable.name] = variable.string();
  return backend;
}

Conventions read_conventions() {
  const std::string file = "toolchains/exec.toml";
  const TomlNode root = parse_toml(embedded_file(file), file);
  const auto words = [&](const char* key) { return root.find(key)->strings(); };
  return {.compilers = words("compilers"),
          .toolkits = words("toolkits"),
          .toolkit_programs = words("toolkit_programs"),
          .companions = words("companions"),
          .probes = words("probes"),
          .cuda = read_backend(*root.find("cuda")),
          .hip = read_backend(*root.find("hip"))};
}

}  // namespace

const Conventions& conventions() {
  static const Conventions k_conventions = read_conventions();
  return k_conventions;
}

}  // namespace gpubuild::exec
