// A mesh's mass matrix is so well conditioned that a few products show it to be definite.
#pragma once

#include "certificate/evidence.hpp"
#include "certificate/probes.hpp"
#include "operators/affine_map.hpp"
#include "operators/function_map.hpp"
#include "solvers/problem.hpp"

namespace eigenscape::detail {

/// SAS, where S has the reciprocal roots of these positive sizes on its diagonal.
template <Scalar T>
MapPointer<T> balanced_by(const MapPointer<T>& A, const std::vector<double>& sizes) {
  std::vector<Real<T>> scales(sizes.size());
  std::ranges::transform(sizes, scales.begin(),
                         [](double size) { return static_cast<Real<T>>(1 / std::sqrt(size)); });
  const MapPointer<T> S = diagonal_map<T>(A->domain(), std::move(scales));
  return product_map(A->domain(), S, product_map(A->domain(), A, S));
}

/// Whether probes show that all eigenvalues of M are well above zero, on the scale of its rows.
template <Scalar T>
bool is_clearly_definite(const MapPointer<T>& M, const std::vector<double>& row_sizes,
                         double failure_probability, std::uint64_t seed, Budget& budget) {
  // Consistent masses of linear bricks reach 1/27, and those of quadratic ones a few thousandths.
  constexpr double least_value = 1e-4;
  constexpr Index most_steps = 200;
  constexpr Index width = 4;
  if (!(std::ranges::min(row_sizes) > std::sqrt(std::numeric_limits<Real<T>>::min()))) {
    return false;
  }
  const AffineMap<T> negated(-1, balanced_by(M, row_sizes));
  const Space<T>& space = M->domain();
  const Tall<T> nothing = space.allocate(0);
  Probes<T> probes(negated, nothing, width, {seed, Stream::input_check, Distribution::gaussian, 8});
  const double level = exclusion_level(failure_probability, width, space.size, is_complex<T>);
  for (Index step = 0; step < most_steps; ++step) {
    budget.check();
    probes.step();
    const Evidence evidence(probes.records(), {}, false, {}, level);
    if (evidence.excludes(-least_value) || evidence.estimate() > -10 * least_value) {
      return evidence.excludes(-least_value);
    }
  }
  return false;
}

}  // namespace eigenscape::detail
