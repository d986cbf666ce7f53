#include <numeric>

#include "backend.hpp"

namespace tinyblas {

constexpr int k_lanes = 1024;

// Each lane sums every 1024th product, so the result does not depend on the order of the threads.
template <typename T>
struct DotLane {
  int n;
  const T* x;
  const T* y;
  T* sums;

  TINYBLAS_DEVICE void operator()(int lane) const {
    T sum = 0;
    for (int i = lane; i < n; i += k_lanes) sum += x[i] * y[i];
    sums[lane] = sum;
  }
};

template <typename T>
T dot(int n, const T* x, const T* y) {
  const Buffer<T> sums{std::vector<T>(k_lanes)};
  for_each(k_lanes, DotLane<T>{n, x, y, sums.data()});
  const std::vector<T> partial = sums.read();
  return std::accumulate(partial.begin(), partial.end(), T(0));
}

#define INSTANTIATE(T) template T dot<T>(int, const T*, const T*);
TINYBLAS_FOR_EACH_TYPE(INSTANTIATE)

}  // namespace tinyblas
