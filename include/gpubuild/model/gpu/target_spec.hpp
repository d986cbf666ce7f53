// The language of -a and --ci_gfx.
#pragma once

#include "gpubuild/model/gpu/target.hpp"

namespace gpubuild::gpu {

struct TargetSpec {
  bool detected = false;  // `auto` or `native`: add the GPUs of this machine
  bool all = false;       // stands alone
  Targets targets;
};

// Parses a list, or throws a usage error that names the nearest valid spelling. A well-formed
// target that the table lacks is accepted, for the compiler to judge. The combination is not
// checked.
TargetSpec parse_target_spec(std::string_view text);

// An AMD target ID as tools print it, or nothing. Features are not checked against the table.
std::optional<Target> parse_amd_target(std::string_view text);
// "90", "90a" or "9.0a" as machine code, or nothing.
std::optional<Target> parse_nvidia_target(std::string_view text);
// The inverse of Target::name, or nothing.
std::optional<Target> parse_target_name(std::string_view text);

// Every keyword, processor, product, family and generation.
Words known_spellings();

// What `all` stands for where the project does not expand it; machine code only.
Targets all_targets(Vendor vendor);

}  // namespace gpubuild::gpu
