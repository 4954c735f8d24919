// The constants and closed forms of the paper. The gap d is d_min.
#pragma once

#include "core/text.hpp"
#include "eigenscape/landscape.hpp"
#include "landscape/spectrum.hpp"

namespace eigenscape::detail {

/// A gradient norm of at most ε implies a curvature of at least η in size.
struct Thresholds {
  double epsilon = 0;
  double eta = 0;
  std::string_view theorem;
};

inline Thresholds sphere_thresholds(double d) { return {0.2 * d, 0.3 * d, "Theorem III.1"}; }

inline Thresholds stiefel_thresholds(double d, Index r) {
  return {d / (72 * static_cast<double>(r)), 0.11 * d, "Theorem III.3"};
}

inline landscape::Inequality checked(std::string name, std::string statement, double left,
                                     double right) {
  return {std::move(name), std::move(statement), left, right, left <= right};
}

template <Scalar T>
inline constexpr std::string_view precision_advice =
    std::same_as<Real<T>, float> ? "; double precision may tell more" : "";

template <Scalar T>
std::string why_theorems_do_not_apply(const Spectrum<T>& spectrum, Index r) {
  const Index i = spectrum.narrowest(r);
  return text("eigenvalues ", i, " and ", i + 1,
              " (from 0) are equal within their error, so d_min is zero and the theorems do not "
              "apply",
              precision_advice<T>);
}

/// The Hessian's eigenvalues at a critical point that the known pairs give, ascending: one for each
/// swap of two columns, and one for each replacement of a column.
template <Scalar T>
std::vector<double> curvatures(const Spectrum<T>& spectrum, const std::vector<Index>& indices,
                               const std::vector<double>& weights) {
  std::vector<bool> is_used(spectrum.count());
  for (const Index i : indices) {
    is_used[i] = true;
  }
  std::vector<double> values;
  for (std::size_t s = 0; s < indices.size(); ++s) {
    for (std::size_t t = s + 1; t < indices.size(); ++t) {
      values.push_back((weights[s] - weights[t]) * spectrum.difference(indices[s], indices[t]) / 2);
    }
    for (Index j = 0; j < spectrum.count(); ++j) {
      if (!is_used[j]) {
        values.push_back(weights[s] * spectrum.difference(indices[s], j));
      }
    }
  }
  std::ranges::sort(values);
  return values;
}

}  // namespace eigenscape::detail
