#include "tinysparse.hpp"

int main() {
  if (!tinysparse::has_device()) return 77;
  const tinysparse::Matrix a{{0, 2, 3}, {0, 1, 1}, {1, 2, 3}};
  return tinysparse::multiply(a, {10, 100}) == tinysparse::Vector{210, 300} ? 0 : 1;
}
