#pragma once

#include <tinysparse.hpp>

namespace tinysolver {

// Solves a * x = b by Richardson's iteration, which converges if a is near the identity.
tinysparse::Vector solve(const tinysparse::Matrix& a, const tinysparse::Vector& b, int steps);

}  // namespace tinysolver
