// The tables of --resources and the files of --asm, for people and as JSON.
#pragma once

#include "gpubuild/base/json.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/driver/kernels/report.hpp"

namespace gpubuild::report {

struct TableStyle {
  os::Channel channel = os::Channel::output;
  size_t width = 100;
  bool lists_all = false;  // else each file gets about a screen
};

std::string describe_files(const std::vector<FileReport>& files, const TableStyle& style);
Json files_json(const std::vector<FileReport>& files);

}  // namespace gpubuild::report
