// Alternating least squares: one small ridge regression for each line of a sparse matrix.
#pragma once

#include "backend/cpu/kernels/lanes.hpp"

namespace eigenscape::detail {
namespace {

inline constexpr int fit_lanes = register_bytes / sizeof(double);
inline constexpr Index factors_prefetched = 12;
using FitVector = Lanes<double, fit_lanes>;

/// Covers the columns [j, end) with calls of visit(j, Constant<vectors>), for up to three vectors
/// each.
template <class Visit>
EIGENSCAPE_INLINE void in_threes(Index j, Index end, Visit visit) {
  for (; j + Index{2} * fit_lanes < end; j += Index{3} * fit_lanes) {
    visit(j, Constant<3>{});
  }
  if (j + fit_lanes < end) {
    visit(j, Constant<2>{});
  } else if (j < end) {
    visit(j, Constant<1>{});
  }
}

/// Four rows of G ← G + PᵀP, from column j on.
template <int vectors>
EIGENSCAPE_INLINE void add_gram_tile(const double* P, Index count, Index stride, Index i, Index j,
                                     double* G, bool is_first) {
  FitVector sums[4][vectors]{};
  for (const double* row = P; row < P + count * stride; row += stride) {
    // In this order the tile, the entries and one multiplier fit in 16 registers.
    FitVector entries[vectors];
    EIGENSCAPE_UNROLL for (int v = 0; v < vectors; ++v) {
      entries[v] = load<FitVector>(row + j + Index{v} * fit_lanes);
    }
    EIGENSCAPE_UNROLL for (int a = 0; a < 4; ++a) {
      EIGENSCAPE_UNROLL for (int v = 0; v < vectors; ++v) { sums[a][v] += row[i + a] * entries[v]; }
    }
  }
  EIGENSCAPE_UNROLL for (int a = 0; a < 4; ++a) {
    EIGENSCAPE_UNROLL for (int v = 0; v < vectors; ++v) {
      double* at = G + (i + a) * stride + j + Index{v} * fit_lanes;
      store(at, is_first ? sums[a][v] : sums[a][v] + load<FitVector>(at));
    }
  }
}

class LineFitter {
 public:
  explicit LineFitter(const LineFitJob& job)
      : job_(job),
        stride_(job.stride),
        unknowns_(job.rank + (job.has_offsets ? 1 : 0)),
        end_((unknowns_ + fit_lanes) / fit_lanes * fit_lanes),
        P_(job.work),
        G_(P_ + line_fit_chunk * stride_),
        pivots_(G_ + stride_ * stride_),
        solution_(pivots_ + stride_) {
    if (job.ridge > 0 && (!job.has_offsets || job.offset_ridge > 1e-4 * job.ridge)) {
      const Index break_even = 4 * unknowns_ / 5;
      most_in_dual_ = break_even < line_fit_chunk ? break_even : line_fit_chunk;
      offset_weight_ = job.has_offsets ? job.ridge / job.offset_ridge : 0;
    }
  }

  EIGENSCAPE_INLINE void solve(Index line, double* x) const {
    const Index begin = job_.offsets[line];
    const Index end = job_.fitted_ends[line];
    if (end - begin <= most_in_dual_) {
      solve_dual(begin, end - begin);
    } else {
      solve_primal(begin, end);
    }
    const double past = job_.relaxation - 1;
    for (Index k = 0; k < unknowns_; ++k) {
      x[k] = solution_[k] + past * (solution_[k] - x[k]);
    }
  }

  EIGENSCAPE_INLINE void measure(Index line, const double* x, LineFitErrors& errors) const {
    for (Index j = 0; j < end_; ++j) {
      P_[j] = j < job_.rank ? x[j] : j < unknowns_ ? 1 : 0;
    }
    const double offset = job_.mean + (job_.has_offsets ? x[job_.rank] : 0);
    errors.fitted += squares(job_.offsets[line], job_.fitted_ends[line], offset);
    errors.held_out += squares(job_.fitted_ends[line], job_.offsets[line + 1], offset);
  }

 private:
  [[nodiscard]] EIGENSCAPE_INLINE const double* factor(Index p) const {
    return job_.fixed + Index{job_.indices[p]} * stride_;
  }

  EIGENSCAPE_INLINE void solve_primal(Index begin, Index end) const {
    Index first = begin;
    do {
      const Index count = end - first < line_fit_chunk ? end - first : line_fit_chunk;
      pack(first, count);
      add_gram(count, first == begin);
      first += count;
    } while (first < end);
    for (Index k = 0; k < unknowns_; ++k) {
      G_[k * stride_ + k] += k < job_.rank ? job_.ridge : job_.offset_ridge;
    }
    solve_system(unknowns_, solution_);
  }

