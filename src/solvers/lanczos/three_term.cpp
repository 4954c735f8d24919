#include "solvers/lanczos/three_term.hpp"

#include "solvers/lanczos/tuning.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

/// If a pass removes less than this of a unit vector, another would remove nothing.
constexpr double harmless_overlap = 0.1;
/// Each pass shows how far the forecast has overstated the drift, and it is then kept this far
/// above.
constexpr double forecast_margin = 3;
constexpr double least_hope = 1e-3;
/// One step may carry the drift this far beyond its limit, and its square still be of no account.
constexpr double overshoot = 30;
/// In roundoffs: what the inner products themselves add to a measured asymmetry.
constexpr double usual_noise = 4;

template <class T>
ThreeTerms recur(const Space<T>& space, ConstBlock<T> last, Block<T> w) {
  if (const auto fused = space.team || space.mass ? std::nullopt : space.backend->recur(last, w)) {
    return *fused;
  }
  const Small<T> C = project_out<T>(space, last, w);
  const double length = space.norms(w)[0];
  const Wide<T> factor = length > 0 ? 1 / length : 0;
  space.backend->scale_columns(w, {&factor, 1});
  return {last.cols > 1 ? std::real(C(0, 0)) : 0, std::real(C(last.cols - 1, 0)), length};
}

}  // namespace

template <Scalar T>
void ThreeTerm<T>::step(const Space<T>& space, Block<T> Q, double tolerated, bool may_alter,
                        RandomColumns& random) {
  const Index size = Q.cols - 1;
  const Index coupled = std::min<Index>(size, 2);
  auto [older, diagonal, coupling] =
      recur<T>(space, Q.columns(size - coupled, coupled), Q.columns(size, 1));
  norm_ = std::max({norm_, std::hypot(older, diagonal), coupling});
  noise_ = std::max(noise_, size > 1 ? std::abs(older - couplings_.back()) : 0);

  const double limit =
      std::min(tolerated / norm_, std::sqrt(epsilon<T>) / tuning::semiorthogonality_margin);
  const double drift = foretell_drift(diagonal, coupling);
  const bool is_slight =
      drift <= overshoot * limit && limit > tuning::least_room_for_drift * epsilon<T>;
  if (may_alter && drift > limit && is_slight && !owes_a_pass_ && size > 2) {
    const double found = reorthogonalise_both(space, Q, diagonal, coupling);
    hope_ = std::clamp(hope_ * forecast_margin * found / drift, least_hope, 1.0);
    std::ranges::fill(drift_, 0);
    std::ranges::fill(older_drift_, 0);
  } else if (!(drift <= limit) || owes_a_pass_) {
    coupling *= reorthogonalise(space, Q, coupling, random);
    std::ranges::fill(drift_, 0);
    owes_a_pass_ = !owes_a_pass_;
  }
  diagonal_.push_back(diagonal);
  couplings_.push_back(coupling);
}

// The recurrence of the inner products, with errors that add up in the worst way.
template <Scalar T>
double ThreeTerm<T>::foretell_drift(double diagonal, double coupling) {
  const Index size = std::ssize(diagonal_);
  const double rounding =
      std::max(hope_ * epsilon<T> * norm_, noise_ > usual_noise * epsilon<T> * norm_ ? noise_ : 0);
  const double reciprocal = 1 / coupling;
  std::vector<double>& next = older_drift_;
  next.resize(size + 1);
  double squares = 2 * std::pow(rounding * reciprocal, 2);
  for (Index i = 0; i + 1 < size; ++i) {
    const double carried = (diagonal_[i] - diagonal) * drift_[i] + couplings_[i] * drift_[i + 1] +
                           (i > 0 ? couplings_[i - 1] * drift_[i - 1] : 0) -
                           couplings_[size - 1] * next[i];
    next[i] = (carried + std::copysign(rounding, carried)) * reciprocal;
    squares += next[i] * next[i];
  }
  std::fill(next.end() - std::min<Index>(2, size + 1), next.end(), rounding * reciprocal);
  std::swap(older_drift_, drift_);
  return std::sqrt(squares);
}

