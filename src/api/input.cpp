#include "api/input.hpp"

namespace eigenscape::detail {
namespace {

/// A wrong adjoint errs by about its own size, and no rounding by this share of it.
constexpr double adjoint_mismatch = 1e-3;
/// The probes' levels grow as its inverse square, which must not overflow.
constexpr double least_probability = 1e-100;

}  // namespace

void check_shape(Index rows, Index cols, Index k) {
  if (rows != cols) {
    refuse("the matrix is ", rows, " x ", cols,
           ", not square. Eigenpairs need a square matrix; svd finds the singular values of any.");
  }
  if (k < 1 || k > rows) {
    refuse("k is ", k, ". For a matrix of size ", rows, ", choose k from 1 to ", rows, ".");
  }
}

void check_limits(std::optional<double> tol, std::optional<Index> max_products,
                  std::optional<double> time_limit) {
  if (tol && !(*tol >= 0 && *tol < 1)) {
    refuse("tol is ", *tol, ". Choose it below 1, or 0 for all that rounding allows.");
  }
  if (max_products && *max_products < 1) {
    refuse("max_products is ", *max_products, ". Choose a positive count.");
  }
  if (time_limit && !(*time_limit >= 0)) {
    refuse("time_limit is ", *time_limit, ". Choose zero or more seconds.");
  }
}

void check_probability(double failure_probability) {
  if (!(failure_probability >= least_probability && failure_probability < 1)) {
    refuse("failure_probability is ", failure_probability, ". Choose it from ", least_probability,
           " to below 1.");
  }
}

template <Scalar T>
void check_adjoint(const LinearMap<T>& A, std::uint64_t seed) {
  RandomColumns random{seed, Stream::input_check};
  const Tall<T> x = A.domain().allocate(2);
  const Tall<T> y = A.range().allocate(2);
  const Tall<T> back = A.domain().allocate(2);
  A.domain().fill_random(x, random);
  A.range().fill_random(y, random);
  A.apply_adjoint(y, back);
  const Tall<T> forth = A.apply_to(x);
  const Small<T> gap = combination(1, A.range().inner(y, forth), -1, A.domain().inner(back, x));
  if (std::sqrt(frobenius_inner(gap, gap)) >
      adjoint_mismatch * std::ranges::max(A.range().norms(forth))) {
    refuse(
        "the operator's two products do not match: y.(Ax) and (A^H y).x differ for random x and "
        "y. Check that the second (rmatvec, apply_adjoint) is the conjugate transpose.");
  }
}

template <Scalar T>
void check_vectors(MatrixRef<T> vectors, const Space<T>& space, std::string_view role) {
  const Index n = space.size;
  if ((vectors.rows != n && vectors.rows != space.local_rows) || vectors.cols < 1 ||
      vectors.cols > n) {
    refuse(role, " is ", vectors.rows, " x ", vectors.cols, ". Pass from 1 to ", n,
           " vectors of length ", n, ", as columns",
           space.team ? text(", or this rank's ", space.local_rows, " rows of them.") : ".");
  }
  const std::vector<Entry<T>> largest = space.largest_entries(space.upload(vectors));
  for (Index j = 0; j < vectors.cols; ++j) {
    if (!is_finite(largest[j].value)) {
      refuse(role, "[", largest[j].row, ", ", j,
             "] (indices from 0) is NaN or infinite. Pass finite vectors.");
    }
  }
}

template <Scalar T>
void check_output(MatrixRef<T> output, Index n, Index k, std::string_view role) {
  if (output.data != nullptr && (output.rows != n || output.cols != k)) {
    refuse(role, " is ", output.rows, " x ", output.cols, ". Make it ", n, " x ", k, ".");
  }
}

#define INSTANTIATE(T)                                                             \
  template void check_adjoint<T>(const LinearMap<T>&, std::uint64_t);              \
  template void check_vectors<T>(MatrixRef<T>, const Space<T>&, std::string_view); \
  template void check_output<T>(MatrixRef<T>, Index, Index, std::string_view);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
