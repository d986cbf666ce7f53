// toolchains/exec.toml, which explains each field.
#pragma once

#include "gpubuild/base/environment.hpp"

namespace gpubuild::exec {

struct BackendConventions {
  std::string toolkit;
  TextMap targets;
};

struct Conventions {
  Words compilers;
  Words toolkits;
  Words toolkit_programs;
  Words companions;
  Words probes;
  BackendConventions cuda;
  BackendConventions hip;
};

const Conventions& conventions();

}  // namespace gpubuild::exec
