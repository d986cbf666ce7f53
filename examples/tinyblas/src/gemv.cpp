#include "backend.hpp"

namespace tinyblas {

template <typename T>
struct GemvRow {
  int m, n;
  T alpha, beta;
  const T* a;
  const T* x;
  T* y;

  TINYBLAS_DEVICE void operator()(int row) const {
    T sum = 0;
    for (int column = 0; column < n; ++column) sum += a[row + column * m] * x[column];
    update(y[row], alpha * sum, beta);
  }
};

template <typename T>
void gemv(int m, int n, T alpha, const T* a, const T* x, T beta, T* y) {
  for_each(m, GemvRow<T>{m, n, alpha, beta, a, x, y});
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): T is a type
#define INSTANTIATE(T) template void gemv<T>(int, int, T, const T*, const T*, T, T*);
TINYBLAS_FOR_EACH_TYPE(INSTANTIATE)

}  // namespace tinyblas
