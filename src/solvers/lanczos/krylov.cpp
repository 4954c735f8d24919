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
  begin_with_first_block();
}

template <Scalar T>
Small<T> Krylov<T>::start_at_random(RandomColumns draw) {
  space_.fill_random(block_at(0), draw);
  return begin_with_first_block();
}

template <Scalar T>
Small<T> Krylov<T>::begin_with_first_block() {
  single_ = width_ == 1 && locked_ == 0 ? std::optional(ThreeTerm<T>{}) : std::nullopt;
  H_ = {};
  size_ = first_coupled_ = 0;
  norm_ = omitted_ = 0;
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
  if (single_) {
    single_->step(space_, workspace_.columns(0, next + 1), tolerated, !has_images(), random_);
    size_ = next;
    return;
  }

  const Small<T> C = project_out<T>(
      space_, workspace_.columns(locked_ + first_coupled_, next - first_coupled_), W);
  for (Index j = 0; j < width_; ++j) {
    norm_ = std::max(norm_, column_norm(C, j));
  }
  double omitted = asymmetry_of(C);
  append(C, orthonormalise_next(C, tolerated, omitted));
  omitted_ = std::sqrt(omitted_ * omitted_ + omitted * omitted);
  first_coupled_ = size_;
  size_ = next;
}

template <Scalar T>
double Krylov<T>::asymmetry_of(const Small<T>& C) const {
  const Index earlier = size_ - first_coupled_;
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
  if (tolerated < tuning::least_room_for_drift * rounding) {
    full_passes_due_ = 2;
  }
  if (full_passes_due_ > 0) {
    --full_passes_due_;
    drift_.note_orthogonal(next, width_);
    return against(locked_ + next, rounding, omitted);
  }
  Small<T> B = against(locked_, rounding, omitted);
  const double drift =
      drift_.note_step(mirror_lower(projection()), C, B, rounding, random_.take(width_));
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
  return single_ ? single_->projection() : submatrix(H_, 0, 0, size_, size_);
}

template <Scalar T>
Small<T> Krylov<T>::couplings(const Small<T>& S) const {
  return single_ ? scaled(single_->coupling(), submatrix(S, size_ - 1, 0, 1, S.cols()))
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
  Small<T> B = single_ ? Small<T>(1, size_) : submatrix(H_, size_, 0, width_, size_);
  if (single_) {
    B(0, size_ - 1) = single_->coupling();
  }
  auto coupled = space_.eigensystem_through(B, projection());
  return coupled ? RitzSystem<T>{{std::move(coupled->values), {}}, column_norms(coupled->vectors)}
                 : ritz_system();
}

template <Scalar T>
RitzSystem<T> Krylov<T>::ritz_pairs(Range places, bool by_size, bool with_ends) const {
  RitzSystem<T> ritz{single_->pairs(places, by_size, with_ends), {}};
  ritz.residuals = column_norms(couplings(ritz.vectors));
  return ritz;
}

template <Scalar T>
void Krylov<T>::shrink(const RitzSystem<T>& ritz, const std::vector<Index>& chosen) {
  const Index kept = std::ssize(chosen);
  Small<T> S = select_columns(ritz.vectors, chosen);
  const Small<T> coupling = couplings(S);
  std::vector<double> values(kept);
  std::ranges::transform(chosen, values.begin(), [&](Index i) { return ritz.values[i]; });
  if (single_) {
    single_->mend(S, values);
  }
  space_.backend->assign_product(workspace_.columns(locked_, kept), basis(), S);
  if (has_images()) {
    space_.backend->assign_product(images_.columns(0, kept), images(), S);
  }
  // One column at a time, as the old and the new place of Q may overlap.
  for (Index j = 0; j < width_ && kept < size_; ++j) {
    space_.backend->copy(block_at(kept).columns(j, 1), block_at(size_).columns(j, 1));
  }

  single_.reset();
  H_ = Small<T>(kept + width_, kept + width_);
  for (Index i = 0; i < kept; ++i) {
    H_(i, i) = values[i];
  }
  set_submatrix(H_, kept, 0, coupling);
  size_ = kept;
  first_coupled_ = 0;
  full_passes_due_ = 2;
}

#define INSTANTIATE(T) template class Krylov<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
