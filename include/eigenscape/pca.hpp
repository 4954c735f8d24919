#pragma once

#include "eigenscape/fit.hpp"

namespace eigenscape {

/// As `SvdOptions`, where nothing else is said.
struct PcaOptions {
  bool scale = false;  ///< Divide each feature by its standard deviation.
  /// First scale each sample to a sum of 10,000, and take ln(1 + x). It copies the data.
  bool log_normalise = false;
  bool error_bar = false;
  std::optional<double> tol = {};
  MatrixRef<double> start = {};  ///< Guesses of components, as columns.
  bool certify = true;
  std::uint64_t seed = 0;
  std::optional<Index> max_products = {};
  std::optional<double> time_limit = {};
  std::function<bool(const Progress&)> callback = {};
  std::function<void()> poll = {};
};

/// scores = ((X − mean) / scale) · components, with the most variance first.
template <std::floating_point T>
struct Pca {
  Matrix<T> scores;      ///< Of this process's samples.
  Matrix<T> components;  ///< Orthonormal columns. Each one's largest entry is positive.
  std::vector<T> singular_values;
  std::vector<T> explained_variance;  ///< σ² / (samples − 1).
  std::vector<T> explained_variance_ratio;
  std::vector<double> mean;
  std::vector<double> scale;  ///< 1 unless it was asked for, and for a constant feature.
  double total_variance = 0;
  std::optional<Significance> significance;   ///< With `error_bar`, if the budget allowed.
  std::optional<Certificate<T>> certificate;  ///< Of the singular values.
  Report report;
  std::vector<std::string> notices;
  Index lost = 0;  ///< How many components have no digit, and are not known to be zeros.

  [[nodiscard]] bool ok() const {
    return report.status == Status::converged && (!certificate || certificate->ok());
  }
};

/// The k principal components of a dense or sparse matrix whose rows are samples.
/// @throws InvalidArgument unless X is finite, has two rows, and 1 ≤ k ≤ its shorter side.
template <std::floating_point T>
[[nodiscard]] Pca<T> pca(const Operator<T>& X, Index k, const PcaOptions& options = {});

template <class M>
[[nodiscard]] Pca<ScalarOf<M>> pca(const M& X, Index k, const PcaOptions& options = {}) {
  return pca(as_operator(X), k, options);
}

/// The rank for which probabilistic PCA has the most evidence, by Laplace's approximation (Minka
/// 2000); at least 1. It takes the variances in descending order, and the data's machine epsilon.
/// @throws InvalidArgument unless there are at least min(samples − 1, features) of them, and one.
[[nodiscard]] Index likeliest_rank(std::vector<double> variances, Index samples, Index features,
                                   double epsilon);

}  // namespace eigenscape
