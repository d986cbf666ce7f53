#include "backend.hpp"

namespace tinyblas {

template <typename T>
struct AxpyElement {
  T alpha;
  const T* x;
  T* y;

  TINYBLAS_DEVICE void operator()(int i) const { y[i] += alpha * x[i]; }
};

template <typename T>
void axpy(int n, T alpha, const T* x, T* y) {
  for_each(n, AxpyElement<T>{alpha, x, y});
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): T is a type
#define INSTANTIATE(T) template void axpy<T>(int, T, const T*, T*);
TINYBLAS_FOR_EACH_TYPE(INSTANTIATE)

}  // namespace tinyblas
