#include "certificate/probes.hpp"

#include <algorithm>

#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {

template <Scalar T>
Probes<T>::Probes(const LinearMap<T>& A, ConstBlock<T> X, Index width, RandomColumns draw)
    : A_(A),
      X_(X),
      previous_(A.domain().allocate(width)),
      current_(A.domain().allocate(width)),
      next_(A.domain().allocate(width)),
      records_(width) {
  A.domain().fill_random(current_, draw);
  normalise(current_);
}

template <Scalar T>
void Probes<T>::step() {
  const auto subtract = [&](ConstBlock<T> Q, std::vector<double> factors) {
    std::ranges::transform(factors, factors.begin(), std::negate{});
    A_.backend().add_scaled(next_, Q, factors, std::vector<double>(Q.cols, 1));
  };
  A_.apply(current_, next_);
  if (!b_.empty()) {
    subtract(previous_, b_);
  }
  const std::vector<double> a = A_.domain().column_inner(current_, next_);
  subtract(current_, a);
  // The projection comes last, or X would return as a false eigenvalue 0.
  b_ = normalise(next_);
  for (std::size_t j = 0; j < records_.size(); ++j) {
    records_[j].append(a[j], b_[j]);
  }
  std::swap(previous_, current_);
  std::swap(current_, next_);
}

template <Scalar T>
std::vector<double> Probes<T>::normalise(Block<T> W) const {
  const Space<T>& space = A_.domain();
  std::vector<double> lengths;
  std::vector<bool> cancelled(W.cols, true);
  for (int pass = 0; pass < 3 && std::ranges::count(cancelled, true) > 0; ++pass) {
    const Small<T> removed = project_out(space, X_, W);
    lengths = space.norms(W);
    for (Index j = 0; j < W.cols; ++j) {
      cancelled[j] = lengths[j] < column_norm(removed, j);
    }
  }
  std::vector<Wide<T>> factors(W.cols);
  for (Index j = 0; j < W.cols; ++j) {
    // What three projections cannot bring into the complement has no part there.
    lengths[j] = cancelled[j] ? 0 : lengths[j];
    factors[j] = lengths[j] > 0 ? 1 / lengths[j] : 0;
  }
  space.backend->scale_columns(W, factors);
  return lengths;
}

#define INSTANTIATE(T) template class Probes<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
