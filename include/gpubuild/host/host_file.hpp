// A host as JSON: what `detect --json` prints and --host-file reads.
#pragma once

#include "gpubuild/host/host.hpp"

namespace gpubuild::host {

// Probes everything.
std::string host_json(Host& host);
// Throws a usage error that names the file and the key.
SavedHost read_host_file(const Path& file);

}  // namespace gpubuild::host
