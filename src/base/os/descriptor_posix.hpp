// What the POSIX files share: descriptors that close themselves, and C argument vectors.
#pragma once

#include <cerrno>
#include <cstring>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

#include "gpubuild/base/error.hpp"

namespace gpubuild::os {

class Descriptor {
public:
  explicit Descriptor(int number = -1) : m_number(number) {}
  Descriptor(Descriptor&& other) noexcept : m_number(std::exchange(other.m_number, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(m_number, other.m_number);
    return *this;
  }
  ~Descriptor() { reset(); }

  int get() const { return m_number; }
  explicit operator bool() const { return m_number >= 0; }
  int release() { return std::exchange(m_number, -1); }
  void reset() {
    if (m_number >= 0) close(std::exchange(m_number, -1));
  }

private:
  int m_number;
};

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

// A pipe that children do not inherit, and whose reading end does not block.
inline Pipe make_pipe() {
  int ends[2];
  if (pipe(ends) != 0)
    throw failure(format("cannot create a pipe: {}", std::strerror(errno)),
                  "raise the limit on open files, with ulimit -n");
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// A null-terminated argument vector, which is valid as long as the words are.
inline std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace gpubuild::os
