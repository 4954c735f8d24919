#include "solvers/lanczos/krylov.hpp"

#include "backend/eigensystem.hpp"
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
  begin_with_first_block();
}

template <Scalar T>
Small<T> Krylov<T>::start_at_random(RandomColumns draw) {
  space_.fill_random(block_at(0), draw);
  return begin_with_first_block();
}

template <Scalar T>
Small<T> Krylov<T>::begin_with_first_block() {
  is_tridiagonal_ = width_ == 1;
  diagonal_.clear();
  couplings_.clear();
  H_ = {};
  size_ = first_coupled_ = 0;
  norm_ = noise_ = omitted_ = 0;
  full_passes_due_ = 2;
  return orthonormalise<T>(space_, workspace_.columns(0, locked_), block_at(0), epsilon<T>,
                           random_);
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
  double omitted = asymmetry_of(C);
  noise_ = is_tridiagonal_ ? std::max(noise_, omitted) : noise_;
  append(C, orthonormalise_next(C, tolerated, omitted));
  omitted_ = std::sqrt(omitted_ * omitted_ + omitted * omitted);
  first_coupled_ = size_;
  size_ = next;
}

template <Scalar T>
double Krylov<T>::asymmetry_of(const Small<T>& C) const {
  const Index earlier = size_ - first_coupled_;
  if (is_tridiagonal_) {
    return earlier > 0 ? std::abs(C(0, 0) - couplings_.back()) : 0;
  }
  double squares = 0;
  for (Index j = 0; j < width_; ++j) {
    for (Index i = 0; i < C.rows(); ++i) {
      const Wide<T> mirror =
          i < earlier ? H_(size_ + j, first_coupled_ + i) : C(earlier + j, i - earlier);
      squares += std::norm(C(i, j) - conjugate(mirror));
    }
  }
  return std::sqrt(squares);
}

template <Scalar T>
void Krylov<T>::append(const Small<T>& C, const Small<T>& B) {
  if (is_tridiagonal_) {
    diagonal_.push_back(std::real(C(C.rows() - 1, 0)));
    couplings_.push_back(std::real(B(0, 0)));
    return;
  }
  if (const Index needed = size_ + 2 * width_; H_.rows() < needed) {
    const Index room = std::min(2 * needed, capacity_ + width_);
    const Small<T> before = std::exchange(H_, Small<T>(room, room));
    set_submatrix(H_, 0, 0, before);
  }
  set_submatrix(H_, size_, size_,
                hermitian_part(submatrix(C, size_ - first_coupled_, 0, width_, width_)));
  set_submatrix(H_, size_ + width_, size_, B);
}

template <Scalar T>
Small<T> Krylov<T>::orthonormalise_next(const Small<T>& C, double tolerated, double& omitted) {
  const Index next = size_ + width_;
  const double rounding = epsilon<T> * norm_;
  const auto against = [&](Index columns, double negligible, double& removed) {
    return orthonormalise<T>(space_, workspace_.columns(0, columns), block_at(next), negligible,
                             random_, &removed);
  };
  if (tolerated < tuning::least_room_for_drift * std::max(rounding, noise_)) {
    full_passes_due_ = 2;
  }
  if (full_passes_due_ > 0) {
    --full_passes_due_;
    drift_.note_orthogonal(next, width_);
    return against(locked_ + next, rounding, omitted);
  }
  Small<T> B = against(locked_, rounding, omitted);
  const double drift = is_tridiagonal_
                           ? drift_.note_step(diagonal_, couplings_, std::real(C(1, 0)),
                                              std::real(B(0, 0)), std::max(rounding, noise_))
                           : drift_.note_step(mirror_lower(projection()), C, B,
                                              std::max(rounding, noise_), random_.take(width_));
  if (tuning::drift_shortfall * drift <=
      std::min(tolerated / norm_, std::sqrt(epsilon<T>) / tuning::semiorthogonality_margin)) {
    return B;
  }
  full_passes_due_ = 1;
  drift_.note_orthogonal(next, width_);
  double share = 0;
  const Small<T> rest = against(locked_ + next, epsilon<T>, share);
  omitted += share * std::sqrt(frobenius_inner(B, B));
  return product(rest, B);
}

template <Scalar T>
Small<T> Krylov<T>::projection() const {
  if (!is_tridiagonal_) {
    return submatrix(H_, 0, 0, size_, size_);
  }
  Small<T> H(size_, size_);
  for (Index i = 0; i < size_; ++i) {
    H(i, i) = diagonal_[i];
    if (i > 0) {
      H(i, i - 1) = couplings_[i - 1];
    }
  }
  return H;
}

template <Scalar T>
Small<T> Krylov<T>::couplings(const Small<T>& S) const {
  return is_tridiagonal_ ? scaled(couplings_.back(), submatrix(S, size_ - 1, 0, 1, S.cols()))
                         : product(submatrix(H_, size_, 0, width_, size_), S);
}

template <Scalar T>
RitzSystem<T> Krylov<T>::ritz_system() const {
  RitzSystem<T> ritz{space_.eigensystem_of(projection()), {}};
  ritz.residuals = column_norms(couplings(ritz.vectors));
  return ritz;
}

template <Scalar T>
RitzSystem<T> Krylov<T>::ritz_values() const {
  Small<T> B = is_tridiagonal_ ? Small<T>(1, size_) : submatrix(H_, size_, 0, width_, size_);
  if (is_tridiagonal_) {
    B(0, size_ - 1) = couplings_.back();
  }
  auto coupled = space_.eigensystem_through(B, projection());
  return coupled ? RitzSystem<T>{{std::move(coupled->values), {}}, column_norms(coupled->vectors)}
                 : ritz_system();
}

template <Scalar T>
RitzSystem<T> Krylov<T>::ritz_pairs(Range places, bool by_size, bool with_ends) const {
  auto [values, real] = tridiagonal_pairs(diagonal_, couplings_, places, by_size, with_ends);
  RitzSystem<T> ritz{{std::move(values), Small<T>(real.rows(), real.cols())}, {}};
  std::copy_n(real.data(), real.rows() * real.cols(), ritz.vectors.data());
  ritz.residuals = column_norms(couplings(ritz.vectors));
  return ritz;
}

template <Scalar T>
void Krylov<T>::shrink(const RitzSystem<T>& ritz, const std::vector<Index>& chosen) {
  const Index kept = std::ssize(chosen);
  const Small<T> S = select_columns(ritz.vectors, chosen);
  const Small<T> coupling = couplings(S);
  space_.backend->assign_product(workspace_.columns(locked_, kept), basis(), S);
  if (has_images()) {
    space_.backend->assign_product(images_.columns(0, kept), images(), S);
  }
  // One column at a time, as the old and the new place of Q may overlap.
  for (Index j = 0; j < width_ && kept < size_; ++j) {
    space_.backend->copy(block_at(kept).columns(j, 1), block_at(size_).columns(j, 1));
  }

  is_tridiagonal_ = false;
  H_ = Small<T>(kept + width_, kept + width_);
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
