// The sections of object files, libraries and archives.
#pragma once

#include <functional>
#include <string_view>

namespace gpubuild::gpu {

using SectionVisitor = std::function<void(std::string_view name, std::string_view contents)>;

// Visits each section that has contents, in every member if the file is an archive. Throws a
// failure for a damaged or foreign file.
void visit_sections(std::string_view file, const SectionVisitor& visit);

}  // namespace gpubuild::gpu
