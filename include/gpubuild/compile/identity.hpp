// Which compiler a program is, and what works behind it.
#pragma once

#include "gpubuild/util/environment.hpp"
#include "gpubuild/util/files.hpp"
#include "gpubuild/util/text.hpp"

namespace gpubuild::compile {

enum class CompilerKind { gcc, clang, hipcc, nvcc, msvc, unknown };

inline const Words k_kind_names{"gcc", "clang", "hipcc", "nvcc", "msvc", "unknown"};

struct DeviceTools {
  Path compiler;   // the nvcc or clang that a wrapper runs
  Path libraries;  // HIP's bitcode
};

struct Identity {
  std::string program;  // as command lines name it
  CompilerKind kind = CompilerKind::unknown;
  std::optional<DeviceTools> device_tools;  // nothing until it has been asked
};

// "g++" for "/usr/bin/g++" and "C:\bin\g++.exe".
std::string program_name(std::string_view word);
bool is_script(const Path& program);
// Only a hint, for a program that CMake has not identified.
CompilerKind kind_by_name(std::string_view word);
// `cmake_id` is CMAKE_<LANG>_COMPILER_ID.
Identity identify(const Path& program, std::string_view cmake_id);

// Runs the compiler, unless its answer is remembered. For nvcc, hipcc or clang.
DeviceTools probe_device_tools(const Identity& identity, const Environment& environment);

}  // namespace gpubuild::compile
