#include "transforms/triplets.hpp"

#include "core/jacobi.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

/// Of a roundoff. Noise is kept as far as it can be, so that only an exact zero comes back as one.
constexpr double least_noise_kept = 1e-3;
/// A left vector that starts at random needs two corrections, and one more for the rounding of
/// those.
constexpr int corrections = 3;

/// ±(Aᴴu − σv).
template <class T>
Tall<T> right_residuals(const LinearMap<T>& A, const Triplets<T>& triplets) {
  Tall<T> R = A.domain().allocate(triplets.right.cols);
  A.apply_adjoint(triplets.left, R);
  A.backend().add_scaled(R, triplets.right, triplets.values, std::vector<double>(R.cols, -1));
  return R;
}

}  // namespace

template <Scalar T>
Triplets<T> triplets_by_scaling(const LinearMap<T>& A, Tall<T> V, std::vector<double> residuals) {
  Triplets<T> triplets{A.apply_to(V), {}, std::move(V), std::move(residuals)};
  triplets.values = A.range().norms(triplets.left);
  const std::vector<double> lengths = A.domain().norms(triplets.right);
  std::vector<Wide<T>> factors(triplets.values.size());
  for (std::size_t j = 0; j < factors.size(); ++j) {
    factors[j] = 1 / triplets.values[j];
    triplets.values[j] /= lengths[j];
    triplets.residuals[j] /= triplets.values[j];
  }
  A.backend().scale_columns(triplets.left, factors);
  // Only rounding can have put them out of order.
  std::ranges::sort(triplets.values, std::greater{});
  return triplets;
}

template <Scalar T>
Triplets<T> triplets_in_span(const LinearMap<T>& A, const Tall<T>& V, double norm,
                             RandomColumns random) {
  const Tall<T> U = A.apply_to(V);
  const double negligible = least_noise_kept * epsilon<T> * norm;
  const auto small =
      singular_system(orthonormalise<T>(A.range(), U.columns(0, 0), U, negligible, random));
  Triplets<T> triplets{U, small.values, A.domain().allocate(V.cols)};
  A.backend().assign_product(U, U, small.left);
  A.backend().assign_product(triplets.right, V, small.right);
  triplets.residuals = A.domain().norms(right_residuals(A, triplets));
  return triplets;
}

template <Scalar T>
void refine_left(const LinearMap<T>& A, Triplets<T>& triplets, double norm,
                 const std::function<Tall<T>(ConstBlock<T>)>& least_squares, RandomColumns random) {
  const Block<T> U = triplets.left;
  const std::vector<double> ones(U.cols, 1);
  const Index zeros = std::ranges::count_if(
      triplets.values, [&](double value) { return value <= rounding_floor<T> / 2 * norm; });
  A.range().fill_random(U.columns(U.cols - zeros, zeros), random);
  for (int pass = 0; pass < corrections; ++pass) {
    orthonormalise<T>(A.range(), U.columns(0, 0), U, epsilon<T>, random);
    const Tall<T> R = right_residuals(A, triplets);
    project_out<T>(A.domain(), triplets.right, R);
    A.backend().add_scaled(U, least_squares(R), ones, ones);
  }
  orthonormalise<T>(A.range(), U.columns(0, 0), U, epsilon<T>, random);
  const Tall<T> R = A.apply_to(triplets.right);
  A.backend().add_scaled(R, U, triplets.values, std::vector<double>(U.cols, -1));
  std::ranges::transform(A.range().norms(R), A.domain().norms(right_residuals(A, triplets)),
                         triplets.residuals.begin(),
                         [](double left, double right) { return std::hypot(left, right); });
}

#define INSTANTIATE(T)                                                                         \
  template Triplets<T> triplets_by_scaling(const LinearMap<T>&, Tall<T>, std::vector<double>); \
  template Triplets<T> triplets_in_span(const LinearMap<T>&, const Tall<T>&, double,           \
                                        RandomColumns);                                        \
  template void refine_left<T>(const LinearMap<T>&, Triplets<T>&, double,                      \
                               const std::function<Tall<T>(ConstBlock<T>)>&, RandomColumns);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
