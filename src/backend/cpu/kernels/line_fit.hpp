// Alternating least squares: one small ridge regression for each line of a sparse matrix.
#pragma once

#include "backend/cpu/kernels/lanes.hpp"

namespace eigenscape::detail {
namespace {

inline constexpr int fit_lanes = register_bytes / sizeof(double);
inline constexpr Index factors_prefetched = 12;
using FitVector = Lanes<double, fit_lanes>;

/// Four rows of G ← G + PᵀP, from column j on.
template <int vectors>
EIGENSCAPE_INLINE void add_gram_tile(const double* P, Index count, Index stride, Index i, Index j,
                                     double* G, bool is_first) {
  FitVector sums[4][vectors]{};
  for (const double* row = P; row < P + count * stride; row += stride) {
    EIGENSCAPE_UNROLL for (int v = 0; v < vectors; ++v) {
      const auto entries = load<FitVector>(row + j + Index{v} * fit_lanes);
      EIGENSCAPE_UNROLL for (int a = 0; a < 4; ++a) { sums[a][v] += row[i + a] * entries; }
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
        pivots_(G_ + stride_ * stride_) {}

  EIGENSCAPE_INLINE void solve(Index line, double* x) const {
    const Index begin = job_.offsets[line];
    const Index end = job_.fitted_ends[line];
    Index first = begin;
    do {
      const Index count = end - first < line_fit_chunk ? end - first : line_fit_chunk;
      pack(first, count);
      add_gram(count, first == begin);
      first += count;
    } while (first < end);
    eliminate();
    for (Index k = unknowns_ - 1; k >= 0; --k) {
      const double value = x[k] = G_[k * stride_ + unknowns_] * pivots_[k];
      for (Index i = 0; i < k; ++i) {
        G_[i * stride_ + unknowns_] -= G_[i * stride_ + k] * value;
      }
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
      Index j = i / fit_lanes * fit_lanes;
      for (; j + Index{3} * fit_lanes <= end_; j += Index{3} * fit_lanes) {
        add_gram_tile<3>(P_, count, stride_, i, j, G_, is_first);
      }
      if (j + fit_lanes < end_) {
        add_gram_tile<2>(P_, count, stride_, i, j, G_, is_first);
      } else if (j < end_) {
        add_gram_tile<1>(P_, count, stride_, i, j, G_, is_first);
      }
    }
  }

  /// LDLᵀ by rows. An unknown that the entries do not determine is left at zero.
  EIGENSCAPE_INLINE void eliminate() const {
    for (Index k = 0; k < unknowns_; ++k) {
      pivots_[k] = G_[k * stride_ + k];
    }
    for (Index k = 0; k < unknowns_; ++k) {
      const double* row = G_ + k * stride_;
      const double pivot = row[k] + (k < job_.rank ? job_.ridge : job_.offset_ridge);
      const double inverse = pivots_[k] = pivot > 1e-13 * pivots_[k] + 1e-200 ? 1 / pivot : 0;
      for (Index j = (k + 1) / fit_lanes * fit_lanes; j < end_; j += fit_lanes) {
        const FitVector scaled = inverse * load<FitVector>(row + j);
        const Index last = j + fit_lanes < unknowns_ ? j + fit_lanes : unknowns_;
        for (Index i = k + 1; i < last; ++i) {
          double* at = G_ + i * stride_ + j;
          store(at, load<FitVector>(at) - row[i] * scaled);
        }
      }
    }
  }

  [[nodiscard]] EIGENSCAPE_INLINE double squares(Index first, Index last, double offset) const {
    double sum = 0;
    for (Index p = first; p < last; ++p) {
      const double* other = factor(p);
      FitVector terms{};
      for (Index j = 0; j < end_; j += fit_lanes) {
        terms += load<FitVector>(P_ + j) * load<FitVector>(other + j);
      }
      const double residual = job_.values[p] - offset - sum_lanes(terms);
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