  /// For a short line, x = WPᵀ(PWPᵀ + ridge·I)⁻¹t is a smaller system. W weighs the offset.
  EIGENSCAPE_INLINE void solve_dual(Index first, Index count) const {
    pack(first, count);
    for (Index i = 0; i < count; ++i) {
      double* row = P_ + i * stride_;
      for (Index j = 0; j <= count; j += fit_lanes) {
        store(G_ + i * stride_ + j, FitVector{});  // Stale lanes would grow without bound.
      }
      G_[i * stride_ + count] = row[unknowns_];
      row[job_.rank] = row[unknowns_] = 0;
    }
    for (Index i = 0; i < count; ++i) {
      for (Index other = i; other < count; ++other) {
        G_[i * stride_ + other] = dot(P_ + i * stride_, P_ + other * stride_) + offset_weight_;
      }
      G_[i * stride_ + i] += job_.ridge;
    }
    double* weights = pivots_;
    solve_system(count, weights);
    for (Index j = 0; j < end_; j += fit_lanes) {
      FitVector sum{};
      for (Index i = 0; i < count; ++i) {
        sum += weights[i] * load<FitVector>(P_ + i * stride_ + j);
      }
      store(solution_ + j, sum);
    }
    for (Index i = 0; i < count; ++i) {
      solution_[job_.rank] += offset_weight_ * weights[i];
    }
  }

  [[nodiscard]] EIGENSCAPE_INLINE double dot(const double* a, const double* b) const {
    FitVector terms{};
    for (Index j = 0; j < end_; j += fit_lanes) {
      terms += load<FitVector>(a + j) * load<FitVector>(b + j);
    }
    return sum_lanes(terms);
  }

  /// A row of P holds an entry's regressors, then its target.
  EIGENSCAPE_INLINE void pack(Index first, Index count) const {
    const Index last_ahead = job_.offsets[job_.last] - 1;
    for (Index p = first; p < first + count; ++p) {
      const double* from = factor(p);
      const double* ahead =
          factor(p + factors_prefetched < last_ahead ? p + factors_prefetched : last_ahead);
      double* row = P_ + (p - first) * stride_;
      for (Index j = 0; j < end_; j += fit_lanes) {
        __builtin_prefetch(ahead + j);
        store(row + j, load<FitVector>(from + j));
      }
      // Without offsets, the target overwrites this one.
      row[job_.rank] = 1;
      row[unknowns_] = job_.values[p] - job_.mean - from[job_.rank];
    }
  }

  /// Only the upper triangle is needed, and the targets' own row is not.
  EIGENSCAPE_INLINE void add_gram(Index count, bool is_first) const {
    for (Index i = 0; i < unknowns_; i += 4) {
      in_threes(
          i / fit_lanes * fit_lanes,
          end_, [&]<int vectors>(Index j, Constant<vectors>) __attribute__((always_inline)) {
            add_gram_tile<vectors>(P_, count, stride_, i, j, G_, is_first);
          });
    }
  }

  /// Takes the rows above out of row i, from column j on.
  template <int vectors>
  EIGENSCAPE_INLINE void eliminate(Index i, Index j) const {
    FitVector sums[vectors]{};
    for (Index k = 0; k < i; ++k) {
      const double* above = G_ + k * stride_;
      const double multiplier = above[i] * pivots_[k];
      EIGENSCAPE_UNROLL for (int v = 0; v < vectors; ++v) {
        sums[v] += multiplier * load<FitVector>(above + j + Index{v} * fit_lanes);
      }
    }
    EIGENSCAPE_UNROLL for (int v = 0; v < vectors; ++v) {
      double* at = G_ + i * stride_ + j + Index{v} * fit_lanes;
      store(at, load<FitVector>(at) - sums[v]);
    }
  }

  /// LDLᵀ by rows, with the right side in column `size` of G. An unknown that the entries do not
  /// determine is left at zero. x may be the pivots.
  EIGENSCAPE_INLINE void solve_system(Index size, double* x) const {
    for (Index i = 0; i < size; ++i) {
      const double* row = G_ + i * stride_;
      const double least = 1e-13 * row[i] + 1e-200;
      in_threes(
          i / fit_lanes * fit_lanes,
          size + 1, [&]<int vectors>(Index j, Constant<vectors>) __attribute__((always_inline)) {
            eliminate<vectors>(i, j);
          });
      pivots_[i] = row[i] > least ? 1 / row[i] : 0;
    }
    for (Index k = size - 1; k >= 0; --k) {
      const double value = x[k] = G_[k * stride_ + size] * pivots_[k];
      for (Index i = 0; i < k; ++i) {
        G_[i * stride_ + size] -= G_[i * stride_ + k] * value;
      }
    }
  }

  [[nodiscard]] EIGENSCAPE_INLINE double squares(Index first, Index last, double offset) const {
    double sum = 0;
    for (Index p = first; p < last; ++p) {
      const double residual = job_.values[p] - offset - dot(P_, factor(p));
      sum += residual * residual;
    }
    return sum;
  }

  LineFitJob job_;
  Index stride_;
  Index unknowns_;
  Index end_;  ///< Of the vectors that hold the unknowns and the target.
  double* P_;
  double* G_;
  double* pivots_;
  double* solution_;
  Index most_in_dual_ = -1;
  double offset_weight_ = 0;
};

inline LineFitErrors fit_lines(const LineFitJob& job) {
  const LineFitter fitter(job);
  LineFitErrors errors{0, 0};
  for (Index line = job.first; line < job.last; ++line) {
    double* x = job.free + line * job.stride;
    if (job.solves) {
      fitter.solve(line, x);
    }
    if (job.measures) {
      fitter.measure(line, x, errors);
    }
  }
  return errors;
}

}  // namespace
}  // namespace eigenscape::detail
