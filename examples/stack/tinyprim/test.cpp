#include "tinyprim.hpp"

struct Square {
  int* values;

  TINYPRIM_DEVICE void operator()(int i) const { values[i] *= values[i]; }
};

int main() {
  if (!tinyprim::has_device()) return 77;
  tinyprim::Buffer<int> values({1, 2, 3});
  tinyprim::for_each(3, Square{values.data()});
  return values.read() == std::vector<int>{1, 4, 9} ? 0 : 1;
}
