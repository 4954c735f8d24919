// One eigenproblem in working units, and what a run has learned about it.
#pragma once

#include <algorithm>
#include <numeric>

#include "core/budget.hpp"
#include "operators/chebyshev.hpp"
#include "solvers/accuracy.hpp"

namespace eigenscape::detail {

/// factor · A, with its products counted. The factor brings the norm near one, so that squares
/// neither overflow nor vanish, and its sign puts the wanted values on top.
template <Scalar T>
class WorkingMap final : public LinearMap<T> {
 public:
  WorkingMap(MapPointer<T> A, double factor, Budget& budget)
      : LinearMap<T>(A->domain(), A->range()), A_(std::move(A)), factor_(factor), budget_(budget) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override { apply_fused(X, Y, {}); }

  void apply_fused(ConstBlock<T> X, Block<T> Y, Fusion fusion) const override {
    budget_.count_pass(X.cols);
    A_->apply_fused(X, Y, {factor_ * fusion.alpha, fusion.beta, fusion.gamma});
  }

  [[nodiscard]] Hints hints() const override { return A_->hints(); }

  [[nodiscard]] Rounded<MapPointer<T>> rounded(Purpose purpose) const override {
    return A_->rounded(purpose).wrapped(std::abs(factor_), [&](const auto& copy) -> MapPointer<T> {
      return std::make_shared<WorkingMap>(copy, factor_, budget_);
    });
  }

  [[nodiscard]] double factor() const { return factor_; }

 private:
  MapPointer<T> A_;
  double factor_;
  Budget& budget_;
};

/// An interval that is believed, but not proved, to hold the spectrum.
struct Extent {
  double lowest = infinity;
  double highest = -infinity;
};

template <Scalar T>
struct Problem {
  WorkingMap<T> A;
  Budget& budget;
  Index k;
  bool both_ends;  ///< Values are ranked by magnitude.
  Accuracy accuracy;
  RandomColumns random;
  std::optional<Extent> extent = {};  ///< Known once a Krylov space has grown from random vectors.
  Chebyshev filter = {};
  std::optional<Rounded<MapPointer<T>>> rounded = {};  ///< Set once a copy has been asked for.

  [[nodiscard]] const Space<T>& space() const { return A.domain(); }
  [[nodiscard]] const Backend<T>& backend() const { return A.backend(); }

  /// A value with a higher rank is more wanted.
  [[nodiscard]] double rank(double value) const { return both_ends ? std::abs(value) : value; }

  [[nodiscard]] std::vector<Index> most_wanted_first(const std::vector<double>& values) const {
    std::vector<Index> order(values.size());
    std::iota(order.rbegin(), order.rend(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](Index i) { return rank(values[i]); });
    return order;
  }

  void observe(double value) { accuracy.norm = std::max(accuracy.norm, std::abs(value)); }
};

}  // namespace eigenscape::detail
