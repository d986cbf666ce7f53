#include "tinysolver.hpp"

int main() {
  if (!tinysparse::has_device()) return 77;
  const tinysparse::Matrix a{{0, 2, 3}, {0, 1, 1}, {1, 0.5, 1}};
  return tinysolver::solve(a, {3, 4}, 2) == tinysparse::Vector{1, 4} ? 0 : 1;
}
