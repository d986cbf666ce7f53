#pragma once

#include <vector>

namespace tinysparse {

using Vector = std::vector<float>;

// In compressed rows: those of row i are the entries from starts[i] to before starts[i + 1].
struct Matrix {
  std::vector<int> starts;
  std::vector<int> columns;
  Vector values;
};

bool has_device();
Vector multiply(const Matrix& a, const Vector& x);

}  // namespace tinysparse
