#include "tinysparse.hpp"

#include <tinyprim.hpp>

namespace tinysparse {

struct RowProduct {
  const int* starts;
  const int* columns;
  const float* values;
  const float* x;
  float* y;

  TINYPRIM_DEVICE void operator()(int row) const {
    for (int at = starts[row]; at < starts[row + 1]; ++at) y[row] += values[at] * x[columns[at]];
  }
};

bool has_device() {
  return tinyprim::has_device();
}

Vector multiply(const Matrix& a, const Vector& x) {
  const std::size_t rows = a.starts.size() - 1;
  tinyprim::Buffer<int> starts(a.starts);
  tinyprim::Buffer<int> columns(a.columns);
  tinyprim::Buffer<float> values(a.values);
  tinyprim::Buffer<float> factors(x);
  tinyprim::Buffer<float> y{Vector(rows)};
  tinyprim::for_each(static_cast<int>(rows), RowProduct{starts.data(), columns.data(),
                                                        values.data(), factors.data(), y.data()});
  return y.read();
}

}  // namespace tinysparse
