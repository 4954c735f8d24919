// The primitives of a batch: one small dense problem on one thread, and many of them at once.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "eigenscape/matrix.hpp"

namespace eigenscape::detail {

struct SmallRequest {
  Index k = 0;
  double sign = 1;         ///< The largest values of sign · A are wanted,
  bool both_ends = false;  ///< or the largest in magnitude.
  double tol = 0;
  bool certify = false;
  std::uint64_t seed = 0;
};

template <Scalar T>
struct SmallAnswer {
  std::vector<double> values;  ///< Of sign · A, most wanted first.
  std::vector<double> residuals;
  Matrix<T> vectors;  ///< With canonical signs.
  double floor = 0;
  double next_estimate = 0;  ///< The best rank outside the vectors lies between these,
  double next_bound = 0;     ///< as a Cholesky factorisation proves if asked to certify.
  Index products = 0;
};

/// Solves A. The next matrix, which may be empty, is only fetched.
template <Scalar T>
using SmallSolver = std::function<std::optional<SmallAnswer<T>>(MatrixRef<T> A, MatrixRef<T> next)>;

/// Unrestarted Lanczos, whose loop allocates nothing. It declines whatever is not plain sailing:
/// bad or extreme entries, breakdowns, ties, missed copies, and values that far larger ones leave
/// no digits. It owns workspace, so one object serves one thread.
template <Scalar T>
SmallSolver<T> small_lanczos(const SmallRequest& request);

/// Calls work(first, last) for ranges that cover [0, count), one at a time on each thread. The
/// work must not throw.
void in_parallel(Index count, const std::function<void(Index, Index)>& work);

}  // namespace eigenscape::detail
