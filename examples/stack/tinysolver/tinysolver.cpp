#include "tinysolver.hpp"

#include <tinyprim.hpp>

namespace tinysolver {

struct AddResidual {
  const float* b;
  const float* product;
  float* x;

  TINYPRIM_DEVICE void operator()(int i) const { x[i] += b[i] - product[i]; }
};

tinysparse::Vector solve(const tinysparse::Matrix& a, const tinysparse::Vector& b, int steps) {
  tinyprim::Buffer<float> target(b);
  tinyprim::Buffer<float> x(b);
  for (int step = 0; step < steps; ++step) {
    tinyprim::Buffer<float> product(tinysparse::multiply(a, x.read()));
    tinyprim::for_each(static_cast<int>(b.size()),
                       AddResidual{target.data(), product.data(), x.data()});
  }
  return x.read();
}

}  // namespace tinysolver
