// Times each routine in single precision. Usage: tinyblas-bench [SIZE]
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "tinyblas/tinyblas.hpp"

int main(int argc, char** argv) {
  const int n = argc > 1 ? std::atoi(argv[1]) : 512;
  if (n < 1 || n > 16384) {
    std::printf("the size must be from 1 to 16384\n");
    return 2;
  }
  if (!tinyblas::has_device()) {
    std::printf("skipped: no %s device\n", tinyblas::backend());
    return 77;
  }

  const std::vector<float> ones(static_cast<std::size_t>(n) * static_cast<std::size_t>(n), 1);
  const tinyblas::Buffer<float> a(ones), b(ones), c(ones);
  const auto measure = [&](const char* name, double operations, auto routine) {
    constexpr int k_repeats = 5;
    routine();  // the first call loads the kernel
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < k_repeats; ++i) routine();
    float first = 0;
    tinyblas::copy(&first, c.data(), sizeof first);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::printf("%-5s %9.2f GFLOP/s\n", name, operations * k_repeats / time.count() / 1e9);
  };

  std::printf("%s, size %d\n", tinyblas::backend(), n);
  measure("axpy", 2.0 * n * n, [&] { tinyblas::axpy(n * n, 1.0F, a.data(), c.data()); });
  measure("dot", 2.0 * n * n, [&] { tinyblas::dot(n * n, a.data(), b.data()); });
  measure("gemv", 2.0 * n * n,
          [&] { tinyblas::gemv(n, n, 1.0F, a.data(), b.data(), 0.0F, c.data()); });
  measure("gemm", 2.0 * n * n * n,
          [&] { tinyblas::gemm(n, n, n, 1.0F, a.data(), b.data(), 0.0F, c.data()); });
}
