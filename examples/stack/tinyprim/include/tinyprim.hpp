// Loops and buffers that are the same under HIP, CUDA and a plain compiler.
#pragma once

#include <stdexcept>
#include <vector>

#if defined(__HIPCC__)
#include <hip/hip_runtime.h>
#define TINYPRIM_GPU(name) hip##name
#elif defined(__CUDACC__)
#include <cuda_runtime.h>
#define TINYPRIM_GPU(name) cuda##name
#endif

namespace tinyprim {

#ifdef TINYPRIM_GPU
#define TINYPRIM_DEVICE __device__

inline void check(TINYPRIM_GPU(Error_t) status) {
  if (status != TINYPRIM_GPU(Success))
    throw std::runtime_error(TINYPRIM_GPU(GetErrorString)(status));
}

inline bool has_device() {
  int count = 0;
  return TINYPRIM_GPU(GetDeviceCount)(&count) == TINYPRIM_GPU(Success) && count > 0;
}

template <typename Body>
__global__ void kernel(int count, Body body) {
  const int index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (index < count) body(index);
}

// Calls body(0) to body(count - 1), in any order.
template <typename Body>
void for_each(int count, Body body) {
  constexpr int k_block = 256;
  if (count <= 0) return;
  kernel<<<(count + k_block - 1) / k_block, k_block>>>(count, body);
  check(TINYPRIM_GPU(GetLastError)());
}

// The device's copy of a vector.
template <typename T>
class Buffer {
public:
  explicit Buffer(const std::vector<T>& values) : m_size(values.size()) {
    check(TINYPRIM_GPU(Malloc)(&m_data, m_size * sizeof(T)));
    copy(m_data, values.data());
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { static_cast<void>(TINYPRIM_GPU(Free)(m_data)); }

  T* data() { return m_data; }
  std::vector<T> read() const {
    std::vector<T> values(m_size);
    copy(values.data(), m_data);
    return values;
  }

private:
  void copy(T* to, const T* from) const {
    check(TINYPRIM_GPU(Memcpy)(to, from, m_size * sizeof(T), TINYPRIM_GPU(MemcpyDefault)));
  }

  std::size_t m_size;
  T* m_data = nullptr;
};
#else
#define TINYPRIM_DEVICE

inline bool has_device() {
  return true;
}

template <typename Body>
void for_each(int count, Body body) {
  for (int index = 0; index < count; ++index) body(index);
}

template <typename T>
class Buffer {
public:
  explicit Buffer(std::vector<T> values) : m_values(std::move(values)) {}

  T* data() { return m_values.data(); }
  std::vector<T> read() const { return m_values; }

private:
  std::vector<T> m_values;
};
#endif

}  // namespace tinyprim
