// One eigenproblem in working units, and what a run has learned about it.
#pragma once

#include <algorithm>
#include <numeric>

#include "core/budget.hpp"
#include "eigenscape/certificate.hpp"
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

  [[nodiscard]] Rounded<MapPointer<T>> rounded(CopyRequest request) const override {
    return A_->rounded(request).wrapped(std::abs(factor_), [&](const auto& copy) -> MapPointer<T> {
      return std::make_shared<WorkingMap>(copy, factor_, budget_);
    });
  }

  /// Their passes are not counted.
  [[nodiscard]] OctetsPointer octets(double factor, ConstBlock<T> vectors) const override {
    return A_->octets(factor * factor_, vectors);
  }

  [[nodiscard]] bool may_repeat_values() const override { return A_->may_repeat_values(); }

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

/// The k largest values of A, or the largest in magnitude. It is the only writer of its `Accuracy`.
template <Scalar T>
class Problem {
 public:
  /// The k wanted values of scale · map.
  Problem(MapPointer<T> map, double scale, Index count, Which which, const Accuracy& accuracy,
          std::uint64_t seed, Budget& run, std::optional<std::uint64_t> of_map = {})
      : A(std::move(map), which == Which::smallest ? -scale : scale, run),
        k(count),
        both_ends(which == Which::magnitude),
        fingerprint(of_map),
        budget(&run),
        random{seed, Stream::solver},
        accuracy_(accuracy) {}

  const WorkingMap<T> A;
  const Index k;
  const bool both_ends;                            ///< Values are ranked by magnitude.
  const std::optional<std::uint64_t> fingerprint;  ///< As in `Measured`.
  Budget* budget;                                  ///< The run's, or that of an attempt within it.
  RandomColumns random;
  std::optional<Extent> extent;  ///< Known once a Krylov space has grown from random vectors.
  Chebyshev filter;
  std::optional<Rounded<MapPointer<T>>> rounded;  ///< Set once a copy has been asked for.

  [[nodiscard]] const Accuracy& accuracy() const { return accuracy_; }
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

  /// Raises the estimate of the norm to these Ritz values, which are in rising order.
  void observe(const std::vector<double>& values) {
    ErrorLevels known = accuracy_.known();
    known.norm = std::max({known.norm, std::abs(values.front()), std::abs(values.back())});
    accuracy_ = {accuracy_.asked(), known, accuracy_.ceiling()};
  }

  /// From now on residuals of this size pass.
  void accept_noise(double noise) {
    ErrorLevels known = accuracy_.known();
    known.noise = noise;
    accuracy_ = {accuracy_.asked(), known, accuracy_.ceiling()};
  }

  /// Takes the residual at which the run has stalled for noise, if it may or if that is within what
  /// is `tolerated` anyway. Returns whether it has.
  bool accept_stall(double residual, double tolerated = 0) {
    constexpr double headroom = 2;  // The same noise differs a little from product to product.
    const bool is_noise = headroom * residual < tolerated || accuracy_.takes_for_noise(residual);
    if (is_noise) {
      accept_noise(headroom * residual);
    }
    return is_noise;
  }

  void limit_residuals(double ceiling) {
    accuracy_ = {accuracy_.asked(), accuracy_.known(), ceiling};
  }

  /// The pairs were found in double precision. Values within this range have their digits.
  void trust_double_precision(double range) {
    accuracy_ = {{.range = range}, {epsilon<double>, accuracy_.norm(), accuracy_.known().noise}};
  }

  [[nodiscard]] bool trusts_double_precision() const {
    return accuracy_.known().epsilon != epsilon<T>;
  }

 private:
  Accuracy accuracy_;
};

}  // namespace eigenscape::detail
