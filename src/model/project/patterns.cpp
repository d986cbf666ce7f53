#include "gpubuild/model/project/patterns.hpp"

#include "gpubuild/base/embedded.hpp"
#include "gpubuild/base/toml.hpp"
#include "gpubuild/model/cmake/project.hpp"

namespace gpubuild::project {
namespace {

VendorPatterns read_vendor(const TomlNode& node) {
  VendorPatterns vendor{.names = node.find("names")->strings(),
                        .toolkit_entries = node.find("toolkit_entries")->strings(),
                        .spellings = node.find("spellings")->strings(),
                        .package_results = node.find("package_results")->strings(),
                        .environment = node.find("environment")->strings()};
  for (const TomlNode& variable : node.find("module_variables")->table())
    vendor.module_variables[variable.name] = variable.string();
  return vendor;
}

Patterns read_patterns() {
  const std::string file = "toolchains/switches.toml";
  const TomlNode root = parse_toml(embedded_file(file), file);
  const auto words = [&](const char* key) { return root.find("words")->find(key)->strings(); };
  const auto code = [&](const char* key) { return root.find("code")->find(key)->strings(); };
  return {.fillers = words("fillers"),
          .negations = words("negations"),
          .gpu = words("gpu"),
          .choice = words("choice"),
          .tests = words("tests"),
          .test_kinds = words("test_kinds"),
          .clients = words("clients"),
          .programs = words("programs"),
          .modifiers = words("modifiers"),
          .list = words("list"),
          .list_fillers = words("list_fillers"),
          .about_targets = words("about_targets"),
          .about_backends = words("about_backends"),
          .ambiguous = words("ambiguous"),
          .other_folders = words("other_folders"),
          .launches = code("launches"),
          .clang_flags = code("clang_flags"),
          .providers = code("providers"),
          .cuda = read_vendor(*root.find("cuda")),
          .hip = read_vendor(*root.find("hip"))};
}

}  // namespace

const Patterns& patterns() {
  static const Patterns instance = read_patterns();
  return instance;
}

const Words& standard_variables(gpu::Vendor vendor) {
  return vendor == gpu::Vendor::amd ? cmake::k_hip_architecture_variables
                                    : cmake::k_cuda_architecture_variables;
}

Words words_of(std::string_view text) {
  std::string plain = lower(text);
  std::replace_if(
      plain.begin(), plain.end(), [](char c) { return !is_letter(c) && !is_digit(c); }, ' ');
  return split(plain);
}

}  // namespace gpubuild::project
