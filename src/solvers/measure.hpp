// The size of an operator, from a pair of random products.
#pragma once

#include "core/budget.hpp"
#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// How error messages speak of a matrix.
struct Role {
  std::string_view adjective;
  char letter = 'A';
  bool is_measurement = false;  ///< Of a Hermitian matrix, so any asymmetry is noise.
};

/// A map, and what two random products show of it.
template <Scalar T>
struct Measured {
  MapPointer<T> map;
  double scale = 1;      ///< A power of two that brings the norm near one.
  double norm = 0;       ///< A lower estimate, after scaling.
  double asymmetry = 0;  ///< Relative to the norm, if the map is square.
  double noise = 0;      ///< What the asymmetry adds to a residual, after scaling.
  /// Tells it from other matrices, whatever its units and the last bits of its products.
  std::optional<std::uint64_t> fingerprint = {};
  MapPointer<T> viewed = {};  ///< The user's own, if the map may hold a copy of that.

  /// One random pair of products may show a tenth of what the asymmetry does to a residual.
  [[nodiscard]] double noise_of_asymmetry() const {
    constexpr double worst_over_sample = 10;
    return worst_over_sample * asymmetry * norm;
  }
};

/// Infinite if there is none.
inline double least_positive(const std::vector<double>& sizes) {
  double least = infinity;
  for (const double size : sizes) {
    least = size > 0 ? std::min(least, size) : least;
  }
  return least;
}

/// Checks that the products are finite, in one pass.
template <Scalar T>
Measured<T> measure(const MapPointer<T>& A, std::uint64_t seed, Budget& budget, Role role = {});

}  // namespace eigenscape::detail
