// A build's timeline, for people to study.
#pragma once

#include "gpubuild/schedule/timeline.hpp"

namespace gpubuild::report {

// One self-contained page, without scripts.
std::string timeline_page(const schedule::Timeline& timeline);
// In Chrome's trace event format, which Perfetto opens.
std::string timeline_trace(const schedule::Timeline& timeline);

}  // namespace gpubuild::report