template <Scalar T>
double ThreeTerm<T>::reorthogonalise(const Space<T>& space, Block<T> Q, double coupling,
                                     RandomColumns& random) {
  const Block<T> basis = Q.columns(0, Q.cols - 1);
  const Block<T> w = Q.columns(basis.cols, 1);
  if (!(coupling > epsilon<T> * norm_)) {  // The start has no more to give.
    space.fill_random(w, random);
    orthonormalise<T>(space, basis, w, 0, random);
    return 0;
  }
  const Small<T> C = project_out<T>(space, basis, w);
  removed_.push_back(scaled(coupling, C));
  const double overlap = column_norm(C, 0);
  if (overlap * overlap < epsilon<T>) {
    return 1;
  }
  return std::real(orthonormalise<T>(space,
                                     basis.columns(0, overlap < harmless_overlap ? 0 : basis.cols),
                                     w, epsilon<T>, random)(0, 0));
}

// With q = q' + Qc, the column of C before q gains βc, and its own is (α − T)c + βd.
template <Scalar T>
double ThreeTerm<T>::reorthogonalise_both(const Space<T>& space, Block<T> Q, double diagonal,
                                          double coupling) {
  const Index older = Q.cols - 2;
  const Small<T> C = project_out<T>(space, Q.columns(0, older), Q.columns(older, 2));
  removed_.push_back(scaled(couplings_.back(), submatrix(C, 0, 0, older, 1)));
  Small<T>& own = removed_.emplace_back(older + 1, 1);
  for (Index i = 0; i < older; ++i) {
    own(i, 0) += (diagonal - diagonal_[i]) * C(i, 0) + coupling * C(i, 1) -
                 (i + 1 < older ? couplings_[i] * C(i + 1, 0) : Wide<T>{});
    own(i + 1, 0) -= couplings_[i] * C(i, 0);
  }
  return column_norm(C, 1);
}

template <Scalar T>
Small<T> ThreeTerm<T>::projection() const {
  Small<T> H(std::ssize(diagonal_), std::ssize(diagonal_));
  for (Index i = 0; i < H.rows(); ++i) {
    H(i, i) = diagonal_[i];
    if (i > 0) {
      H(i, i - 1) = couplings_[i - 1];
    }
  }
  return H;
}

template <Scalar T>
Eigensystem<Wide<T>> ThreeTerm<T>::pairs(Range places, bool by_size, bool with_ends) const {
  auto [values, real] = tridiagonal_pairs(diagonal_, couplings_, places, by_size, with_ends);
  Eigensystem<Wide<T>> found{std::move(values), Small<T>(real.rows(), real.cols())};
  std::copy_n(real.data(), real.rows() * real.cols(), found.vectors.data());
  return found;
}

// To first order, z gains (θ − T)⁻¹Cz outside the vectors. A Rayleigh–Ritz step mends the rest.
template <Scalar T>
void ThreeTerm<T>::mend(Small<T>& vectors, std::span<const double> values) const {
  Small<T> change(vectors.rows(), vectors.cols());
  for (const Small<T>& column : removed_) {
    for (Index j = 0; j < vectors.cols(); ++j) {
      const Wide<T> weight = vectors(column.rows() - 1, j);
      for (Index i = 0; i < column.rows(); ++i) {
        change(i, j) += weight * column(i, 0);
      }
    }
  }
  const Small<T> adjoint = conjugate_transpose(vectors);
  const auto outside = [&](const Small<T>& X) {
    return combination(1, X, -1, product(vectors, product(adjoint, X)));
  };
  change = outside(tridiagonal_solves(diagonal_, couplings_, values, outside(change)));
  for (Index j = 0; j < vectors.cols(); ++j) {
    // Beside too close a neighbour, the first order says nothing. A later round mends that.
    const double share = column_norm(change, j) < harmless_overlap ? 1 : 0;
    for (Index i = 0; i < vectors.rows(); ++i) {
      vectors(i, j) -= share * change(i, j);
    }
  }
}

#define INSTANTIATE(T) template class ThreeTerm<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
