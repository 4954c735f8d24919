#pragma once

#include <optional>
#include <span>

#include "certificate/tridiagonal.hpp"
#include "operators/chebyshev.hpp"

namespace eigenscape::detail {

/// A Ritz pair beyond the wanted ones that the probes are kept away from.
struct Spare {
  double rank = 0;
  double residual = 0;
};

/// How far below t the rest of the spectrum must lie, for nothing that the spares couple to it to
/// reach t. This bounds the Schur complement by its trace.
double coupling(std::span<const Spare> spares, double t);

/// No bound below this rank can come from a filtered probe.
double blind_below(const Chebyshev& filter, bool both_ends);

/// What the probes so far say about the best rank outside the wanted vectors.
class Evidence {
 public:
  /// The top of one probe's spectrum, at the upper end of A's or, if `mirrored`, the lower.
  struct End {
    Tridiagonal record;
    Chebyshev filter;
    bool mirrored = false;

    [[nodiscard]] double estimate() const;
  };

  /// `level` is what Σ pⱼ² must reach in every probe. `error` is that of a step in a lower
  /// precision.
  Evidence(const std::vector<Tridiagonal>& records, const Chebyshev& filter, bool both_ends,
           std::span<const Spare> spares, double level, double error = 0);

  /// The probes have found a vector of this rank, for certain.
  [[nodiscard]] double estimate() const;
  /// Whether every rank outside the wanted vectors is below t, unless all probes were unlucky.
  [[nodiscard]] bool excludes(double t) const;
  /// The least t that is excluded.
  [[nodiscard]] double bound() const;
  /// The same to three digits of its distance from the estimate, given one that is.
  [[nodiscard]] double bound_below(double excluded) const;
  /// Whether no further step in the lower precision could exclude t.
  [[nodiscard]] bool is_hopeless(double t) const;
  /// The end of the given probe with the highest estimate.
  [[nodiscard]] const End& best_end(Index probe) const;

 private:
  std::vector<End> ends_;
  Index ends_per_probe_;
  std::span<const Spare> spares_;
  double level_;
  double error_;
  double blind_;
  mutable std::optional<double> estimate_;
};

/// The level at which `probes` Gaussian starts in a space of this dimension all miss an eigenvector
/// with at most the given probability.
double exclusion_level(double probability, Index probes, Index dimension, bool is_complex);

}  // namespace eigenscape::detail
