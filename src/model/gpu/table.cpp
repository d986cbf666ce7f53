#include "gpubuild/model/gpu/table.hpp"

#include "gpubuild/base/embedded.hpp"
#include "gpubuild/base/toml.hpp"

namespace gpubuild::gpu {
namespace {

Processor read_processor(const TomlNode& node, Vendor vendor) {
  Processor processor{.name = node.name, .vendor = vendor};
  node.allow_only({"features", "names", "runs_on", "elf", "integrated", "all", "first", "last"});
  if (const auto* list = node.find("features")) processor.features = list->strings();
  if (const auto* list = node.find("names")) processor.other_names = list->strings();
  if (const auto* list = node.find("runs_on")) processor.runs_on = list->strings();
  if (const auto* number = node.find("elf")) processor.elf_number = number->integer();
  if (const auto* flag = node.find("integrated")) processor.integrated = flag->boolean();
  if (const auto* flag = node.find("all")) processor.in_all = flag->boolean();
  if (const auto* version = node.find("first")) processor.first_toolkit = version->string();
  if (const auto* version = node.find("last")) processor.last_toolkit = version->string();
  return processor;
}

std::vector<Group> read_groups(const TomlNode& section) {
  std::vector<Group> groups;
  for (const TomlNode& node : section.table()) groups.push_back({node.name, node.strings()});
  return groups;
}

Table read_table() {
  const std::string file = "toolchains/architectures.toml";
  const TomlNode root = parse_toml(embedded_file(file), file);
  Table result{.families = read_groups(*root.find("families")),
               .generations = read_groups(*root.find("generations"))};
  for (const Vendor vendor : {Vendor::amd, Vendor::nvidia}) {
    for (const TomlNode& node : root.find(vendor_name(vendor))->table()) {
      result.processors.push_back(read_processor(node, vendor));
    }
  }
  return result;
}

}  // namespace

std::string vendor_name(Vendor vendor) {
  return vendor == Vendor::amd ? "amd" : "nvidia";
}

const Table& table() {
  static const Table instance = read_table();
  return instance;
}

const Processor* find_processor(std::string_view name) {
  return find_named(table().processors, name);
}

}  // namespace gpubuild::gpu
