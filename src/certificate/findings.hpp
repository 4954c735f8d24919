// What a run has found, free of its working units.
#pragma once

#include "certificate/judge.hpp"

namespace eigenscape::detail {

/// How the values ν of the operator that was iterated stand for the user's eigenvalues:
/// λ = pole + gain / (ν − offset) or, without a pole, gain · (ν − offset).
struct ValueMap {
  std::optional<double> pole = {};
  double gain = 1;
  double offset = 0;

  [[nodiscard]] double eigenvalue(double value) const {
    return pole ? *pole + gain / (value - offset) : gain * (value - offset);
  }

  /// The most that λ moves if ν moves by `change`.
  [[nodiscard]] double error(double value, double change) const {
    const double size = std::abs(value - offset);
    if (!pole) {
      return std::abs(gain) * change;
    }
    return change < size ? std::abs(gain) / size * (change / (size - change)) : infinity;
  }
};

/// One pair of the operator that was iterated.
struct Finding {
  double value = 0;
  double residual = 0;
  double slack = 0;  ///< Of the pairs that were solved for together with it.
  double floor = 0;
  bool passes = false;
  bool is_at_floor = false;  ///< The floor was its limit, and not the tolerance.
  /// In the user's units: the residual, and how far rounding in factors may have moved the value.
  double stated_residual = residual;
  double rounding = 0;
  double sensitivity = 0;  ///< How far it moves if each entry changes by its own size.
  double blur = 0;         ///< The rounding of the entries may have made a value up to this size.
  double noise = 0;        ///< The part of its floor that was measured in an operator.
  bool is_fine = false;    ///< It was found on a `Remainder`, so its floor is below the matrix's.

  /// Whether it is zero to real rounding, which lies far below the floor.
  [[nodiscard]] bool looks_like_zero() const { return 50 * std::abs(value) <= floor; }
};

template <Scalar T>
struct Findings {
  std::vector<Finding> pairs = {};  ///< Most wanted first.
  Which which = Which::largest;
  Judgement<T> judgement = {};
  ValueMap value_map = {};
  std::optional<double> centre = {};  ///< Set if the values nearest to it are wanted.
  std::string_view noun = "eigenvalue";
  /// The probes found nothing, but were not Gaussian in the inner product, so they prove nothing.
  bool is_only_screened = false;
  bool is_untested =
      false;  ///< A limit came before the convergence test, so no pair has failed it.
  bool is_too_stiff = false;  ///< Rounding in the factors may hide a value of a stiffer part.

  [[nodiscard]] Index count() const { return std::ssize(pairs); }

  [[nodiscard]] double rank(double value) const {
    return which == Which::magnitude ? std::abs(value) : which == Which::largest ? value : -value;
  }

  /// Puts the most wanted pairs first, and returns their former places.
  std::vector<Index> sort() {
    std::vector<Index> order(pairs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](Index i) { return rank(pairs[i].value); });
    const std::vector<Finding> before = pairs;
    std::ranges::transform(order, pairs.begin(), [&](Index i) { return before[i]; });
    return order;
  }

  /// Allows for the values outside to rank higher by this much than the probes have seen.
  void widen_bound(double move) {
    const double last = rank(pairs.back().value);
    judgement.bound += move;
    if (judgement.verdict == Verdict::optimal &&
        (judgement.bound >= last - move || judgement.estimate >= last - pairs.back().slack)) {
      judgement.verdict = Verdict::tie;
    }
  }

  [[nodiscard]] Index converged() const {
    return std::ranges::count(pairs, true, &Finding::passes);
  }
};

template <Scalar T>
Findings<T> findings_of(const Problem<T>& problem, const RitzPairs<T>& pairs,
                        Judgement<T> judgement) {
  const Accuracy& accuracy = problem.accuracy();
  const double unit = 1 / problem.A.factor();
  const double size = std::abs(unit);
  judgement.estimate *= size;
  judgement.bound *= size;
  Findings<T> found{{},
                    problem.both_ends ? Which::magnitude
                    : unit > 0        ? Which::largest
                                      : Which::smallest,
                    std::move(judgement)};
  for (Index i = 0; i < std::min(problem.k, pairs.count()); ++i) {
    const double value = pairs.values[i];
    found.pairs.push_back({value * unit, pairs.residuals[i] * size, slack(problem, pairs) * size,
                           accuracy.floor() * size, pairs.passes(i, accuracy),
                           accuracy.asked().tol * std::abs(value) < accuracy.floor(value)});
  }
  return found;
}

}  // namespace eigenscape::detail
