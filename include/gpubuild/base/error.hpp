// Errors, which stop a run, and notices, which do not.
//
// Error is the one exception type, and is printed once, in main. A child's failure is a value.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild {

inline constexpr int k_exit_failed = 1;
inline constexpr int k_exit_usage = 2;
inline constexpr int k_exit_host = 3;
inline constexpr int k_exit_signal = 128;

class Error : public std::runtime_error {
public:
  Error(int exit_status, const std::string& message, std::string hint = {}, std::string place = {})
      : std::runtime_error(message),
        m_exit_status(exit_status),
        m_hint(std::move(hint)),
        m_place(std::move(place)) {}

  int exit_status() const { return m_exit_status; }
  // What the user can do about it.
  const std::string& hint() const { return m_hint; }
  // "file:line", or the flag or variable that is at fault.
  const std::string& place() const { return m_place; }

  // This error, at the given place unless it has one already.
  Error at(const std::string& place) const {
    return {m_exit_status, what(), m_hint, m_place.empty() ? place : m_place};
  }

private:
  int m_exit_status;
  std::string m_hint;
  std::string m_place;
};

// A wrong command line or preset.
inline Error usage_error(const std::string& message, std::string hint = {}) {
  return {k_exit_usage, message, std::move(hint)};
}

// The host lacks a GPU, a compiler or a tool.
inline Error host_error(const std::string& message, std::string hint = {}) {
  return {k_exit_host, message, std::move(hint)};
}

// Something went wrong while doing the work.
inline Error failure(const std::string& message, std::string hint = {}) {
  return {k_exit_failed, message, std::move(hint)};
}

// Converts any exception: an Error stays as it is, a file system error becomes a failure, and
// anything else is reported as a bug in gpubuild.
Error as_error(const std::exception& exception);

// Runs the function; an Error that has no place gets this one.
template <typename Function>
auto at_place(const std::string& place, Function function) {
  try {
    return function();
  } catch (const Error& error) {
    throw error.at(place);
  }
}

// The candidate that `name` is most likely a misspelling of; empty if none is close.
std::string nearest(std::string_view name, const Words& candidates);
// A hint that names the nearest candidate, or else lists them when they are few.
std::string did_you_mean(std::string_view name, const Words& candidates);

// Receives one line of output, without its newline.
using Say = std::function<void(std::string_view line)>;

// Something that the user should know, and that does not stop the run.
struct Notice {
  enum class Level { note, warning };
  Level level;
  std::string text;
};

class Notices {
public:
  void note(std::string text) { m_all.push_back({Notice::Level::note, std::move(text)}); }
  void warn(std::string text) { m_all.push_back({Notice::Level::warning, std::move(text)}); }
  void add(const Notices& more) { m_all.insert(m_all.end(), more.m_all.begin(), more.m_all.end()); }
  const std::vector<Notice>& all() const { return m_all; }

private:
  std::vector<Notice> m_all;
};

}  // namespace gpubuild
