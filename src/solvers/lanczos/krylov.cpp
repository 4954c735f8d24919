#include "solvers/lanczos/krylov.hpp"

#include "solvers/lanczos/tuning.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {

template <Scalar T>
void Krylov<T>::start(ConstBlock<T> seeds) {
  const Block<T> Q = block_at(0);
  const Index seeded = std::min(seeds.cols, width_);
  if (seeded > 0) {
    // Each seed enters one column at full weight, so the mixture is well conditioned.
    Small<T> mixture(seeds.cols, seeded);
    const RandomColumn signs(random_.take(1), 0);
    for (Index i = 0; i < seeds.cols; ++i) {
      mixture(i, i % seeded) = std::copysign(1.0, signs.at<double>(i));
    }
    space_.backend->assign_product(Q.columns(0, seeded), seeds, mixture);
  }
  space_.fill_random(Q.columns(seeded, width_ - seeded), random_);
  orthonormalise<T>(space_, workspace_.columns(0, locked_), Q, epsilon<T>, random_);
  H_ = Small<T>(H_.rows(), H_.cols());
  size_ = first_coupled_ = 0;
  norm_ = 0;
  full_passes_due_ = 2;
}

template <Scalar T>
void Krylov<T>::expand(const LinearMap<T>& A, double tolerated) {
  const Index next = size_ + width_;
  const Block<T> W = block_at(next);
  A.apply(block_at(size_), W);
  if (has_images()) {
    space_.backend->copy(images_.columns(size_, width_), W);
  }

  const Small<T> C = project_out<T>(
      space_, workspace_.columns(locked_ + first_coupled_, next - first_coupled_), W);
  for (Index j = 0; j < width_; ++j) {
    norm_ = std::max(norm_, column_norm(C, j));
  }
  const Small<T> B = orthonormalise_next(C, tolerated);

  set_submatrix(H_, size_, size_,
                hermitian_part(submatrix(C, size_ - first_coupled_, 0, width_, width_)));
  set_submatrix(H_, next, size_, B);
  first_coupled_ = size_;
  size_ = next;
}

template <Scalar T>
Small<T> Krylov<T>::orthonormalise_next(const Small<T>& C, double tolerated) {
  const Index next = size_ + width_;
  const double rounding = epsilon<T> * norm_;
  const auto against = [&](Index columns, double negligible) {
    return orthonormalise<T>(space_, workspace_.columns(0, columns), block_at(next), negligible,
                             random_);
  };
  if (tolerated < tuning::least_room_for_drift * rounding) {
    full_passes_due_ = 2;
  }
  if (full_passes_due_ > 0) {
    --full_passes_due_;
    drift_.note_orthogonal(next, width_);
    return against(locked_ + next, rounding);
  }
  Small<T> B = against(locked_, rounding);
  const double drift = drift_.note_step(mirror_lower(submatrix(H_, 0, 0, size_, size_)), C, B,
                                        rounding, random_.take(width_));
  if (tuning::drift_shortfall * drift <=
      std::min(tolerated / norm_, std::sqrt(epsilon<T>) / tuning::semiorthogonality_margin)) {
    return B;
  }
  full_passes_due_ = 1;
  drift_.note_orthogonal(next, width_);
  return product(against(locked_ + next, epsilon<T>), B);
}

template <Scalar T>
RitzSystem<T> Krylov<T>::ritz_system() const {
  RitzSystem<T> ritz{space_.eigensystem_of(submatrix(H_, 0, 0, size_, size_)), {}};
  ritz.residuals = column_norms(product(submatrix(H_, size_, 0, width_, size_), ritz.vectors));
  return ritz;
}

template <Scalar T>
RitzSystem<T> Krylov<T>::ritz_values() const {
  auto coupled = space_.eigensystem_through(submatrix(H_, size_, 0, width_, size_),
                                            submatrix(H_, 0, 0, size_, size_));
  return coupled ? RitzSystem<T>{{std::move(coupled->values), {}}, column_norms(coupled->vectors)}
                 : ritz_system();
}

template <Scalar T>
void Krylov<T>::shrink(const RitzSystem<T>& ritz, const std::vector<Index>& chosen) {
  const Index kept = std::ssize(chosen);
  const Small<T> S = select_columns(ritz.vectors, chosen);
  const Small<T> coupling = product(submatrix(H_, size_, 0, width_, size_), S);
  space_.backend->assign_product(workspace_.columns(locked_, kept), basis(), S);
  if (has_images()) {
    space_.backend->assign_product(images_.columns(0, kept), images(), S);
  }
  // One column at a time, as the old and the new place of Q may overlap.
  for (Index j = 0; j < width_ && kept < size_; ++j) {
    space_.backend->copy(block_at(kept).columns(j, 1), block_at(size_).columns(j, 1));
  }

  H_ = Small<T>(H_.rows(), H_.cols());
  for (Index i = 0; i < kept; ++i) {
    H_(i, i) = ritz.values[chosen[i]];
  }
  set_submatrix(H_, kept, 0, coupling);
  size_ = kept;
  first_coupled_ = 0;
  full_passes_due_ = 2;
}

#define INSTANTIATE(T) template class Krylov<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
