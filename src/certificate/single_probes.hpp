#pragma once

#include "backend/octets.hpp"
#include "certificate/tridiagonal.hpp"

namespace eigenscape::detail {

/// Eight probes in single precision, from uniform starts. They return to the complement of the
/// hidden vectors only when their parts along those could matter.
class SingleProbes {
 public:
  /// `norm` is that of A, and `residual` that of the hidden vectors together.
  SingleProbes(OctetsPointer octets, RandomColumns draw, double norm, double residual);

  void step();

  [[nodiscard]] const std::vector<Tridiagonal>& records() const { return records_; }
  /// The most by which a step can miss its recurrence, along a vector of the complement.
  [[nodiscard]] double error() const;
  /// As `exclusion_level`.
  [[nodiscard]] double level(double probability) const;

 private:
  using Numbers = Octets::Numbers;

  Numbers lengths_in_complement(Block<float> Y) const;

  OctetsPointer octets_;
  double norm_;
  double residual_;
  double most_stray_;
  /// Lanczos vectors are kept at any length, beside the factors that would make it one.
  Tall<float> previous_ = octets_->allocate();
  Tall<float> current_ = octets_->allocate();
  Tall<float> next_ = octets_->allocate();
  Numbers previous_factors_{};
  Numbers factors_{};
  Numbers couplings_{};
  double longest_start_ = 0;
  std::array<double, 2> strays_{};  ///< Bounds on the last two vectors' parts along the hidden.
  std::vector<Tridiagonal> records_{Octets::width};
};

}  // namespace eigenscape::detail
