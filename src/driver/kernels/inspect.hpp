// --resources and --asm. Both read the object that --file has compiled, and nothing else, so they
// show the code that it really holds. Its files are in SingleFiles::folder_for:
//
//   shown.o                   the object as it was last shown, for the differences
//   sm_80.cubin, sm_80.sass   each GPU's machine code and its assembly; gfx90a.co and gfx90a.s
//   compute_80.ptx
//   flags/                    the object that was compiled with further flags, and the same files
#pragma once

#include "gpubuild/config/settings/settings.hpp"
#include "gpubuild/driver/kernels/report.hpp"
#include "single_files.hpp"

namespace gpubuild::driver {

// Adds a report for each compile. If assembly cannot be written, it throws after all else is done.
void inspect_objects(const std::vector<FileCompile>& compiles, const SingleFiles& files,
                     const settings::Settings& settings, std::vector<report::FileReport>& reports);

}  // namespace gpubuild::driver
