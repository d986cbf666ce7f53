#include <cstring>
#include <new>

#include "backend.hpp"

namespace tinyblas {

#ifdef TINYBLAS_GPU
const char* backend() {
#ifdef __HIPCC__
  return "hip";
#else
  return "cuda";
#endif
}

bool has_device() {
  int count = 0;
  return TINYBLAS_GPU(GetDeviceCount)(&count) == TINYBLAS_GPU(Success) && count > 0;
}

void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(TINYBLAS_GPU(Malloc)(&memory, bytes));
  return memory;
}

void release(void* memory) {
  static_cast<void>(TINYBLAS_GPU(Free)(memory));
}

void copy(void* to, const void* from, std::size_t bytes) {
  check(TINYBLAS_GPU(Memcpy)(to, from, bytes, TINYBLAS_GPU(MemcpyDefault)));
}
#else
const char* backend() {
  return "cpu";
}

bool has_device() {
  return true;
}

void* allocate(std::size_t bytes) {
  return ::operator new(bytes);
}

void release(void* memory) {
  ::operator delete(memory);
}

void copy(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) std::memcpy(to, from, bytes);
}
#endif

}  // namespace tinyblas
