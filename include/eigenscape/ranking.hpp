#pragma once

#include <span>

#include "eigenscape/fit.hpp"

namespace eigenscape {

/// Games between two items each. The lists have an entry for each game, and are only viewed.
struct Comparisons {
  std::span<const Index> first = {};  ///< Any ids.
  std::span<const Index> second = {};
  /// 1 if the first won, 0 if the second did, and ½ for a tie. Default: 1. If any is another
  /// number, all are the first's shares of the wins.
  std::span<const double> outcome = {};
  std::span<const double> weights = {};  ///< How many games each stands for. Default: 1.
  MatrixRef<double> covariates = {};     ///< A row for each game, from the first's side.
  /// For messages: the name of each id from 0, and of each covariate.
  std::span<const std::string> names = {};
  std::span<const std::string> covariate_names = {};
};

struct RankingOptions {
  /// The λ of a penalty λ‖scores‖²/2. Default: 0 if the likelihood has a maximum, else chosen.
  std::optional<double> ridge = {};
  bool chooses_ridge = false;  ///< Even if there is a maximum.
  double confidence = 0.95;
};

/// The first eight lists have an entry for each item, best first.
struct Ranking {
  std::vector<Index> items;
  std::vector<double> scores;  ///< They average zero in each group.
  std::vector<double> errors;  ///< Standard errors. NaN if the budget ended first.
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<Index> best_rank;  ///< From 1, within the item's group.
  std::vector<Index> worst_rank;
  std::vector<Index> groups;  ///< Items of different groups never meet. From 0, largest first.
  std::vector<double> coefficients;
  std::vector<double> coefficient_errors;
  double ridge = 0;
  std::optional<Eigenpairs<std::complex<double>>> spectral;  ///< The largest group's warm start.
  FitReport report;                                          ///< Its misfit is the mean log loss.

  [[nodiscard]] bool ok() const { return report.status == Status::converged; }

  /// The chance that the first wins, with a tie as half a win. An unseen item scores 0. It is NaN
  /// between two groups, unless there is a ridge. Covariates that are left out are zeros.
  [[nodiscard]] std::vector<double> predict(std::span<const Index> first,
                                            std::span<const Index> second,
                                            MatrixRef<double> covariates = {}) const;
};

/// Fits Bradley and Terry's model: the first wins with the chance logistic(sᵢ − sⱼ + zᵀβ). Of the
/// `FitOptions`, the surrogate, the error bar and `tol` do not apply.
/// @throws InvalidArgument if lengths differ, a number is out of range, a covariate cannot be told
/// from the scores or decides its games alone, or the ridge is 0 and there is no maximum.
[[nodiscard]] Ranking ranking(const Comparisons& games, const FitOptions& options = {},
                              const RankingOptions& model = {});

}  // namespace eigenscape
