// The little that differs between HIP, CUDA and the CPU.
#pragma once

#include <stdexcept>

#include "tinyblas/tinyblas.hpp"

#if defined(__HIPCC__)
#include <hip/hip_runtime.h>
#define TINYBLAS_GPU(name) hip##name
#elif defined(__CUDACC__)
#include <cuda_runtime.h>
#define TINYBLAS_GPU(name) cuda##name
#endif

#ifdef TINYBLAS_DOUBLE
#define TINYBLAS_FOR_EACH_TYPE(instantiate) instantiate(float) instantiate(double)
#else
#define TINYBLAS_FOR_EACH_TYPE(instantiate) instantiate(float)
#endif

namespace tinyblas {

#ifdef TINYBLAS_GPU
#define TINYBLAS_DEVICE __device__

inline void check(TINYBLAS_GPU(Error_t) status) {
  if (status != TINYBLAS_GPU(Success))
    throw std::runtime_error(TINYBLAS_GPU(GetErrorString)(status));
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
  check(TINYBLAS_GPU(GetLastError)());
}
#else
#define TINYBLAS_DEVICE

template <typename Body>
void for_each(int count, Body body) {
  for (int index = 0; index < count; ++index) body(index);
}
#endif

// A zero beta means that the old value is not read, so it may be anything.
template <typename T>
TINYBLAS_DEVICE void update(T& result, T product, T beta) {
  result = beta == T(0) ? product : product + beta * result;
}

}  // namespace tinyblas
