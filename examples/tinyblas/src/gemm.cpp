#include "backend.hpp"

namespace tinyblas {

// One thread computes a Size by Size tile of c in registers.
template <typename T, int Size>
struct GemmTile {
  int m, n, k;
  T alpha, beta;
  const T* a;
  const T* b;
  T* c;

  TINYBLAS_DEVICE void operator()(int tile) const {
    const int tiles_down = (m + Size - 1) / Size;
    const int top = tile % tiles_down * Size;
    const int left = tile / tiles_down * Size;
    T sums[Size][Size] = {};
    for (int step = 0; step < k; ++step) {
      for (int j = 0; j < Size; ++j) {
        const T factor = left + j < n ? b[step + (left + j) * k] : T(0);
        for (int i = 0; i < Size; ++i)
          sums[j][i] += (top + i < m ? a[top + i + step * m] : T(0)) * factor;
      }
    }
    for (int j = 0; j < Size; ++j) {
      for (int i = 0; i < Size; ++i) {
        if (top + i < m && left + j < n)
          update(c[top + i + (left + j) * m], alpha * sums[j][i], beta);
      }
    }
  }
};

// Takes the largest tile that still leaves enough of them to fill the device.
template <typename T, int Size>
void gemm_in_tiles(int m, int n, int k, T alpha, const T* a, const T* b, T beta, T* c) {
  constexpr int k_enough_tiles = 1024;
  const int tiles = ((m + Size - 1) / Size) * ((n + Size - 1) / Size);
  if constexpr (Size > 1) {
    if (tiles < k_enough_tiles) return gemm_in_tiles<T, Size / 2>(m, n, k, alpha, a, b, beta, c);
  }
  for_each(tiles, GemmTile<T, Size>{m, n, k, alpha, beta, a, b, c});
}

template <typename T>
void gemm(int m, int n, int k, T alpha, const T* a, const T* b, T beta, T* c) {
  gemm_in_tiles<T, 8>(m, n, k, alpha, a, b, beta, c);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): T is a type
#define INSTANTIATE(T) template void gemm<T>(int, int, int, T, const T*, const T*, T, T*);
TINYBLAS_FOR_EACH_TYPE(INSTANTIATE)

}  // namespace tinyblas
