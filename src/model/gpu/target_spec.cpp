#include "gpubuild/model/gpu/target_spec.hpp"

#include "gpubuild/base/error.hpp"

namespace gpubuild::gpu {
namespace {

constexpr size_t k_most_items = 1000;
constexpr std::string_view k_examples =
    "examples: auto, all, gfx90a, 'gfx90a:xnack-;gfx1100', gfx110X-all, mi300x, sm_90, 8.0+PTX";

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  const bool found = text.ends_with(suffix);
  if (found) text.remove_suffix(suffix.size());
  return found;
}

bool is_amd_major(std::string_view text) {
  const auto major = parse_integer(text);
  return major && *major >= 6 && *major <= 29 && text[0] != '0';
}

// gfx, a major version, one digit each for minor and stepping, and perhaps "-strict";
// or gfx, a major version, perhaps a minor one, and "-generic".
bool is_amd_processor(std::string_view text) {
  if (text == k_amd_spirv) return true;
  if (!remove_prefix(text, "gfx")) return false;
  if (remove_suffix(text, "-generic")) {
    const auto [major, minor] = split_once(text, "-");
    return is_amd_major(major) && (major == text || (minor.size() == 1 && is_digit(minor[0])));
  }
  remove_suffix(text, "-strict");
  return text.size() > 2 && is_amd_major(text.substr(0, text.size() - 2)) &&
         is_digit(text[text.size() - 2]) &&
         contains(std::string_view("0123456789abcdef"), text.back());
}

std::string letters_and_digits(std::string_view text) {
  std::string kept = lower(text);
  std::erase_if(kept, [](char c) { return !is_letter(c) && !is_digit(c); });
  return kept;
}

bool is_brand(std::string_view word) {
  static const Words k_brands =
      split("amd nvidia instinct radeon pro ai geforce quadro tesla jetson agx");
  return contains(k_brands, lower(word));
}

// Whether the word is one that tools print after a product's name, and that leaves its processor
// the same.
bool is_product_detail(std::string_view word) {
  static const Words k_details = split(
      "pcie nvl oam sff laptop mobile max q gpu graphics generation server workstation edition");
  return contains(k_details, word) || word.starts_with("sxm") || word.starts_with("hbm") ||
         (word.ends_with("gb") && is_digit(word[0]));
}

// The processors that a product, family or generation stands for.
Words expand_name(std::string_view name) {
  Words words = split(lower(name), " -");
  while (!words.empty() && is_product_detail(words.back())) words.pop_back();
  const std::string wanted = letters_and_digits(join(words, ""));
  for (const Processor& processor : table().processors) {
    if (contains(processor.other_names, wanted)) return {processor.name};
  }
  for (const auto* groups : {&table().families, &table().generations}) {
    for (const Group& group : *groups) {
      const std::string known = letters_and_digits(group.name);
      if (known == wanted || known == wanted + "all") return group.processors;
    }
  }
  return {};
}

Error unknown_architecture(std::string_view item) {
  // No product is suggested, since the nearest name may be of another generation.
  if (has_text(item, " ")) {
    return usage_error(format("unknown architecture or product '{}'", item),
                       "name its processor instead, such as gfx1100 or sm_89; on a machine that "
                       "has it, `gpubuild detect` shows that");
  }
  const std::string hint = did_you_mean(split_once(item, ":").first, known_spellings());
  return usage_error(format("unknown architecture '{}'", item),
                     hint.empty() ? std::string(k_examples) : hint);
}

void check_features(const Target& target, std::string_view item) {
  const Processor* known = find_processor(target.processor);
  const bool amd = target.vendor == Vendor::amd;
  const Words any = amd ? Words{"sramecc", "xnack"} : Words{"a", "f"};
  Words seen;
  for (const std::string& feature : target.features) {
    const bool has_sign = feature.ends_with('+') || feature.ends_with('-');
    const std::string name = feature.substr(0, feature.size() - (has_sign ? 1 : 0));
    if (!contains(any, name)) {
      throw usage_error(format("unknown feature '{}' in '{}'", name, item),
                        did_you_mean(name, any));
    }
    if (known != nullptr && !contains(known->features, name)) {
      const std::string plain = Target{target.vendor, target.processor}.name();
      throw usage_error(format("{} has no '{}' {}", plain, name, amd ? "feature" : "variant"),
                        format("did you mean '{}'?", plain));
    }
    if (amd && (!has_sign || contains(seen, name))) {
      throw usage_error(format("'{}' must state {} once, with a sign", item, name),
                        format("did you mean '{0}:{1}-' or '{0}:{1}+'?", target.processor, name));
    }
    seen.push_back(name);
  }
}

// The targets of one item, which is in lower case; empty if it is no NVIDIA spelling.
Targets nvidia_item(std::string_view text) {
  bool ptx = remove_suffix(text, "+ptx");
  bool machine_code = true;
  const bool real = remove_suffix(text, "-real");
  if (remove_suffix(text, "-virtual") || remove_prefix(text, "compute_")) {
    ptx = true;
    machine_code = false;
  } else if (!remove_prefix(text, "sm_") && !remove_prefix(text, "sm") && !real &&
             !has_text(text, ".") && parse_nvidia_target(text)) {
    ptx = true;  // CMake's bare number
  }

  Targets found;
  if (const auto target = parse_nvidia_target(text)) {
    found.push_back(*target);
  } else {
    for (const std::string& name : expand_name(text)) {
      if (const auto member = parse_nvidia_target(name)) found.push_back(*member);
    }
  }
  if (ptx && !found.empty()) {
    Target newest = found.back();
    newest.ptx = true;
    if (!machine_code) found.clear();
    found.push_back(newest);
  }
  return found;
}

// The targets of one item, which is in lower case; empty if it is no AMD spelling.
Targets amd_item(std::string_view text) {
  const std::string_view name = split_once(text, ":").first;
  Targets found;
  for (const auto& processor :
       is_amd_processor(name) ? Words{std::string(name)} : expand_name(name)) {
    if (auto target = parse_amd_target(processor + std::string(text.substr(name.size())))) {
      found.push_back(*target);
    }
  }
  return found;
}

bool is_known(const std::string& item) {
  const std::string text = lower(item);
  return contains(Words{"all", "auto", "native"}, text) || !amd_item(text).empty() ||
         !nvidia_item(text).empty();
}

bool is_target_name(const std::string& word) {
  const std::string text = lower(word);
  return text.starts_with("gfx") || text.starts_with("sm_") || text.starts_with("compute_");
}

bool has_digit(std::string_view word) {
  return std::any_of(word.begin(), word.end(), is_digit);
}

// A number or a generation may be part of a product's name, as in "RTX 6000 Ada".
bool starts_an_item(const std::string& word) {
  return is_target_name(word) || (is_letter(word[0]) && has_digit(word) && is_known(word));
}

// Keeps a product's name together, be it known, as "RX 7900 XTX", or not.
Words group_words(const Words& words) {
  constexpr ptrdiff_t k_most_words_in_name = 8;
  Words items;
  auto start = words.begin();  // of this item, with its brand
  auto last_start = start;
  for (auto word = words.begin(), end = word; word != words.end(); word = end) {
    end = word + std::min(k_most_words_in_name, words.end() - word);
    while (end > word + 1 && expand_name(join({word, end}, " ")).empty()) --end;
    std::string item = join({word, end}, " ");
    if (is_brand(item) && end != words.end()) continue;
    if (!is_known(item) && !is_target_name(item)) {
      end = std::find_if(end, words.end(), starts_an_item);
      item = join({word, end}, " ");
      // A word without digits belongs to the product before it, as in "RTX 4070 Ultra".
      if (!has_digit(item) && !items.empty() && has_text(items.back(), " ")) {
        items.pop_back();
        start = last_start;
      }
      if (!is_known(item)) item = join({start, end}, " ");
    }
    items.push_back(item);
    last_start = std::exchange(start, end);
  }
  return items;
}

// Splits at any usual separator.
Words split_items(std::string_view text) {
  Words items;
  for (const std::string& part : split(text, ";,\n\"'[]")) {
    const Words words = split(part);
    if (words.size() + items.size() > k_most_items) {
      throw usage_error(format("the list has more than {} architectures", k_most_items),
                        "name a family, or `all`");
    }
    append(items, group_words(words));
  }
  return items;
}

}  // namespace

