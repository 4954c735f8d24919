#pragma once

#include <array>
#include <numeric>
#include <optional>

#include "backend/backend.hpp"
#include "refine/observations.hpp"

namespace eigenscape::detail {

struct Ridges {
  double factors = 0;
  std::array<double, 2> offsets = {};  ///< By side.
};

/// Alternating least squares for Y ≈ mean + b1ᵀ + 1cᵀ + FLᵀ, in the observations' units.
/// F and L are free of each other even if Y is symmetric. All start at zero.
class Als {
 public:
  /// Without a mean there are no offsets either.
  Als(const Observations& seen, Index rank, std::optional<double> mean, Cpu cpu = {});

  [[nodiscard]] const Observations& seen() const { return seen_; }
  [[nodiscard]] Index rank() const { return rank_; }
  [[nodiscard]] View<double> factor(Side side) const { return numbers(side).columns(0, rank_); }
  [[nodiscard]] View<double> offsets(Side side) const { return numbers(side).columns(rank_, 1); }
  [[nodiscard]] std::optional<double> mean() const { return mean_; }
  [[nodiscard]] double entry(Index i, Index j) const {
    const double* u = data_ + i * stride_;
    const double* v = data_ + (seen_.height + j) * stride_;
    return std::transform_reduce(u, u + rank_, v, mean_ ? *mean_ + u[rank_] + v[rank_] : 0.0);
  }

  /// Whether the fits leave out the entries that the observations hold out.
  void hold_out(bool holds_out) { holds_out_ = holds_out; }
  [[nodiscard]] bool holds_out() const { return holds_out_; }
  /// The entries of a line that the fits use.
  [[nodiscard]] Range fitted(Index line) const {
    return {seen_.offsets[line], holds_out_ ? seen_.fitted_ends[line] : seen_.offsets[line + 1]};
  }

  /// Refits one side with the other fixed. The rows' turn also measures the errors.
  /// Any relaxation below 2 still lowers the objective.
  LineFitErrors fit(Side side, const Ridges& ridges, double relaxation = 1);
  [[nodiscard]] LineFitErrors measure() const { return run(row_side, {}, 0); }
  /// What the ridges add to the squared errors.
  [[nodiscard]] double penalty(const Ridges& ridges) const;

  /// Moves the factors' means into the offsets, if there are any. The matrix stays the same.
  void centre();

  [[nodiscard]] std::vector<double> save() const;
  void restore(const std::vector<double>& saved);

 private:
  void centre(Side side);
  [[nodiscard]] View<double> numbers(Side side) const;
  [[nodiscard]] LineFitErrors run(Side side, const Ridges& ridges, double relaxation) const;

  const Observations& seen_;
  Index rank_;
  std::optional<double> mean_;
  Cpu cpu_;
  Index stride_;
  Index size_;
  std::shared_ptr<void> memory_;
  double* data_;  ///< The rows' factors, then the columns'.
  bool holds_out_ = false;
};

}  // namespace eigenscape::detail
