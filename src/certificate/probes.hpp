#pragma once

#include "certificate/tridiagonal.hpp"
#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// Independent Lanczos runs on A restricted to the complement of X, advanced as one block and never
/// reorthogonalised. The same draw repeats the same run.
template <Scalar T>
class Probes {
 public:
  Probes(const LinearMap<T>& A, ConstBlock<T> X, Index width, RandomColumns draw);

  void step();

  [[nodiscard]] const std::vector<Tridiagonal>& records() const { return records_; }
  /// The latest Lanczos vector of each probe.
  [[nodiscard]] ConstBlock<T> current() const { return current_; }

 private:
  /// Projects W onto the complement, scales its columns to unit length, and returns their lengths.
  std::vector<double> normalise(Block<T> W) const;

  const LinearMap<T>& A_;
  ConstBlock<T> X_;
  Tall<T> previous_;
  Tall<T> current_;
  Tall<T> next_;
  std::vector<double> b_;
  std::vector<Tridiagonal> records_;
};

}  // namespace eigenscape::detail
