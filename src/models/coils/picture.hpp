// The least-squares picture for given maps, and its error on samples that it has not seen.
#pragma once

#include "models/coils/encoding.hpp"

namespace eigenscape::detail {

template <Scalar T>
class Reconstruction {
 public:
  Reconstruction(const Scan<T>& scan, Index sets, std::uint64_t seed, Budget& budget);

  /// Moves the picture to the fit of all but the held-out samples, and returns its relative error
  /// on those. @throws Interruption if the budget ends.
  double validate(std::span<const T> maps, double ridge, Vector& picture);
  /// The same for all samples.
  Refinement finish(std::span<const T> maps, double ridge, Vector& picture);

 private:
  using Mask = typename Encoding<T>::Mask;

  bool solve(std::span<const T> maps, const Mask& mask, double ridge, double tol, Vector& picture);
  double error_on(std::span<const T> maps, const Mask& mask, const Vector& picture);

  Index pixels_;
  Budget& budget_;
  Encoding<T> encoding_;
  std::vector<T> data_;
  Mask sampled_;
  Mask training_;
  Mask held_;
};

}  // namespace eigenscape::detail
