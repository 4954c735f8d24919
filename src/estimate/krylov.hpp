// Symmetric operators on plain real vectors: linear solves, and their extreme values.
#pragma once

#include <functional>
#include <vector>

#include "core/budget.hpp"
#include "eigenscape/eigenpairs.hpp"

namespace eigenscape::detail {

using Vector = std::vector<double>;

/// A symmetric operator, which counts its own products in the job's budget.
struct Product {
  std::function<void(const Vector& x, Vector& y)> apply;  ///< y comes with the size of x.
  Index cost = 1;                                         ///< The products that this counts.
};

double dot(const Vector& x, const Vector& y);
/// y ← ax + by.
void update(Vector& y, double a, const Vector& x, double b = 1);

struct CgLimits {
  double residual = 0;  ///< Relative to the right side.
  Index most_steps = 0;
  double shift = 0;  ///< Solves with H − shift · I.
};

struct CgResult {
  Vector x;
  bool has_converged = false;  ///< It also ends early if the operator is not definite.
  double least = 0;            ///< The lowest Rayleigh quotient of H that it has met.
};

/// Replaces a vector by about H⁻¹ times it. It must be symmetric and semidefinite.
using RoughInverse = std::function<void(Vector&)>;

/// With a rough inverse, the residual is measured in its norm.
CgResult conjugate_gradients(const Product& H, Vector b, const CgLimits& limits, Budget& budget,
                             const RoughInverse& inverse = {});

/// By the eigensolver, without a certificate. Nothing if the job's budget ends first.
std::optional<Eigenpairs<double>> extreme_pairs(const Product& H, Index size, Index k,
                                                EigenpairOptions<double> options, Budget& budget);

}  // namespace eigenscape::detail
