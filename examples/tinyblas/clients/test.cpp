// Checks every routine against a plain loop. The inputs are small whole numbers, so the results are
// exact in any order of summation.
#include <cstdio>

#include "tinyblas/tinyblas.hpp"

namespace {

using tinyblas::Buffer;

int g_failures = 0;

void expect(bool passed, const char* routine, std::size_t type_size, int size) {
  if (passed) return;
  ++g_failures;
  std::printf("FAIL %s, %zu-byte numbers, size %d\n", routine, type_size, size);
}

template <typename T>
std::vector<T> pattern(int count, int seed) {
  std::vector<T> values;
  values.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) values.push_back(static_cast<T>((i * 7 + seed) % 11 - 5));
  return values;
}

// 2 * a * b + 3 * c
template <typename T>
std::vector<T> reference(int m, int n, int k, const T* a, const T* b, std::vector<T> c) {
  for (int at = 0; at < m * n; ++at) {
    T& element = c.data()[at];
    element *= 3;
    for (int step = 0; step < k; ++step) element += 2 * a[at % m + step * m] * b[step + at / m * k];
  }
  return c;
}

template <typename T>
void test_size(int m) {
  const int n = m + 3;
  const int k = 13;
  const auto a = pattern<T>(m * k, 1);
  const auto b = pattern<T>(k * n, 2);
  const Buffer<T> device_a(a);
  const Buffer<T> device_b(b);

  const Buffer<T> c(pattern<T>(m * n, 3));
  tinyblas::gemm<T>(m, n, k, 2, device_a.data(), device_b.data(), 3, c.data());
  expect(c.read() == reference(m, n, k, a.data(), b.data(), pattern<T>(m * n, 3)), "gemm",
         sizeof(T), m);

  const Buffer<T> y(pattern<T>(m, 4));
  tinyblas::gemv<T>(m, k, 2, device_a.data(), device_b.data(), 3, y.data());
  expect(y.read() == reference(m, 1, k, a.data(), b.data(), pattern<T>(m, 4)), "gemv", sizeof(T),
         m);

  T product = 0;
  std::vector<T> sum = b;
  for (std::size_t i = 0; i < a.size(); ++i) {
    product += a[i] * b[i];
    sum[i] += 2 * a[i];
  }
  expect(tinyblas::dot<T>(m * k, device_a.data(), device_b.data()) == product, "dot", sizeof(T), m);
  tinyblas::axpy<T>(m * k, 2, device_a.data(), device_b.data());
  expect(device_b.read() == sum, "axpy", sizeof(T), m);
}

}  // namespace

int main() {
  if (!tinyblas::has_device()) {
    std::printf("skipped: no %s device\n", tinyblas::backend());
    return 77;
  }
  for (const int size : {0, 1, 17, 67, 130, 259}) {  // one for each tile size of gemm, and more
    test_size<float>(size);
#ifdef TINYBLAS_DOUBLE
    test_size<double>(size);
#endif
  }
  std::printf("%s on %s\n", g_failures == 0 ? "passed" : "FAILED", tinyblas::backend());
  return g_failures == 0 ? 0 : 1;
}
