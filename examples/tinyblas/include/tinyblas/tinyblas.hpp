// A small BLAS. Matrices are column-major, and every pointer is to device memory, which for the CPU
// backend is ordinary memory. T is float, or double where TINYBLAS_DOUBLE is defined. A failure of
// the device throws std::runtime_error.
#pragma once

#include <cstddef>
#include <vector>

namespace tinyblas {

// y = alpha * x + y
template <typename T>
void axpy(int n, T alpha, const T* x, T* y);

template <typename T>
T dot(int n, const T* x, const T* y);

// y = alpha * a * x + beta * y, where a is m by n
template <typename T>
void gemv(int m, int n, T alpha, const T* a, const T* x, T beta, T* y);

// c = alpha * a * b + beta * c, where a is m by k and b is k by n
template <typename T>
void gemm(int m, int n, int k, T alpha, const T* a, const T* b, T beta, T* c);

// "hip", "cuda" or "cpu"
const char* backend();
bool has_device();

void* allocate(std::size_t bytes);
void release(void* memory);
// In either direction; waits for earlier routines.
void copy(void* to, const void* from, std::size_t bytes);

// An array in device memory.
template <typename T>
class Buffer {
public:
  explicit Buffer(const std::vector<T>& values)
      : m_size(values.size()), m_data(static_cast<T*>(allocate(m_size * sizeof(T)))) {
    copy(m_data, values.data(), m_size * sizeof(T));
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { release(m_data); }

  T* data() const { return m_data; }

  std::vector<T> read() const {
    std::vector<T> values(m_size);
    copy(values.data(), m_data, m_size * sizeof(T));
    return values;
  }

private:
  std::size_t m_size;
  T* m_data;
};

}  // namespace tinyblas
