// Boost.Process version 1, which moved into a folder and namespace of its own in Boost 1.86.
#pragma once

// clang-format off
#include <algorithm>
#include <utility>

#define BOOST_PROCESS_USE_STD_FS
#include <boost/system/error_code.hpp>
#include <boost/version.hpp>
#ifdef _WIN32
// Boost.Process uses both without declaring them.
#include <boost/winapi/handle_info.hpp>
#ifndef __kernel_entry
#define __kernel_entry
#endif
#endif
#if BOOST_VERSION >= 108600
#include <boost/process/v1/args.hpp>
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/cmd.hpp>
#include <boost/process/v1/error.hpp>
#include <boost/process/v1/exe.hpp>
#include <boost/process/v1/extend.hpp>
namespace bp = boost::process::v1;
#else
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/cmd.hpp>
#include <boost/process/error.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
namespace bp = boost::process;
#endif
// clang-format on
