// The gpubuild.toml that `init` writes.
#pragma once

#include "gpubuild/config/preset/preset.hpp"
#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/cmake/project.hpp"
#include "gpubuild/model/project/findings.hpp"

namespace gpubuild::project {

// `cache` is of a configure without options, which may have failed, and `confirmed` are the
// adjustments of earlier builds. A switch that is in doubt is left out, for builds to find.
std::string first_preset(const cmake::Project& project, const preset::Preset& base,
                         cmake::Cache cache, const std::vector<Adjustment>& confirmed);

}  // namespace gpubuild::project