std::optional<Target> parse_amd_target(std::string_view text) {
  const auto [processor, features] = split_once(text, ":");
  if (!is_amd_processor(processor)) return std::nullopt;
  Target target{Vendor::amd, std::string(processor), split(features, ":")};
  std::sort(target.features.begin(), target.features.end());
  return target;
}

std::optional<Target> parse_nvidia_target(std::string_view text) {
  Target target{Vendor::nvidia};
  if (text.ends_with('a') || text.ends_with('f')) {
    target.features.emplace_back(1, text.back());
    text.remove_suffix(1);
  }
  target.processor = text;
  if (text.size() > 2 && text[text.size() - 2] == '.') target.processor.erase(text.size() - 2, 1);
  const auto number = parse_integer(target.processor);
  if (!number || *number < 20 || *number > 299 || target.processor[0] == '0') return std::nullopt;
  return target;
}

std::optional<Target> parse_target_name(std::string_view text) {
  const bool ptx = remove_prefix(text, "compute_");
  if (!ptx && !remove_prefix(text, "sm_")) return parse_amd_target(text);
  auto target = parse_nvidia_target(text);
  if (target) target->ptx = ptx;
  return target;
}

TargetSpec parse_target_spec(std::string_view text) {
  const Words items = split_items(text);
  if (items.empty()) throw usage_error("the architecture list is empty", std::string(k_examples));
  TargetSpec spec;
  for (const std::string& item : items) {
    const std::string word = lower(item);
    if (word == "all") {
      spec.all = true;
    } else if (word == "auto" || word == "native") {
      spec.detected = true;
    } else {
      Targets found = amd_item(word);
      if (found.empty()) found = nvidia_item(word);
      if (found.empty()) throw unknown_architecture(item);
      for (const Target& target : found) {
        check_features(target, item);
        append_new(spec.targets, target);
      }
    }
  }
  if (spec.all && (spec.detected || !spec.targets.empty())) {
    throw usage_error("'all' cannot be combined with other architectures",
                      "use 'all' alone, or list each one");
  }
  return spec;
}

Words known_spellings() {
  Words known{"auto", "native", "all"};
  for (const Processor& processor : table().processors) {
    known.push_back(Target{processor.vendor, processor.name}.name());
    append(known, processor.other_names);
  }
  append(known, names_of(table().families));
  append(known, names_of(table().generations));
  return known;
}

Targets all_targets(Vendor vendor) {
  Targets targets;
  for (const Processor& processor : table().processors) {
    if (processor.vendor == vendor && processor.in_all) targets.push_back({vendor, processor.name});
  }
  return targets;
}

}  // namespace gpubuild::gpu
