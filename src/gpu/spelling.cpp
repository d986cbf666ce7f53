#include "gpubuild/gpu/spelling.hpp"

#include "gpubuild/gpu/target_spec.hpp"
#include "gpubuild/util/format.hpp"

namespace gpubuild::gpu {
namespace {

constexpr std::string_view k_separators = ";, ";

// The letters before the number, as in "sm_75".
std::string_view prefix_of(std::string_view item) {
  return item.substr(0, item.find_first_of("0123456789"));
}

bool is_nvidia_item(std::string_view item) {
  const std::string_view prefix = prefix_of(item);
  const auto target = parse_nvidia_target(
      item.substr(prefix.size(), item.find_first_of("+-", prefix.size()) - prefix.size()));
  if (!target || !contains(Words{"", "sm", "sm_", "compute_", "cc"}, lower(prefix))) return false;
  // Projects still list these, which no supported toolkit builds.
  const Words retired{"20", "21", "30", "32", "35", "37"};
  return find_processor(target->processor) != nullptr || contains(retired, target->processor);
}

Words nvidia_items(const Targets& targets, std::string_view example) {
  if (has_text(example, "-real") || has_text(example, "-virtual")) return cmake_names(targets);
  Words items;
  for (const Target& target : targets) {
    const std::string number = target.processor + join(target.features, "");
    if (example.starts_with("-gencode")) {
      items.push_back(format("-gencode=arch=compute_{},code={}", number, target.name()));
      continue;
    }
    std::string item = number;
    if (has_text(example, ".")) {
      Target ptx = target;
      ptx.ptx = true;
      item.insert(target.processor.size() - 1, ".");
      if (contains(targets, ptx)) item += "+PTX";
    }
    append_new(items, format("{}{}", prefix_of(example), item));
  }
  return items;
}

Words amd_items(const Targets& targets, std::string_view example) {
  Words items;
  for (const Target& target : targets)
    append_new(items, example.ends_with(':') ? target.processor : target.name());
  return items;
}

}  // namespace

std::string spelled_like(const Targets& targets, std::string_view example) {
  example = trim(example);
  const size_t gap = example.find_first_of(example.starts_with('-') ? "; " : k_separators);
  const std::string_view separator = gap == std::string_view::npos ? ";" : example.substr(gap, 1);
  const bool is_nvidia = !targets.empty() && targets[0].vendor == Vendor::nvidia;
  return join(is_nvidia ? nvidia_items(targets, example) : amd_items(targets, example), separator);
}

bool is_target_list(std::string_view text, Vendor vendor) {
  const Words items = split(text, k_separators);
  return !items.empty() && std::all_of(items.begin(), items.end(), [&](const std::string& item) {
    return vendor == Vendor::amd ? parse_amd_target(item).has_value() : is_nvidia_item(item);
  });
}

}  // namespace gpubuild::gpu
